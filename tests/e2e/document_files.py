"""Making PDF files by hand, and looking at them with qpdf and poppler as the oracles."""

import io
import json
import re
import subprocess
import zlib

import numpy as np
from image_files import encoded
from PIL import Image

FONT = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"


class Pdf:
    """Objects are PDF source text. The catalogue is object 1 and the page tree object 2."""

    def __init__(self):
        self.objects = [b"", b""]
        self.pages = []

    def add(self, source):
        """Returns a reference to the new object."""
        self.objects.append(source if isinstance(source, bytes) else source.encode())
        return f"{len(self.objects)} 0 R"

    def next_reference(self):
        return f"{len(self.objects) + 1} 0 R"

    def stream(self, data, entries=""):
        data = data if isinstance(data, bytes) else data.encode("latin-1")
        head = f"<< {entries} /Length {len(data)} >>\nstream\n"
        return self.add(head.encode() + data + b"\nendstream")

    def image(self, size, data, entries):
        return self.stream(data, f"/Subtype /Image /Width {size[0]} /Height {size[1]} {entries}")

    def flate(self, picture, entries=""):
        data = zlib.compress(picture.tobytes())
        return self.image(picture.size, data, f"/Filter /FlateDecode {colors(picture)} {entries}")

    def jpeg(self, picture, **options):
        data = encoded(picture, "JPEG", quality=95, **options)
        return self.image(picture.size, data, f"/Filter /DCTDecode {colors(picture)}")

    def form(self, content, entries=""):
        return self.stream(content, f"/Subtype /Form /BBox [0 0 999 999] {entries}")

    def page(self, size, content, objects="", entries=""):
        """With no `size` it inherits its box, and with `objects` None its resources."""
        box = f"/MediaBox [0 0 {size[0]} {size[1]}]" if size else ""
        if objects is not None:
            entries += f" /Resources << {FONT} /XObject << {objects} >> >>"
        contents = self.stream(content)
        self.pages.append(
            self.add(f"<< /Type /Page /Parent 2 0 R {box} /Contents {contents} {entries} >>")
        )
        return self.pages[-1]

    def scan(self, image, size, before="", after="", entries=""):
        """A page that `image` fills."""
        return self.page(size, f"{before} {fill(size)} {after}", f"/I {image}", entries)

    def save(self, path, catalog="", tree="", trailer=""):
        kids = " ".join(self.pages)
        self.objects[0] = f"<< /Type /Catalog /Pages 2 0 R {catalog} >>".encode()
        self.objects[1] = (
            f"<< /Type /Pages /Kids [{kids}] /Count {len(self.pages)} {tree} >>".encode()
        )
        body = bytearray(b"%PDF-1.6\n")
        table = f"xref\n0 {len(self.objects) + 1}\n0000000000 65535 f \n"
        for number, source in enumerate(self.objects, 1):
            table += f"{len(body):010} 00000 n \n"
            body += b"%d 0 obj\n%s\nendobj\n" % (number, source)
        table += f"trailer << /Root 1 0 R /Size {len(self.objects) + 1} {trailer} >>\n"
        path.write_bytes(body + f"{table}startxref\n{len(body)}\n%%EOF\n".encode())
        return path


def colors(picture):
    space = {"1": "Gray", "L": "Gray"}.get(picture.mode, picture.mode)
    return f"/ColorSpace /Device{space} /BitsPerComponent {1 if picture.mode == '1' else 8}"


def fill(size, name="I"):
    return f"q {size[0]} 0 0 {size[1]} 0 0 cm /{name} Do Q"


def text(words, mode=0):
    return f"BT /F 12 Tf {mode} Tr 10 20 Td ({words}) Tj ET"


def fax_data(bilevel, compression="group4", **options):
    """CCITT codes whose black runs are the picture's white pixels, as Pillow writes them."""
    file = encoded(bilevel, "TIFF", compression=compression, **options)
    tags = Image.open(io.BytesIO(file)).tag_v2
    return file[tags[273][0] :][: tags[279][0]]


def tool(*arguments):
    return subprocess.run(list(map(str, arguments)), check=True, capture_output=True).stdout


def render(path, number=1, dpi=72):
    file = tool("pdftoppm", "-f", number, "-l", number, "-r", dpi, "-cropbox", path)
    return np.asarray(Image.open(io.BytesIO(file)))


def page_text(path, number=1):
    return tool("pdftotext", "-f", number, "-l", number, path, "-").decode().strip()


def page_shapes(path):
    """Each page's width and height in points, and its /Rotate."""
    report = tool("pdfinfo", "-l", 9999, path).decode()
    found = re.findall(r"size: +([\d.]+) x ([\d.]+) pts.*\n.*rot: +(\d+)", report)
    return [(round(float(w), 2), round(float(h), 2), int(turn)) for w, h, turn in found]


class Inspected:
    """A file that passes `qpdf --check` with no warning."""

    def __init__(self, path):
        tool("qpdf", "--check", path)
        self.report = json.loads(tool("qpdf", "--json", path))
        self.pages = self.report["pages"]
        self.objects = self.report["qpdf"][1]

    def __getitem__(self, reference):
        return self.objects[f"obj:{reference}"]["value"]

    def images(self):
        """The dictionaries of all the images in the file, whether a page uses them or not."""
        streams = [item["stream"]["dict"] for item in self.objects.values() if "stream" in item]
        return [stream for stream in streams if stream.get("/Subtype") == "/Image"]

    def filters(self):
        return [[image["filter"][0] for image in page["images"]] for page in self.pages]

    def page_number(self, reference):
        return [page["object"] for page in self.pages].index(reference) + 1


class Documents:
    """Runs pipelines on files in one folder."""

    def __init__(self, framelane, folder):
        self.framelane = framelane
        self.folder = folder
        self.log = ""

    def run(self, source, target, *flags, reader="", between="", writer="", status=0, **options):
        """Returns the target's path. What the program logged is in `log`."""
        line = (
            f'DocumentReader path="{source}" {reader} ! {between} '
            f'DocumentWriter path="{target}" {writer}'
        )
        result = self.framelane("run", line, *flags, check=False, cwd=self.folder, **options)
        self.log = result.stderr
        assert result.returncode == status, result.stderr
        return self.folder / target

    def extracted(self, source):
        """The pixels of a file of one page, read with no renderer at hand."""
        return Image.open(self.run(source, "page.png", env={"PATH": "/nonexistent"}))
