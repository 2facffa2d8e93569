"""FaceDetectorXform and FacialLandmarkCV."""

import json
import re
import shutil

import numpy as np
import pytest
from image_files import load
from onnx_models import Net, constant_model
from PIL import Image, ImageDraw
from video_files import frame_times, make_clip, streams

SIDE = 128
CROP = 48
# Centre, side, the eyes' angle in degrees, and score.
FACES = [((36, 44), 32, 0, 0.9), ((92, 84), 24, 35, 0.7)]


def made_yunet(path, faces, follows_level=False):
    """With `follows_level`, the scores go with the root of the picture's level, over 100."""
    outputs = {
        f"{name}_{stride}": np.zeros((1, (SIDE // stride) ** 2, size))
        for name, size in {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}.items()
        for stride in (8, 16, 32)
    }
    for centre, side, angle, score in faces:
        cell, within = np.divmod(np.array(centre) / 8, 1)
        index = int(cell[1] * SIDE // 8 + cell[0])
        eye = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))]) * side / 32
        outputs["cls_8"][0, index] = outputs["obj_8"][0, index] = score
        outputs["bbox_8"][0, index] = [*within, *[np.log(side / 8)] * 2]
        outputs["kps_8"][0, index] = np.ravel([within - eye, within + eye, *[within] * 3])
    net = Net()  # Of operators that the cuDNN engine has, so that it can be pinned to CUDA.
    means = net.op("Flatten", net.op("GlobalAveragePool", net.input("input", [1, 3, SIDE, SIDE])))
    level = net.op("MatMul", means, np.full((3, 1), 1 / 300, np.float32))
    one = net.op("Add", net.op("Mul", level, 0.0), 1.0)
    for name, values in outputs.items():
        gain = level if follows_level and "cls" in name else one
        net.output(name, net.op("Mul", gain, values.astype(np.float32)), values.shape)
    return net.save(path)


def made_mesh(path):
    """Its landmarks are the crop's centres of red and of blue, and a fixed point to the right."""
    net = Net()
    crop = net.input("input", ["N", 3, CROP, CROP])
    rows, columns = np.mgrid[:CROP, :CROP] + 0.5
    sums = np.zeros((3, CROP, CROP, 9), np.float32)
    totals = np.zeros_like(sums)
    for first, channel in ((0, 0), (3, 2)):
        sums[channel, ..., first], sums[channel, ..., first + 1] = columns, rows
        totals[channel, ..., first : first + 2] = 1
    flat = net.op("Flatten", net.op("Relu", net.op("Sub", crop, 0.5)))
    weighted, total = (net.op("MatMul", flat, part.reshape(-1, 9)) for part in (sums, totals))
    centres = net.op("Div", weighted, net.op("Add", total, 1e-6))
    fixed = [0.0] * 6 + [CROP, CROP / 2, 6.0]
    net.output("landmarks", net.op("Add", centres, fixed), ["N", 9])
    score = net.op("MatMul", flat, np.zeros((3 * CROP * CROP, 1), np.float32))
    net.output("face_score", net.op("Add", score, 0.75), ["N", 1])
    return net.save(path)


def spots(face, scale):
    """Where a face's red and blue spots are."""
    (x, y), side, _, _ = face
    return np.array([(x - side / 4, y + side / 8), (x + side / 8, y - side / 4)]) * scale


@pytest.fixture
def work(tmp_path):
    """A folder with in/a.png and in/b.png, which is three times as large, and the models."""
    (tmp_path / "in").mkdir()
    for name, scale in (("a", 1), ("b", 3)):
        picture = Image.new("RGB", (SIDE * scale,) * 2)
        for face in FACES:
            for (x, y), colour in zip(spots(face, scale), ("red", "blue"), strict=True):
                half = 3 * scale
                ImageDraw.Draw(picture).rectangle(
                    (x - half, y - half, x + half - 1, y + half - 1), colour
                )
        picture.save(tmp_path / f"in/{name}.png")
    made_yunet(tmp_path / "yunet.onnx", FACES)
    made_mesh(tmp_path / "mesh.onnx")
    return tmp_path


def on(device, line):
    """The face modules stay on the CPU unless they are told otherwise."""
    return re.sub("FaceDetectorXform|FacialLandmarkCV", rf"\g<0> device={device}", line)


def records(framelane, folder, steps, device="cpu", source="in"):
    output = folder / "out.jsonl"
    output.unlink(missing_ok=True)
    line = f'FileReader path="{source}" ! {steps} ! FileWriter path=out.jsonl'
    framelane("run", on(device, line), "--device", device, cwd=folder)
    return [json.loads(line) for line in output.read_text().splitlines()]


LANDMARKS = "FacialLandmarkCV model=yunet.onnx landmarksModel=mesh.onnx"


