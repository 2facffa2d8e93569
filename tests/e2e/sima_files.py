"""SiMa stage configs, a small network for them, and NumPy's version of their buffers."""

import json

import numpy as np
from onnx_models import Net
from PIL import Image

SIZE = 64
GRIDS = [8, 4, 2] * 2
DEPTHS = [64, 64, 64, 3, 3, 3]
SCALES = [10.0, 11.0, 12.0, 13.0, 14.0, 15.0]
ZERO_POINTS = [-3, 2, 0, 20, 21, 22]
# The picture is 128x96, so it is halved and lies 8 rows down. Class, then box in its pixels.
PLANTED = [(2, [24, 8, 88, 72]), (1, [80, 32, 112, 64])]

PREPROC = {
    "graph_name": "preproc",
    "output_width": SIZE,
    "output_height": SIZE,
    "tile_width": 24,
    "tile_height": 7,
    "tile_depth": 3,
    "q_scale": 255.0,
    "q_zp": -128,
}
TILES = {
    "slice_width": GRIDS,
    "slice_height": [3, 1, 1, 5, 1, 1],
    "slice_depth": [32, 64, 64, 3, 3, 3],
    "data_type": ["INT8"] * 6,
}
HEAD_BYTES = sum(
    grid * grid * -(-depth // 16) * 16 for grid, depth in zip(GRIDS, DEPTHS, strict=True)
)
MLA = TILES | {
    "simaai__params": {
        "model_path": "/data/share/net_stage1_mla.elf",
        "outputs": [{"name": "mla_output_tensor", "size": HEAD_BYTES}],
    },
    "output_width": GRIDS,
    "output_height": GRIDS,
    "output_depth": DEPTHS,
}
HEADS = TILES | {
    "num_in_tensor": 6,
    "input_width": GRIDS,
    "input_height": GRIDS,
    "input_depth": DEPTHS,
    "dq_scale": SCALES,
    "dq_zp": ZERO_POINTS,
}
BOXDECODE = HEADS | {
    "buffers": {"input": [{"name": "mla", "size": HEAD_BYTES}], "output": {"size": 4 + 24 * 5}},
    "decode_type": "yolov8",
    "topk": 5,
    "num_classes": 3,
    "detection_threshold": 0.5,
    "nms_iou_threshold": 0.5,
    "model_width": SIZE,
    "model_height": SIZE,
    "original_width": 128,
    "original_height": 96,
}
CHAIN = (
    "FileReader path=picture.png ! simaaiprocesscvu config=preproc.json "
    "! simaaiprocessmla id=mla config=mla.json"
)


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1))
    return path


def write_model(path):
    """Raw YOLOv8 heads with the PLANTED boxes, under noise that depends on the picture."""
    heads = [
        np.zeros((1, depth, grid, grid), np.float32)
        for grid, depth in zip(GRIDS, DEPTHS, strict=True)
    ]
    for head in heads[3:]:
        head -= 6
    for (x, y, cells, logit), (label, _) in zip(
        [(3, 3, 2, 4), (5, 3, None, 1)], PLANTED, strict=True
    ):
        heads[3][0, label, y, x] = logit
        # A side's distance is the mean of its bins: between two of them, for the second box.
        bins = [[cells]] * 4 if cells else [[0, 1], [0, 1], [1, 2], [1, 2]]
        heads[0][0, :, y, x] = -5
        for side, chosen in enumerate(bins):
            heads[0][0, [16 * side + at for at in chosen], y, x] = 8
    net = Net()
    images = net.input("images", [1, 3, SIZE, SIZE])
    for index, head in enumerate(heads):
        step = SIZE // head.shape[2]
        noise = net.conv(images, 3, head.shape[1], kernel=1, stride=step)
        noise = net.op("Mul", noise, 0.02 if index == 0 else 0.5)
        net.output(f"head{index}", net.op("Add", noise, head), head.shape)
    return net.save(path)


def write_picture(path, width=128, height=96):
    pixels = np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)
    Image.fromarray(pixels).save(path)
    return pixels


def write_chain(folder):
    """What CHAIN reads, and the configs that can follow it."""
    write_picture(folder / "picture.png")
    write_model(folder / "net_stage1_mla.onnx")
    configs = {"preproc": PREPROC, "mla": MLA, "boxdecode": BOXDECODE, "postproc": HEADS}
    for name, config in configs.items():
        write_json(folder / f"{name}.json", config)
    return folder


def quantised(values, scale, zero_point):
    return np.clip(np.rint(values * np.float32(scale)) + zero_point, -128, 127).astype(np.int8)


def tessellated(tensor, height, width, channels, blocks):
    """An HWC tensor's bytes in tiles. `blocks` is align_c16 and cblock, as on the way out."""
    tiles = []
    depth = tensor.shape[2]
    for c in range(0, depth, channels):
        part = tensor[:, :, c : c + channels]
        if blocks and c + channels >= depth:
            part = np.pad(part, [(0, 0), (0, 0), (0, -depth % 16)])
        for y in range(0, tensor.shape[0], height):
            for x in range(0, tensor.shape[1], width):
                tile = np.ascontiguousarray(part[y : y + height, x : x + width])
                pieces = np.split(tile, tile.shape[2] // 16, 2) if blocks else [tile]
                data = b"".join(map(byte_planes, pieces))
                tiles.append(data + bytes(-len(data) % 16))
    return b"".join(tiles)


def byte_planes(pixels):
    planes = np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, -1)
    return planes.swapaxes(2, 3).tobytes()


def head_buffer(heads):
    """The accelerator's output for these quantised HWC heads."""
    sizes = zip(TILES["slice_height"], TILES["slice_width"], TILES["slice_depth"], strict=True)
    return b"".join(tessellated(head, *size, True) for head, size in zip(heads, sizes, strict=True))


def assert_planted(jsonl, count=2):
    found = json.loads(jsonl)["detections"]
    assert [box["class"] for box in found] == [label for label, _ in PLANTED[:count]]
    boxes = [box for _, box in PLANTED[:count]]
    np.testing.assert_allclose([box["box"] for box in found], boxes, atol=0.7)
