"""Detect and BoxDecode against NumPy, with models that give chosen outputs."""

import json
import os
import struct
from functools import partial

import detector_heads as made
import numpy as np
import pytest
from detector_heads import HEIGHT, WIDTH, Heads, assert_same, detections
from onnx_models import Net, constant_model
from PIL import Image

INPUT = [1, 3, HEIGHT, WIDTH]
OWN_ANCHORS = list(range(8, 44, 2))
pose = partial(made.yolov8, classes=1, keypoints=17)


class Desk:
    """A picture, and a model to run on it."""

    def __init__(self, framelane, folder):
        self.framelane, self.folder = framelane, folder
        self.device = "cpu"
        self.model = folder / "model.onnx"
        self.picture(WIDTH, HEIGHT)

    def picture(self, width, height, colour=(200, 100, 50)):
        Image.new("RGB", (width, height), colour).save(self.folder / "picture.png")

    def answer(self, heads, shape=INPUT):
        constant_model(self.model, shape, heads.outputs, heads.metadata)
        return heads

    def line(self, stages, sink="path=- format=jsonl"):
        return f"FileReader path={self.folder}/picture.png ! {stages} ! FileWriter {sink}"

    def detector(self, options=""):
        return f"Detect id=d model={self.model} {options}"

    def run(self, line, *arguments):
        output = self.framelane("run", line, "--device", self.device, *arguments).stdout
        return [json.loads(text) for text in output.splitlines()]

    def detect(self, options=""):
        (frame,) = self.run(self.line(self.detector(options)))
        assert list(frame) == ["frame", "source", "detections"]
        return frame["detections"]

    def plan(self, options=""):
        result = self.framelane("plan", self.line(self.detector(options)), check=False)
        return result.returncode, result.stdout + result.stderr


@pytest.fixture
def planner(framelane, tmp_path):
    return Desk(framelane, tmp_path)


@pytest.fixture
def desk(planner, device):
    planner.device = device
    return planner


@pytest.fixture
def random():
    return np.random.default_rng(5)


def transposed(heads):
    heads.outputs = {name: array.transpose(0, 2, 1) for name, array in heads.outputs.items()}
    return heads


def reversed_outputs(heads):
    heads.outputs = dict(reversed(heads.outputs.items()))
    return heads


def with_metadata(heads, **metadata):
    heads.metadata = metadata
    return heads


