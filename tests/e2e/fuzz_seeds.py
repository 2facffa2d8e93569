"""Writes those seeds in fuzz/corpus that are not plain text. Run it after adding one here."""

import gzip
import io
import json
import lzma
import struct
import zlib
from pathlib import Path

import numpy as np
import sima_files
from document_files import fax_data
from image_files import encoded, picture
from onnx_models import Net
from PIL import Image

CORPUS = Path(__file__).parents[2] / "fuzz" / "corpus"


def small(mode="RGB"):
    return picture(9, 5).convert(mode)


def exif():
    tags = Image.Exif()
    tags.update({0x100: 9, 0x112: 6, 0x10F: "Make and model"})
    tags.get_ifd(0x8769).update({0xA002: 9, 0xA003: 5})
    return tags.tobytes()


def metadata():
    xmp = b'<x tiff:Orientation="6"/>'
    return {"exif": exif(), "dpi": (72, 96), "icc_profile": bytes(16) + b"RGB ", "xmp": xmp}


def jpegs():
    wide = picture(40, 17)
    return {
        "metadata": encoded(small(), "JPEG", optimize=True, **metadata()),
        "long-codes": encoded(wide, "JPEG", quality=100, subsampling=0),
        "restarts": encoded(wide, "JPEG", optimize=True, restart_marker_blocks=2),
        "progressive": encoded(small("L"), "JPEG", progressive=True),
        "cmyk": encoded(small("CMYK"), "JPEG", optimize=True),
    }


def pngs():
    files = {mode: encoded(small(mode), "PNG", compress_level=0) for mode in ("1", "LA", "I;16")}
    files["palette"] = encoded(small().quantize(4), "PNG", transparency=1, compress_level=0)
    plain = encoded(small(), "PNG", compress_level=0, **metadata())
    chunks = {b"gAMA": b"\0\0\x80\0", b"cHRM": bytes(range(32)), b"sRGB": b"\0", b"acTL": bytes(8)}
    chunks[b"iTXt"] = b"XML:com.adobe.xmp\0\0\0\0\0<x/>"
    added = b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )
    return files | {"metadata": plain[:33] + added + plain[33:]}


def bmp(bits, compression, table, rows):
    info = struct.pack("<IiiHHI12xII", 40, 4, 2, 1, bits, compression, 2 if bits <= 8 else 0, 0)
    return b"BM" + struct.pack("<8xI", 54 + len(table)) + info + table + rows


def bmps():
    palette = bytes(range(8))
    core = struct.pack("<8xIIHHHH", 26, 12, 1, 1, 1, 24)
    return {mode: encoded(small(mode), "BMP") for mode in ("1", "RGB", "RGBA")} | {
        "rle8": bmp(8, 1, palette, b"\4\1\0\0\0\3\0\1\0\0\0\2\1\0\0\1"),
        "rle4": bmp(4, 2, palette, b"\4\x10\0\0\0\4\1\x10\0\1"),
        "fields": bmp(16, 3, struct.pack("<III", 0xF800, 0x7E0, 0x1F), bytes(range(16))),
        "core": b"BM" + core + b"abc\0",
    }


def tiled_tiff():
    """Planar, with premultiplied alpha: kinds that Pillow does not write."""
    tags = {256: [3], 257: [2], 258: [2], 262: [1], 277: [2], 284: [2], 322: [16], 323: [16]}
    tags |= {324: [8, 8], 325: [64, 64], 338: [1]}
    entries = [struct.pack(">HHI2H", tag, 3, len(v), v[0], v[-1]) for tag, v in tags.items()]
    return (
        b"MM\0*\0\0\0\x48" + bytes(range(64)) + bytes([0, len(tags)]) + b"".join(entries) + bytes(4)
    )


def tiffs():
    modes = ("RGBA", "I;16", "CMYK", "YCbCr", "P")
    return {mode: encoded(small(mode), "TIFF") for mode in modes} | {
        "fax": encoded(small("1"), "TIFF", compression="group4", dpi=(200, 100)),
        "jpeg": encoded(small("L"), "TIFF", compression="jpeg"),
        "metadata": encoded(small("L"), "TIFF", **metadata()),
        "tiles": tiled_tiff(),
    }


def tiff_pages(mode, **options):
    return encoded(small(mode), "TIFF", save_all=True, append_images=[small(mode)], **options)


def pdf(image_entries, data, *more):
    """In the form of the check: two pages that show one image, with links and labels."""
    page = b"<</Type/Page/Parent 2 0 R/Contents 5 0 R%s>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R/OpenAction[4 0 R/XYZ 1 2 0]/PageLabels<</Nums[0<</S/r>>]>>>>",
        b"<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 9 5]"
        b"/Resources<</XObject<</I 6 0 R>>>>>>",
        page % b"/Annots[<</Subtype/Link/Rect[1 1 2 2]/Dest[3 0 R/FitR 1 1 2 2]/InkList[[1 2]]>>]",
        page % b"/Rotate 90/UserUnit 2/CropBox[0 0 9 5]/Annots[<</Subtype/Popup/L[1 2 3 4]>>]",
        b"<<>>stream\nq 9 0 0 5 0 0 cm /I Do Q BT 3 Tr (a) Tj ET",
        b"<</Subtype/Image/Width 9/Height 5%s>>stream\n%s" % (image_entries, data),
    ]
    return b"\nendobj\n".join([*objects, *more])


