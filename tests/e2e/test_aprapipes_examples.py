"""ApraPipes' own example files, unedited."""

import json
import shutil

import cv2
import numpy as np
import pytest
from aprapipes_files import chain, generated_rgb, module, warped, writer
from fake_devices import Mode
from image_files import difference, load, picture
from video_files import make_clip, raw_frames, streams

FRAMES = 3
PHOTO = "000000000785.jpg"
BARS = generated_rgb("COLOR_BARS", 640, 480)
# For each file: its last picture's name, what that shows, and the mean error allowed in levels.
PICTURES = {
    "advanced/affine_transform_pipeline": (
        "affine_frame_0002.bmp",
        warped(generated_rgb("GRADIENT", 640, 480, 2), 45, 0.8, 50, 30),
        1,
    ),
    "basic/affine_transform_demo": (
        "affine_0002.jpg",
        warped(generated_rgb("GRADIENT", 640, 480, 2), 30, 0.9),
        3,
    ),
    "basic/bmp_converter_pipeline": ("bmp_0002.bmp", generated_rgb("GRADIENT", 320, 240, 2), 1),
    "cuda/auto_bridge": ("cuda_auto_0002.jpg", cv2.GaussianBlur(BARS, (15, 15), 1), 2),
    "cuda/gaussian_blur": ("cuda_blur_0002.jpg", cv2.GaussianBlur(BARS, (15, 15), 1), 2),
    "cuda/effects": ("cuda_effects_0002.jpg", (BARS * 1.5 + 50).clip(0, 255), 2),
    "cuda/resize": ("cuda_resize_0002.jpg", cv2.resize(BARS, (320, 240), None, 0, 0, 2), 5),
    "jetson/01_jpeg_decode_transform": ("jetson_q70_0000.jpg", picture(), 4),
    "jetson/01_test_signal_to_jpeg": ("jetson_encoded_0000.jpg", picture(), 4),
}
# The frames that reach the sink. A valve starts closed.
COUNTS = {
    "advanced/motion_vector_pipeline": FRAMES,
    "basic/ptz_with_conversion": FRAMES,
    "basic/simple_source_sink": FRAMES,
    "basic/three_module_chain": 0,
    "needs-investigation/face_detector": FRAMES,
    "needs-investigation/transform_ptz": FRAMES,
}
CAMERAS = {
    "jetson/04_usb_camera_jpeg": ((1280, 720), "usb_frame_0000.jpg"),
    "jetson/05_dmabuf_to_host_bridge": ((640, 480), "bridge_output_0000.jpg"),
}
REFUSED = ["jetson/03_camera_preview", "jetson/06_camera_h264_stream"]
FACES, H264 = "basic/face_detection_demo", "cuda/08_h264_encoder_demo"


@pytest.fixture
def examples(shared):
    return shared / "data/pipelines"


@pytest.fixture
def run(workspace, examples, shared, device):
    """Runs an example among its inputs and models. Returns the folder of its results."""
    data = workspace.folder / "data"
    (data / "assets").mkdir(parents=True)
    picture().save(data / "frame.jpg", quality=98)
    shutil.copy(shared / "data/models/photos" / PHOTO, data / "faces.jpg")
    (data / "assets/yunet.onnx").symlink_to(shared / "data/models/yunet_n_640_640.onnx")

    def run_example(name, *args):
        text = (examples / f"{name}.json").read_bytes()
        workspace.run(text, "--frames", FRAMES, "--stats", "stats.json", *args, device=device)
        return data / "testOutput"

    return run_example


def test_every_example_is_tested(examples):
    names = {f"{path.parent.name}/{path.stem}" for path in examples.rglob("*.json")}
    assert names == {*PICTURES, *COUNTS, *CAMERAS, *REFUSED, FACES, H264}


@pytest.mark.parametrize("name", PICTURES)
def test_pictures_have_their_colours(run, name):
    last, expected, tolerance = PICTURES[name]
    results = run(name)
    assert max(results.iterdir()).name == last
    assert difference(load(results / last), expected) < tolerance


@pytest.mark.parametrize("name", COUNTS)
def test_frames_reach_the_sink(run, workspace, name):
    if "motion" in name:  # Its path is a placeholder.
        run(name, "--set", f"reader.videoPath={make_clip(workspace.folder / 'clip.mp4')}")
    else:
        run(name)
    sink = json.loads(workspace.read("stats.json"))["steps"][-1]
    assert (sink["type"], sink["frames_in"]) == ("StatSink", COUNTS[name])


def test_the_face_is_found(run, shared):
    expected = json.loads((shared / "data/models/photos/expected.json").read_text())
    nose = expected[PHOTO]["labels"][0]["keypoints"]
    [face] = json.loads((run(FACES) / "declarative_face_result.raw").read_text())["detections"]
    left, top, right, bottom = face["box"]
    assert left < nose[0] < right < left + 60 and top < nose[1] < bottom < top + 70


def test_the_appended_h264_plays(run):
    video = run(H264) / "cuda_h264_demo.h264"
    assert streams(video)[0]["profile"] == "Main"
    frames = np.frombuffer(raw_frames(video, "-pix_fmt", "rgb24"), np.uint8)
    assert difference(frames.reshape(FRAMES, 480, 640, 3), [BARS] * FRAMES) < 3


def camera_mode(size):
    return Mode(
        "YUYV", [cv2.cvtColor(np.asarray(picture(*size)), cv2.COLOR_RGB2YUV_YUYV).tobytes()], *size
    )


@pytest.mark.parametrize("name", CAMERAS)
def test_usb_cameras_on_a_stand_in_driver(devices, examples, tmp_path, name):
    size, first = CAMERAS[name]
    devices.add_camera(camera_mode(size))
    devices.run(examples / f"{name}.json", "--frames", 1, cwd=tmp_path)
    assert difference(load(tmp_path / "data/testOutput" / first), picture(640, 480)) < 3


def test_the_camera_mirrors(devices, workspace):
    devices.add_camera(camera_mode((64, 48)))
    camera = module("NvV4L2Camera", width=64, height=48, isMirror=True, maxConcurrentFrames=100)
    pipeline = chain(camera, module("BMPConverter"), writer("a.bmp"))
    workspace.run(pipeline, "--frames", 1, env=devices.environment)
    assert difference(load(workspace.folder / "a.bmp")[:, ::-1], picture(64, 48)) < 3


@pytest.mark.parametrize("name", REFUSED)
def test_what_has_no_equivalent_is_refused_with_an_alternative(workspace, examples, name):
    issues = workspace.issues((examples / f"{name}.json").read_bytes(), status=1)
    errors = [issue for issue in issues if issue["level"] == "error"]
    assert {issue["code"] for issue in errors} == {"E040"}
    assert "WebCamSource" in errors[0]["suggestion"]