# The maker, the options that it needs, and the family's threshold and overlap.
LAYOUTS = {
    "yolov5": (made.yolov5, "", 0.25, 0.45),
    "yolov5 of one class": (partial(made.yolov5, classes=1), "", 0.25, 0.45),
    "yolov5 raw": (made.yolov5_raw, "", 0.25, 0.45),
    "yolov5 raw in channels": (partial(made.yolov5_raw, planes=False), "", 0.25, 0.45),
    "yolov7 raw with its own anchors": (
        partial(made.yolov5_raw, classes=3, planes=False, anchors=OWN_ANCHORS),
        "family=yolov7 anchors=" + ",".join(map(str, OWN_ANCHORS)),
        0.25,
        0.45,
    ),
    "yolov8": (made.yolov8, "", 0.25, 0.7),
    "yolov8 of three classes": (partial(made.yolov8, classes=3), "", 0.25, 0.7),
    "yolov8 in rows": (lambda r: transposed(made.yolov8(r)), "", 0.25, 0.7),
    "yolov8 raw": (made.yolov8_raw, "", 0.25, 0.7),
    "yolov8 raw, classes first": (lambda r: reversed_outputs(made.yolov8_raw(r)), "", 0.25, 0.7),
    "yolov8 raw and joined": (partial(made.yolov8_raw, joined=True), "", 0.25, 0.7),
    "yolov8 raw, channels last": (
        lambda r: made.channels_last(made.yolov8_raw(r, 5)),
        "",
        0.25,
        0.7,
    ),
    "yolov8 with decoded boxes": (made.yolov8_boxes, "family=yolo11", 0.25, 0.7),
    "pose": (pose, "", 0.25, 0.65),
    "pose raw": (partial(made.yolov8_raw, classes=1, keypoints=17), "", 0.25, 0.65),
    "pose by its metadata": (
        lambda r: with_metadata(
            made.yolov8(r, 2, 6, 2), names="{0: 'a', 1: 'b'}", kpt_shape="[6, 2]"
        ),
        "",
        0.25,
        0.65,
    ),
    "yolo26": (made.yolo26, "", 0.25, None),
    "yolo26 pose": (partial(made.yolo26, keypoints=17), "", 0.25, None),
    "yolo26 raw": (made.yolo26_raw, "family=yolo26", 0.25, None),
    "yolox": (made.yolox, "", 0.3, 0.45),
    "yolox of two classes": (partial(made.yolox, classes=2), "", 0.3, 0.45),
    "yolox raw": (partial(made.yolox, layout="maps"), "", 0.3, 0.45),
    "yolox raw and split": (partial(made.yolox, layout="split"), "", 0.3, 0.45),
    "fastestdet": (made.fastestdet, "", 0.65, 0.45),
    "movenet": (made.movenet, "", 0.15, None),
    "yunet": (made.yunet, "", 0.6, 0.3),
    "detr": (made.detr, "", 0.7, None),
    "detr, boxes first": (lambda r: reversed_outputs(made.detr(r)), "", 0.7, None),
    "detr by its labels": (
        lambda r: with_metadata(made.detr(r, 3), names='["a", "b", "c"]'),
        "",
        0.7,
        None,
    ),
    "detr of three classes, boxes first": (
        lambda r: reversed_outputs(made.detr(r, 3)),
        "family=detr",
        0.7,
        None,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_recognised_and_decoded(desk, random, layout):
    make, options, threshold, overlap = LAYOUTS[layout]
    heads = desk.answer(make(random))
    assert_same(desk.detect(options), detections(heads, threshold, overlap))


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("threshold=0.6 overlap=0.1", {"threshold": 0.6, "overlap": 0.1}),
        ("threshold=0 top_k=7", {"threshold": 0, "top_k": 7}),
        ("overlap=0.2 per_class=false", {"overlap": 0.2, "per_class": False}),
        ("suppression=none", {"overlap": None}),
        ("classes='Wine glass, 79'", {"classes": [40, 79]}),
    ],
)
def test_limits_and_filters(desk, random, options, wanted):
    heads = desk.answer(made.yolov8(random))
    assert_same(
        desk.detect(options), detections(heads, **{"threshold": 0.25, "overlap": 0.7} | wanted)
    )


@pytest.mark.parametrize("make", [pose, made.movenet])
def test_suppression_by_keypoints(desk, random, make):
    heads = desk.answer(make(random))
    wanted = detections(heads, 0.2, 0.001, by_oks=True)
    assert len(wanted) < len(detections(heads, 0.2))
    assert_same(desk.detect("suppression=oks threshold=0.2 overlap=0.001"), wanted)


@pytest.mark.parametrize(
    ("fit", "picture", "scale", "offset"),
    [
        ("letterbox", (384, 128), (0.25, 0.25), (0, 16)),
        ("letterbox", (20, 32), (2, 2), (28, 0)),
        ("top_left", (384, 128), (0.25, 0.25), (0, 0)),
        ("stretch", (384, 128), (0.25, 0.5), (0, 0)),
    ],
)
def test_results_are_in_the_pictures_pixels(desk, random, fit, picture, scale, offset):
    heads = desk.answer(pose(random))
    desk.picture(*picture)
    wanted = detections(heads, 0.25, 0.65, picture=picture, scale=scale, offset=offset)
    assert_same(desk.detect(f"fit={fit}"), wanted)