def pdfs():
    gray = b"/ColorSpace/DeviceGray/BitsPerComponent 8"
    predicted = b"/Filter[/ASCIIHexDecode/FlateDecode]/DecodeParms[null<</Predictor 12/Columns 9>>]"
    fax = b"/ImageMask true/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns 9/BlackIs1 true>>"
    indexed = b"/ColorSpace[/Indexed[/ICCBased 7 0 R]1(abcdef)]/BitsPerComponent 2/Decode[0 3]"
    return {
        "flate": pdf(gray + predicted, zlib.compress(bytes(50)).hex().encode()),
        "jpeg": pdf(gray + b"/Filter/DCTDecode", encoded(small("L"), "JPEG", optimize=True)),
        "fax": pdf(fax, fax_data(small("1"))),
        "indexed": pdf(indexed, b"a" * 15, b"<</N 3>>stream\nprofile"),
    }


def onnx_models():
    net = Net()
    features = net.op("Relu", net.conv(net.input("x", [1, 1, 4, "width"]), 1, 2, kernel=1))
    net.output("y", net.op("Reshape", features, net.op("Constant", value_ints=[1, -1])))
    plain = net.model({"names": "['a']"})
    external = net.model()
    weights = external.graph.initializer[0]
    weights.ClearField("raw_data")
    weights.data_location = weights.EXTERNAL
    weights.external_data.add(key="location", value="weights")
    weights.external_data.add(key="offset", value="4")
    outer = Net()
    outer.output("y", outer.op("If", np.array(True), then_branch=plain.graph))
    models = {"plain": plain, "external": external, "subgraph": outer.model()}
    return {name: model.SerializeToString() for name, model in models.items()}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def whisper_model():
    header = [0x67676D6C, 51865, 1500, 32, 1, 1, 448, 32, 1, 1, 80, 1, 80, 201, 50256]
    return struct.pack("<15i", *header) + (struct.pack("<4i", 1, 1, 1, 1) + b"w\0\0") * 50


def sima_configs():
    configs = {"preproc": sima_files.PREPROC, "mla": sima_files.MLA}
    configs |= {"detessdequant": sima_files.HEADS, "boxdecode": sima_files.BOXDECODE}
    return {name: json.dumps(config).encode() for name, config in configs.items()}


def sima_pack():
    rows = [("preproc", "decoder"), ("mla", "preproc"), ("boxdecode", "mla")]
    stages = [
        {"sequence_id": number, "name": name, "kernel": name.replace("mla", "infer")}
        | {"input": source, "configPath": f"{name}.json"}
        for number, (name, source) in enumerate(rows, 1)
    ]
    members = {"pipeline_sequence.json": json.dumps({"pipelines": [{"sequence": stages}]}).encode()}
    members |= {f"etc/{name}.json": sima_configs()[name] for name, _ in rows} | {"é.onnx": b""}
    return b"\f".join(name.encode() + b"\n" + content for name, content in members.items())


def seeds():
    rows = "2,-1,1,2,3,4,0.5\n1,-1,1,2,3,4,0.9\n"
    webps = {"lossy": encoded(small(), "WEBP", **metadata())}
    webps["lossless"] = encoded(small("RGBA"), "WEBP", lossless=True)
    pnms = {mode: encoded(small(mode), "PPM") for mode in ("1", "I;16", "RGB")}
    pictures = {"bmp": bmps(), "png": pngs(), "jpeg": jpegs(), "webp": webps, "pnm": pnms}
    units = [b"\x67B", b"\x68c", b"\x65\x88a", b"\x01\xa0b", b"\x40\1", b"\x42\1", b"\x26\1"]
    return pictures | {
        "tiff": tiffs(),
        "image-header": {kind: min(files.values(), key=len) for kind, files in pictures.items()},
        "jpeg-huffman": {name: jpegs()[name] for name in ("long-codes", "restarts")},
        "jpeg-markers": {name: jpegs()[name] for name in ("metadata", "cmyk")},
        "exif": {"camera": exif()},
        "tiff-pages": {
            "fax": tiff_pages("1", compression="group3"),
            "jpeg": tiff_pages("L", compression="jpeg"),
            "metadata": tiff_pages("RGBA", **metadata()),
        },
        "pdf": pdfs(),
        "pdf-picture": {
            "png": pngs()["metadata"],
            "jpeg": jpegs()["metadata"],
            "fax": tiffs()["fax"],
        },
        "onnx": onnx_models(),
        "npy": {"floats": npy(np.zeros((2, 3), np.float32)), "scalar": npy(np.uint8(1))},
        "whisper": {"least": whisper_model()},
        "sima-config": sima_configs(),
        "sima-pack": {"detector": sima_pack()},
        "detections": {
            "gzip": gzip.compress(rows.encode(), mtime=0),
            "xz": lzma.compress(rows.encode(), preset=0),
            "utf-16": rows.encode("utf-16"),
        },
        "unicode": {code: "aé€😀".encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be")},
        "nal-units": {"mixed": b"".join(b"\0\0\0\1" + unit for unit in units)},
        "mp4-boxes": {"two": struct.pack(">I4s4xI4sQ2x", 12, b"ftyp", 1, b"mdat", 18)},
    }


if __name__ == "__main__":
    for check, files in seeds().items():
        (CORPUS / check).mkdir(exist_ok=True)
        for name, content in files.items():
            (CORPUS / check / name.lower().replace(";", "")).write_bytes(content)