def test_the_detector_keeps_faces_above_its_threshold(framelane, work, device):
    small, large = records(framelane, work, "FaceDetectorXform model=yunet.onnx", device)
    assert [face["score"] for face in small["detections"]] == pytest.approx([0.9, 0.7], abs=0.01)
    assert large["detections"][0]["box"] == pytest.approx([60, 84, 156, 180], abs=0.5)
    strict = "FaceDetectorXform model=yunet.onnx confidenceThreshold=0.8"
    assert [len(line["detections"]) for line in records(framelane, work, strict, device)] == [1, 1]


@pytest.mark.parametrize("steps", ["FaceDetectorXform model=yunet.onnx", LANDMARKS])
def test_the_face_modules_run_where_their_pins_say(framelane, work, steps):
    def devices(extra):
        line = f"FileReader path=in ! {steps} id=face {extra} ! StatSink"
        result = framelane("plan", line, "--target", "cuda", "--json", cwd=work, check=False)
        if extra and "built without cuDNN" in result.stdout:
            pytest.skip("this build has no cuDNN engine")
        assert result.returncode == 0, result.stdout
        plan = json.loads(result.stdout)
        return {step["device"] for step in plan["steps"] if step["id"].startswith("face")}

    assert devices("") == {"cpu"} and "cuda" in devices("device=cuda")


def test_the_threshold_and_the_gain_are_live(framelane, work, device):
    made_yunet(work / "yunet.onnx", FACES, follows_level=True)
    (work / "grey").mkdir()
    for index in range(4):
        Image.new("RGB", (SIDE, SIDE), (100,) * 3).save(work / f"grey/{index}.png")
    (work / "lines").write_text(
        "at 1 set face.threshold=0.95\n"
        "at 2 set face.confidenceThreshold=0.3\n"
        "at 3 set face.scaleFactor=0.25\n"
    )
    detector = f"FaceDetectorXform id=face model=yunet.onnx device={device}"
    line = f"FileReader path=grey ! {detector} ! FileWriter path=out.jsonl"
    framelane("run", line, "--device", device, "--control", "lines", cwd=work)
    found = [json.loads(text) for text in (work / "out.jsonl").read_text().splitlines()]
    scores = [[face["score"] for face in frame["detections"]] for frame in found]
    expected = [[0.9, 0.7], [], [0.9, 0.7], [0.45, 0.35]]
    assert scores == [pytest.approx(frame, abs=0.01) for frame in expected]


@pytest.mark.parametrize("layout", ["rgb", "nv12", "yuyv"])
def test_landmarks_come_back_in_the_pictures_pixels(framelane, work, device, layout):
    lines = records(framelane, work, f"Convert format={layout} ! {LANDMARKS}", device)
    assert [line["source"] for line in lines] == ["in/a.png", "in/b.png"]
    for line, scale in zip(lines, (1, 3), strict=True):
        for found, face in zip(line["faces"], FACES, strict=True):
            centre, side, angle, _ = face
            points = np.array(found["landmarks"])
            tolerance = 0.2 if layout == "rgb" else 0.8
            assert points[:2, :2] == pytest.approx(spots(face, scale), abs=tolerance)
            along_eyes = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
            edge = (centre + along_eyes * side * 0.75) * scale
            assert points[2] == pytest.approx([*edge, 6 * side * 1.5 / CROP * scale], abs=0.2)
            assert found["landmark_score"] == 0.75


@pytest.mark.parametrize("size", [None, "width=96 height=64"])
def test_a_landmark_model_may_leave_its_size_open(framelane, work, device, size):
    width, height = (96, 64) if size else (192, 192)
    net = Net()
    colour = net.op("GlobalAveragePool", net.input("input", ["N", 3, "H", "W"]))
    # The middle of the crop's right edge, which is letterboxed in a wider input.
    edge = [(width + height) / 2, height / 2, 0.0]
    net.output("landmarks", net.op("Add", net.op("Mul", net.op("Flatten", colour), 0.0), edge))
    net.save(work / "mesh.onnx")
    written_out = (
        f"Detect model=yunet.onnx ! FaceCrop ! Preprocess fit=letterbox {size} ! "
        "Infer model=mesh.onnx ! FaceLandmarks"
    )
    small, _ = records(framelane, work, written_out if size else LANDMARKS, device)
    (x, y), side, _, _ = FACES[0]
    assert small["faces"][0]["landmarks"][0] == pytest.approx([x + side * 0.75, y, 0], abs=0.01)


def test_tracked_faces_get_their_landmarks_and_keep_their_ids(framelane, work, device):
    parts = (
        "FaceDetectorXform model=yunet.onnx ! Track ! FaceCrop ! "
        "Preprocess fit=stretch attach_picture=false ! Infer model=mesh.onnx ! FaceLandmarks"
    )
    (plain,) = records(framelane, work, LANDMARKS, device, "in/a.png")
    (tracked,) = records(framelane, work, parts, device, "in/a.png")
    assert [face["id"] for face in tracked["faces"]] == [1, 2]
    for face, expected in zip(tracked["faces"], plain["faces"], strict=True):
        assert np.array(face["landmarks"]) == pytest.approx(
            np.array(expected["landmarks"]), abs=0.1
        )