def test_each_frame_of_a_long_run_has_its_own_mapping(desk, random):
    heads = desk.answer(made.movenet(random))
    (desk.folder / "many").mkdir()
    gains = [1 + index % 3 for index in range(70)]
    for index, gain in enumerate(gains):
        Image.new("RGB", (WIDTH * gain, HEIGHT * gain)).save(desk.folder / f"many/{index}.png")
    frames = desk.run(desk.line(desk.detector()).replace("picture.png", "many"))
    for frame, gain in zip(frames, gains, strict=True):
        mapping = {"picture": (WIDTH * gain, HEIGHT * gain), "scale": (1 / gain, 1 / gain)}
        assert_same(frame["detections"], detections(heads, 0.15, **mapping))


def test_values_that_are_not_numbers_are_passed_over(desk, random):
    heads = pose(random)
    best = np.argsort(-heads.scores[:, 0])
    columns = heads.outputs["output0"][0]
    for rank, (row, value) in enumerate([(4, np.nan), (0, np.nan), (2, np.inf), (3, -5), (3, 0)]):
        columns[row, best[rank]] = value
        heads.scores[best[rank]] = 0
    columns[5, best[5]], columns[10, best[5]] = np.inf, np.nan
    heads.keypoints[best[5], 0], heads.keypoints[best[5], 1, 2] = 0, 0
    desk.answer(heads)
    assert_same(desk.detect(), detections(heads, 0.25, 0.65))


@pytest.mark.parametrize(
    "make", [made.movenet, made.yolov8_raw, made.yunet, made.yolo26, made.detr]
)
def test_wild_values_give_finite_results_within_the_picture(desk, random, make):
    heads = make(random)
    for array in heads.outputs.values():
        spoilt = random.uniform(0, 1, array.shape) < 0.03
        array[spoilt] = random.choice([np.nan, np.inf, -np.inf, 3e38, -3e38], spoilt.sum())
    desk.answer(heads)
    found = desk.detect()
    assert found
    for each in found:
        x1, y1, x2, y2 = each["box"]
        assert 0 <= x1 < x2 <= WIDTH and 0 <= y1 < y2 <= HEIGHT and 0 < each["score"] <= 1
        assert np.isfinite(np.array(each["keypoints"], float)).all()


def test_detrs_softmax_takes_large_logits_or_may_be_in_the_model(desk, random):
    heads = made.detr(random)
    wanted = detections(heads, 0.1)
    heads.outputs["logits"] += 100
    desk.answer(heads)
    assert_same(desk.detect("threshold=0.1"), wanted)
    heads.outputs["logits"] = np.hstack([heads.scores, 1 - heads.scores.sum(1)[:, None]])[None]
    desk.answer(heads)
    assert_same(desk.detect("threshold=0.1 scores=probabilities"), wanted)


def test_a_flood_of_equal_candidates_hides_nothing(desk):
    columns = np.tile([[20], [20], [10], [10], [0.9]], 100_000)
    columns[:, -1] = 70, 40, 10, 10, 0.3
    columns[0, 1:-1] = 20.5
    desk.answer(Heads({"output0": columns[None]}, np.zeros((0, 4)), None))
    boxes = [each["box"] for each in desk.detect("family=yolov8")]
    assert boxes == [[15, 15, 25, 25], [65, 35, 75, 45]]


def test_nothing_found_is_an_empty_list(desk, random):
    desk.answer(made.yolox(random))
    assert desk.detect("threshold=1") == []


@pytest.mark.parametrize("has_sigmoid", [False, True])
def test_tiled_int8_heads(desk, random, has_sigmoid):
    count = len(made.cells()[0])
    class_scale, class_zero = (255, -128) if has_sigmoid else (16, 20)
    bins = np.round(made.random_bins(random, count) * 8) / 8
    logits = made.class_logits(random, count, 21).clip(-9, 6)
    values = np.round((made.sigmoid(logits) if has_sigmoid else logits) * class_scale) / class_scale
    scores = values if has_sigmoid else made.sigmoid(values)
    outputs = made.maps("box", bins) | made.maps("class", values)
    heads = desk.answer(made.channels_last(Heads(outputs, made.distribution_boxes(bins), scores)))
    stages = (
        f"Preprocess ! Infer model={desk.model}"
        f" ! Quantize q_scale=8,8,8{f',{class_scale}' * 3} q_zp=3,3,3{f',{class_zero}' * 3}"
        " ! Tessellate tile_height=3 tile_width=5 tile_channels=48 align_c16=true cblock=true"
        " ! BoxDecode"
    )
    assert_same(desk.run(desk.line(stages))[0]["detections"], detections(heads, 0.25, 0.7))


