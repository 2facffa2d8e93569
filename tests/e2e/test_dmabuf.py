"""DMABUF frames and MemTypeConversion, on stand-ins that fault at an unsynchronised access."""

import errno
import json

import pytest
from fake_devices import (
    CAMERA,
    CAPTURE_MPLANE,
    EXPBUF,
    HEIGHT,
    STREAMING,
    TO_STDOUT,
    WIDTH,
    Mode,
    noise,
)
from video_files import make_clip, raw_frames

DMA_CAMERA = f"{CAMERA} memory=dmabuf buffers=16"
TO_HOST, TO_DMA, TO_DEVICE = (
    f"MemTypeConversion outputMemType={memory}" for memory in ("HOST", "DMA", "DEVICE")
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    return make_clip(path, size=f"{WIDTH}x{HEIGHT}", frames=200)


def plan(devices, pipeline):
    result = devices.command("plan", pipeline, "--target", "cuda", "--json", check=False)
    return json.loads(result.stdout)


def copies(devices, pipeline):
    ids = [step["id"] for step in plan(devices, pipeline)["steps"]]
    return [name.split("_")[2] for name in ids if name.startswith("_bridge_")]


@pytest.mark.parametrize(
    ("letters", "description"),
    [("YUYV", {}), ("NV12", {"capabilities": CAPTURE_MPLANE | STREAMING, "data_offset": 128})],
)
def test_a_cameras_dmabufs_are_bridged_to_the_host(devices, letters, description):
    frames = noise(letters, 8)
    devices.add_camera(Mode(letters, frames, padding=16), mishaps={8: "stall"}, **description)
    assert devices.capture(DMA_CAMERA, 8) == b"".join(frames)
    assert len(devices.log("export")) == 16


def test_a_pipeline_that_holds_every_dmabuf_loses_frames_but_no_pixels(devices):
    frames = noise("YUYV", 200)
    devices.add_camera(Mode("YUYV", frames, rates=(1000,)), mishaps={200: "unplug"})
    pipeline = f"{CAMERA} memory=dmabuf buffers=4 fps=1000 ! {TO_STDOUT}"
    with devices.running(pipeline, until_taken=199) as process:
        output, errors = process.communicate(timeout=120)
    size = len(frames[0])
    kept = [frames.index(output[at : at + size]) for at in range(0, len(output), size)]
    assert kept == sorted(set(kept)) and b"no free DMABUF" in errors
    assert devices.step("camera")["counts"]["dropped"] == 200 - len(kept)


def test_a_camera_that_exports_nothing_says_so(devices):
    devices.add_camera(Mode("YUYV", noise("YUYV", 1)), refusals={EXPBUF: errno.ENOTTY})
    result = devices.run(f"{DMA_CAMERA} ! StatSink", check=False)
    assert result.returncode == 2 and "E683" in result.stderr and "memory=host" in result.stderr


@pytest.mark.parametrize(("node", "allocator"), [("system", "heap"), ("udmabuf", "udmabuf")])
def test_host_frames_go_through_pooled_dmabufs(devices, clip, node, allocator):
    devices.add(node, interrupted=True)
    pipeline = f"VideoReader path={clip} ! VideoDecode ! {TO_DMA}"
    assert devices.capture(pipeline, 200, "--threads", 2) == raw_frames(clip)
    assert set(devices.log("allocate")) == {allocator} and len(devices.log("allocate")) < 100


def test_with_no_allocator_the_error_names_both(devices):
    result = devices.run(f"TestSignalGenerator ! {TO_DMA} ! StatSink", check=False)
    assert result.returncode == 2 and result.stderr.count("E688") == 1
    assert "/dev/dma_heap/system" in result.stderr and "/dev/udmabuf" in result.stderr


@pytest.mark.parametrize(
    ("pipeline", "source", "target"),
    [
        (f"{DMA_CAMERA} format=nv12 ! Blur device=cuda ! StatSink", "DMABUF", "CUDA_DEVICE"),
        (f"{DMA_CAMERA} ! {TO_DEVICE} ! StatSink", "DMABUF", "CUDA_DEVICE"),
        (f"TestSignalGenerator ! Blur device=cuda ! {TO_DMA} ! StatSink", "CUDA_DEVICE", "DMABUF"),
    ],
)
def test_the_gpu_and_dmabuf_do_not_meet(devices, pipeline, source, target):
    (error,) = (issue for issue in plan(devices, pipeline)["issues"] if issue["code"] == "E308")
    assert error["message"].startswith(f"Cannot bridge {source} → {target} directly.")
    assert f"Route through HOST: {source} → HOST → {target}" in error.values()


def test_the_way_round_is_through_the_host(devices, device):
    frames = noise("NV12", 8)
    devices.add_camera(Mode("NV12", frames), mishaps={8: "stall"})
    devices.add("system")
    pipeline = f"{DMA_CAMERA} ! {TO_HOST} ! {TO_DEVICE} ! {TO_HOST} ! {TO_DMA}"
    assert copies(devices, f"{pipeline} ! {TO_STDOUT}") == ["DMA2H", "H2D", "D2H", "H2DMA", "DMA2H"]
    assert devices.capture(pipeline, 8, device=device) == b"".join(frames)


def test_nothing_is_copied_that_is_there_already(devices):
    assert copies(devices, f"{DMA_CAMERA} ! {TO_DMA} ! StatSink") == []
    assert copies(devices, f"TestSignalGenerator ! {TO_HOST} ! StatSink") == []


@pytest.mark.parametrize(
    ("properties", "code"), [("", "E205"), ("outputMemType=HOST kind=HostToDmaBuf", "E206")]
)
def test_a_conversion_needs_one_destination(devices, properties, code):
    result = devices.run(f"NullSource ! MemTypeConversion {properties} ! StatSink", check=False)
    assert result.returncode == 1 and code in result.stderr