def test_a_picture_without_faces_still_has_its_line(framelane, work, device):
    lines = records(framelane, work, f"{LANDMARKS} confidenceThreshold=0.95", device)
    assert [(line["frame"], line["faces"]) for line in lines] == [(0, []), (1, [])]


@pytest.mark.parametrize("threshold", [0.5, 0.95])
def test_draw_shows_landmarks_on_the_whole_picture(framelane, work, device, threshold):
    line = (
        f"FileReader path=in/b.png ! {LANDMARKS} confidenceThreshold={threshold} ! "
        "Draw boxes=false text=none ! FileWriter path=out.png"
    )
    framelane("run", on(device, line), "--device", device, cwd=work)
    drawn = (load(work / "out.png") != load(work / "in/b.png")).any(axis=2)
    has_faces = threshold < 0.9
    assert drawn.sum() < 100 and drawn.any() == has_faces
    for x, y in spots(FACES[0], 3).astype(int):
        assert drawn[y - 1 : y + 2, x - 1 : x + 2].any() == has_faces


def test_a_video_keeps_its_frames_and_sound(framelane, work, device):
    clip = make_clip(work / "in.mp4", size="128x128", frames=20, sound=True)
    line = f"VideoReader path=in.mp4 ! {LANDMARKS} ! Draw ! VideoWriter path=out.mp4"
    framelane("run", on(device, line), "--device", device, cwd=work)
    assert frame_times(work / "out.mp4") == pytest.approx(frame_times(clip), abs=1e-3)
    assert len(streams(work / "out.mp4")) == 2


def test_aprapipes_properties_find_the_models_among_the_assets(framelane, work):
    steps = (
        "FacialLandmarkCV modelType=HAAR_CASCADE haarCascadeModel=haarcascade.xml "
        "faceDetectionConfig=deploy.prototxt faceDetectionWeights=res10.caffemodel "
        "landmarksModel=face_landmark_model.dat"
    )
    (work / "data/assets").mkdir(parents=True)
    for model, hint in (("yunet.onnx", "Set model="), ("mesh.onnx", "Set landmarksModel=")):
        line = f"FileReader path=in ! {steps} ! StatSink"
        refused = framelane("plan", line, cwd=work, check=False)
        assert refused.returncode != 0 and "E575" in refused.stderr and hint in refused.stderr
        assert "W575" in refused.stderr
        shutil.copy(work / model, work / f"data/assets/Face_{model}")
    assert records(framelane, work, steps) == records(framelane, work, LANDMARKS)


def test_a_model_without_landmarks_is_refused(framelane, work):
    constant_model(work / "mesh.onnx", [1, 3, CROP, CROP], {"classes": np.zeros((1, 10))})
    line = f"FileReader path=in ! {LANDMARKS} ! StatSink"
    result = framelane("plan", line, cwd=work, check=False)
    assert result.returncode != 0 and "E576" in result.stderr
    swapped = "FacialLandmarkCV model=mesh.onnx landmarksModel=yunet.onnx"
    result = framelane("plan", line.replace(LANDMARKS, swapped), cwd=work, check=False)
    assert "E550" in result.stderr and "Give a yunet model" in result.stderr


@pytest.mark.parametrize("angle", [0, 25])
def test_face_mesh_finds_the_nose_and_eyes_that_coco_has(
    framelane, shared, tmp_path, device, angle
):
    models = shared / "data/models"
    photo = "000000000785.jpg"
    expected = json.loads((models / "photos/expected.json").read_text())
    person = np.reshape(expected[photo]["labels"][0]["keypoints"], (17, 3))[:, :2]
    left, top = (person[0] - 60).astype(int)
    head = Image.open(models / "photos" / photo).crop((left, top, left + 120, top + 120))
    head.resize((360, 360), Image.BICUBIC).rotate(angle, Image.BICUBIC).save(tmp_path / "a.png")
    turn = np.exp(-1j * np.radians(angle))
    wanted = ((person[:3] - (left, top)) @ (3, 3j) - (180 + 180j)) * turn + (180 + 180j)

    steps = (
        f'FacialLandmarkCV model="{models}/yunet_n_640_640.onnx" '
        f'landmarksModel="{models}/facemesh_468.onnx"'
    )
    (line,) = records(framelane, tmp_path, steps, device, source="a.png")
    face = line["faces"][0]
    points = np.array(face["landmarks"])[:, :2] @ (1, 1j)
    found = [points[4], points[[263, 362]].mean(), points[[33, 133]].mean()]
    assert len(points) == 468 and face["landmark_score"] > 0.5
    assert np.abs(found - wanted).max() < 12