@pytest.mark.parametrize(("make", "overlap"), [(made.yolov8, 0.7), (pose, 0.65)])
def test_simas_box_records(desk, random, make, overlap):
    heads = desk.answer(make(random))
    wanted = detections(heads, 0.9, overlap)
    path = desk.folder / "boxes.raw"
    desk.run(desk.line(desk.detector("output=sima top_k=24 threshold=0.9"), f"path={path}"))
    boxes, poses = b"", b""
    for each in wanted:
        x1, y1, x2, y2 = each["box"].round().astype(int)
        boxes += struct.pack("<4ifi", x1, y1, x2 - x1, y2 - y1, each["score"], each["class"])
        for x, y, confidence in each["keypoints"].clip(0, (WIDTH, HEIGHT, 1)):
            poses += struct.pack("<2If", round(x), round(y), confidence)
    assert 0 < len(wanted) < 24
    slots = boxes.ljust(24 * 24, b"\0") + poses.ljust(24 * 204 * bool(poses), b"\0")
    assert path.read_bytes() == struct.pack("<I", len(wanted)) + slots


@pytest.mark.parametrize(
    ("make", "options", "first", "last"),
    [
        (made.yolov8, "", 114 / 255, 114 / 255),
        (made.yolov8, "fit=stretch", 200 / 255, 200 / 255),
        (made.yolox, "", 50, 114),
        (made.yolox, "color=rgb scale=0.5 mean=1 stddev=2 fill=10", 49.5, 2),
        (made.fastestdet, "", 50 / 255, 50 / 255),
        (made.movenet, "", 200 / 127.5 - 1, -1),
        (made.yunet, "", 50, 0),
        (made.detr, "", (200 / 255 - 0.485) / 0.229, (200 / 255 - 0.485) / 0.229),
        (made.detr, "color=bgr fit=top_left fill=0", (50 / 255 - 0.406) / 0.225, -0.406 / 0.225),
    ],
)
def test_the_picture_is_prepared_as_the_family_needs(desk, random, make, options, first, last):
    """The model gives its outputs only if its first channel has those values in two corners."""
    net = Net()
    ends = net.op(
        "Gather", net.op("Flatten", net.input("in", INPUT)), [0, WIDTH * HEIGHT - 1], axis=1
    )
    error = net.op("ReduceMax", net.op("Abs", net.op("Sub", ends, [1.0 * first, last])), keepdims=0)
    gate = net.op("Cast", net.op("Less", error, 0.002), to=1)
    for name, array in make(random).outputs.items():
        net.output(name, net.op("Mul", array.astype(np.float32), gate), array.shape)
    net.save(desk.model)
    desk.picture(WIDTH, HEIGHT // 2)
    assert desk.detect(options)
    desk.picture(WIDTH, HEIGHT, (0, 0, 0))
    assert not desk.detect(options)


def test_a_grey_input_gets_one_mean(planner, random):
    planner.answer(made.detr(random), shape=[1, 1, HEIGHT, WIDTH])
    assert "mean = 0.449" in planner.plan()[1]
    assert planner.detect()


def test_open_sizes(desk, random):
    net = Net()
    x = net.input("in", ["batch", 3, "height", "width"])
    for stride in made.STRIDES:
        pooled = net.op("AveragePool", x, kernel_shape=[stride] * 2, strides=[stride] * 2)
        net.output(f"head{stride}", net.conv(pooled, 3, 144, kernel=1))
    net.save(desk.model)
    assert "1x3x640x640" in desk.plan()[1]
    assert "1x3x32x32" in desk.plan("width=32")[1]
    everything = "threshold=0 suppression=none"
    assert len(desk.detect(f"width={WIDTH} height={HEIGHT} {everything}")) == len(made.cells()[0])


def test_labels_come_from_the_model_or_a_file(desk, random):
    names = """{0: 'a, b', 1: "baker's van", 2: 'Übung'}"""
    heads = desk.answer(with_metadata(made.yolov8(random, 3), names=names))
    assert_same(desk.detect('classes="baker\'s van"'), detections(heads, 0.25, 0.7, classes=[1]))
    labels = desk.folder / "labels.txt"
    labels.write_bytes("\ufeffcat\r\n\r\nÉlan\r\n\r\n".encode())
    wanted = detections(heads, 0.25, 0.7, classes=[0, 2])
    assert_same(desk.detect(f"labels={labels} classes=cat,Élan"), wanted)


@pytest.mark.parametrize("style", ["sorted as text", "python", "list"])
def test_labels_in_metadata_go_by_their_keys_and_may_be_escaped(planner, random, style):
    labels = [f"kind {number}" for number in range(24)]
    labels[12], labels[23] = "Übung", "a\\u0041: \N{CAT}"
    names = {
        "sorted as text": json.dumps(dict(sorted((str(n), x) for n, x in enumerate(labels)))),
        "python": repr(dict(reversed(list(enumerate(labels))))),
        "list": json.dumps(labels, indent=1),
    }[style]
    heads = planner.answer(with_metadata(made.yolov8(random, 24), names=names))
    wanted = detections(heads, 0.25, 0.7, classes=[12, 23])
    assert {found["class"] for found in wanted} == {12, 23}
    assert_same(planner.detect(f"classes='{labels[12]},{labels[23]}'"), wanted)


def test_files_may_be_in_the_home_folder_and_labels_in_utf16(planner, random):
    heads = planner.answer(made.yolov8(random, 3))
    (planner.folder / "labels.txt").write_bytes("cat\r\ndog\r\nÉlan\r\n".encode("utf-16"))
    line = planner.line("Detect model=~/model.onnx labels=~/labels.txt classes=Élan")
    result = planner.framelane("run", line, env=os.environ | {"HOME": str(planner.folder)})
    assert_same(json.loads(result.stdout)["detections"], detections(heads, 0.25, 0.7, classes=[2]))
    assert "not text" in planner.plan(f"labels={planner.folder}/picture.png")[1]


def test_a_pose_model_called_a_detector_is_still_read_as_poses(planner, random):
    heads = planner.answer(with_metadata(pose(random), kpt_shape="[17, 3]"))
    assert_same(planner.detect("family=yolo11"), detections(heads, 0.25, 0.65))
    assert "W207" in planner.plan("family=yolo11")[1]


def test_the_plan_says_where_values_come_from(planner, random):
    planner.answer(made.yolox(random, classes=7))
    status, plan = planner.plan("overlap=0.5 class_count=9")
    assert status == 0 and "W207" in plan
    for name, value, source in [
        ("family", "yolox", "the tensors"),
        ("class_count", "7", "the tensors"),
        ("strides", "8,16,32", "the tensors"),
        ("threshold", "0.3", "the yolox family"),
        ("color", "bgr", "the yolox family"),
        ("overlap", "0.5", "property"),
    ]:
        assert any(name in row and value in row and source in row for row in plan.splitlines()), (
            name
        )


@pytest.mark.parametrize(
    ("make", "options", "code", "words"),
    [
        (lambda r: Heads({"y": np.ones((1, 1000))}, [], None), "", "E550", "1x1000"),
        (made.yunet, "family=yolov8", "E550", "They suit yunet"),
        (lambda r: with_metadata(made.yolov8(r), task="obb"), "", "E550", "obb"),
        (partial(made.detr, classes=79), "", "E550", "RT-DETR"),
        (partial(made.detr, classes=79), "labels=coco", "E550", "RT-DETR"),
        (partial(made.yolov8, classes=8193), "family=yolov8", "E550", "has 8193 classes"),
        (partial(made.yolov8, classes=8193), "", "E550", "has 8193 classes"),
        (made.yolo26_raw, "", "E551", "yolo26 (80 classes) or yolov8 (80 classes)"),
        (partial(made.yolox, classes=13, layout="maps"), "", "E551", "yolov5 (1 classes) or yolox"),
        (made.yolov5_raw, "anchors=1,2", "E552", "need 18"),
        (made.yolov8, "suppression=oks", "E552", "needs keypoints"),
        (pose, "suppression=oks sigmas=0.1,0.2", "E552", "17 keypoints"),
        (made.yolov8, "strides=8.5", "E552", "whole numbers"),
        (made.yolov8, "labels=/missing.txt", "E553", "No such file"),
        (made.detr, "labels=coco", "E553", "91 classes"),
        (made.yunet, "labels=coco", "E553", "80 labels"),
        (made.yolov8, "classes=persn", "E554", "'person'"),
        (made.yolov8, "labels=COCO classes=80", "E554", "0 to 79"),
        (made.yunet, "classes=car", "E554", "It has: face."),
        (partial(made.yolov8, classes=3), "classes=car", "E554", "set 'labels'"),
    ],
)
def test_it_says_what_it_needs(planner, random, make, options, code, words):
    planner.answer(make(random))
    status, text = planner.plan(options)
    assert status == 1 and code in text and words in text


def test_it_warns_of_guesses_and_refuses_other_inputs(planner, random):
    planner.answer(made.yolov5_raw(random))
    assert "W556" in planner.plan()[1]
    planner.answer(with_metadata(made.yolov8(random), names="['one']"))
    assert "W555" in planner.plan()[1]
    planner.answer(made.yolov8(random), shape=[1, 128])
    assert "E558" in planner.plan()[1]


def test_tensors_from_a_file_are_mapped_by_the_sizes_given(desk, random):
    heads = made.yolov8(random)
    np.save(desk.folder / "dump.npy", heads.outputs["output0"].astype(np.float32, order="C"))
    line = f"TensorReader path={desk.folder}/dump.npy ! BoxDecode {{}}"
    line += " ! FileWriter path=- format=jsonl"
    sizes = f"input_width={WIDTH} input_height={HEIGHT} picture_width=384"
    for incomplete, lacking in [("", "input_width"), (sizes, "picture_height")]:
        refusal = desk.framelane("plan", line.format(incomplete), check=False)
        assert "E205" in refusal.stderr and lacking in refusal.stderr
    wanted = detections(heads, 0.25, 0.7, picture=(384, 128), scale=(0.25, 0.25), offset=(0, 16))
    assert_same(desk.run(line.format(sizes + " picture_height=128"))[0]["detections"], wanted)


@pytest.mark.parametrize(("dequantises", "scale"), [(False, 1), (True, 1 / 255)])
def test_bytes_that_stand_for_fractions_are_scaled(framelane, tmp_path, dequantises, scale):
    net = Net()
    pixels = net.input("images", [1, 3, 32, 32], np.uint8)
    if dequantises:
        values = net.op("DequantizeLinear", pixels, np.float32(1 / 255), np.uint8(0))
    else:
        values = net.op("Cast", pixels, to=1)
    net.output("head", net.conv(values, 3, 85, stride=16))
    model = net.save(tmp_path / "m.onnx")
    line = f"TestSignalGenerator width=64 height=64 ! Detect model={model} family=fastestdet"
    plan = json.loads(framelane("plan", f"{line} ! StatSink", "--json").stdout)
    settled = [value for step in plan["steps"] for value in step.get("values", [])]
    [found] = [value["value"] for value in settled if value["name"] == "scale"]
    assert np.ravel(found) == pytest.approx(scale)
