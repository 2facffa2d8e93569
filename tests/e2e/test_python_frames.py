"""Frames to and from NumPy."""

import gc
import io
import pickle
import weakref

import cv2
import framelane as fl
import numpy as np
import pytest
from detector_heads import HEIGHT, WIDTH, yolov8
from image_files import noise, picture
from onnx_models import constant_model
from PIL import Image
from python_runs import random_pictures, run_script, through
from sound_files import tones, write_wav


@pytest.mark.parametrize(
    ("shape", "dtype", "name"),
    [
        ((5, 7), np.uint8, "gray"),
        ((5, 7, 3), np.uint8, "rgb"),
        ((5, 7, 4), np.uint8, "rgba"),
        ((5, 7), np.uint16, "gray16"),
        ((5, 7, 3), np.uint16, "rgb48"),
        ((5, 7, 4), np.uint16, "rgba64"),
    ],
)
def test_a_picture_passes_through_a_pipeline_with_no_copy(shape, dtype, name):
    pixels = noise(*shape, dtype=dtype)
    frame = through("Identity", pixels)
    assert (frame.kind, frame.format, frame.width, frame.height) == ("image", name, 7, 5)
    assert (frame.shape, frame.dtype, frame.device) == (shape, dtype.__name__, "cpu")
    for view in (np.asarray(frame), np.from_dlpack(frame)):
        assert view.ctypes.data == pixels.ctypes.data
        assert view.shape == shape
        assert not view.flags.writeable


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "int64", "f2", "f4", "f8"])
def test_a_tensor_passes_with_no_copy(dtype):
    numbers = np.arange(24).astype(dtype).reshape(1, 2, 3, 4)
    view = np.from_dlpack(through("Identity", fl.Frame.from_tensor(numbers)))
    assert (view.ctypes.data, view.dtype, view.shape) == (numbers.ctypes.data, dtype, (1, 2, 3, 4))


def test_a_crop_is_shared_by_its_stride():
    crop = noise(30, 40, 3)[5:20, 3:33]
    assert np.asarray(fl.Frame.from_image(crop)).ctypes.data == crop.ctypes.data
    assert np.array_equal(through("Flip direction=horizontal", crop), crop[:, ::-1])


@pytest.mark.parametrize("seed", range(30))
def test_any_strides_give_the_same_elements(seed):
    random = np.random.default_rng(seed)
    dtype = random.choice(["uint8", "int16", "float32", "float64"])
    whole = random.integers(0, 100, random.integers(1, 7, random.integers(1, 5))).astype(dtype)
    steps = [slice(None, None, int(random.choice([1, 1, 2, -1]))) for _ in whole.shape]
    view = whole[tuple(steps)].transpose(random.permutation(whole.ndim))
    assert np.array_equal(fl.Frame.from_tensor(view), view)
    assert bytes(fl.Frame.from_tensor(view)) == view.tobytes()


def test_odd_views_of_pictures_keep_their_pixels():
    pixels = noise(12, 10, 3)
    unaligned = np.frombuffer(bytes(range(41)), np.uint16, offset=1).reshape(4, 5)
    repeated = np.broadcast_to(pixels[:1], pixels.shape)
    for view in (pixels[::-1], pixels[..., ::-1], pixels.swapaxes(0, 1), repeated, unaligned):
        assert np.array_equal(through("Flip direction=vertical", view), view[::-1])


def test_pillow_images_and_file_bytes_can_be_pushed():
    image = picture()
    file = io.BytesIO()
    image.save(file, "png")
    contents = (file.getvalue(), file.getbuffer(), np.frombuffer(file.getvalue(), np.uint8))
    for value in (image, *contents, fl.Frame.from_bytes(file.getbuffer())):
        assert np.array_equal(through("Flip direction=vertical", value), np.asarray(image)[::-1])


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGBX", "CMYK", "YCbCr", "HSV"])
def test_a_pillow_image_of_any_mode_keeps_its_colours(mode):
    image = Image.fromarray(noise(9, 11, 3)).convert(mode)
    assert np.array_equal(through("Convert format=rgba", image), image.convert("RGBA"))


def test_a_pillow_image_keeps_its_transparency_and_depth():
    image = Image.fromarray(noise(9, 11, 3)).convert("P")
    image.info["transparency"] = image.getpixel((0, 0))
    assert np.asarray(fl.Frame.from_image(image))[0, 0, 3] == 0
    deep = noise(9, 11, dtype=np.uint16)
    big_endian = Image.frombytes("I;16B", (11, 9), deep.astype(">u2").tobytes())
    assert np.array_equal(fl.Frame.from_image(big_endian), deep)


def test_bfloat16_has_bytes():
    frame = through("Preprocess width=2 height=2 dtype=bf16", np.full((2, 2, 3), 255, np.uint8))
    assert (frame.dtype, bytes(frame)) == ("bfloat16", b"\x80\x3f" * 12)


def test_misuse_of_a_frame_is_explained():
    with pytest.raises(TypeError, match="from_image"):
        fl.Frame(noise(2, 2))
    with pytest.raises(TypeError, match="numpy.array"):
        pickle.dumps(fl.Frame.from_image(noise(2, 2)))
    with pytest.raises(fl.Error, match="give its bytes"):
        through("Blur", "photo.jpg")


def test_an_encoder_at_the_end_gives_a_files_bytes():
    pixels = noise(9, 11, 3)
    frame = through("ImageEncode format=png", pixels)
    assert (frame.kind, frame.format) == ("encoded", "png")
    assert np.array_equal(Image.open(io.BytesIO(bytes(frame))), pixels)


@pytest.mark.parametrize(
    ("name", "shape", "code"),
    [
        ("nv12", (48, 40), cv2.COLOR_YUV2RGB_NV12),
        ("i420", (48, 40), cv2.COLOR_YUV2RGB_I420),
        ("yuyv", (32, 40, 2), cv2.COLOR_YUV2RGB_YUYV),
        ("bgr", (32, 40, 3), cv2.COLOR_BGR2RGB),
    ],
)
def test_named_formats_are_laid_out_as_opencv_has_them(name, shape, code):
    samples = np.linspace(60, 190, np.prod(shape)).astype(np.uint8).reshape(shape)
    frame = fl.Frame.from_image(samples, name)
    assert bytes(frame) == samples.tobytes()
    converted = np.asarray(through("Convert format=rgb", frame)).astype(int)
    assert np.abs(converted - cv2.cvtColor(samples, code)).mean() < 1.5


def test_a_planar_picture_is_its_planes():
    frame = through("Convert format=nv12", np.full((6, 8, 3), 255, np.uint8))
    luma, chroma = map(np.asarray, frame.planes)
    assert (luma.shape, chroma.shape) == ((6, 8), (3, 4, 2))
    assert (luma == 235).all() and (chroma == 128).all()
    with pytest.raises(fl.Error, match="Use its planes"):
        np.asarray(frame)


def test_sound_comes_as_samples_by_channel(tmp_path):
    write_wav(tmp_path / "a.wav", tones(0.2, 8000, 2), 8000)
    frames = list(fl.Pipeline(fl.modules.AudioReader(path=tmp_path / "a.wav")))
    samples = np.concatenate(frames)
    assert (frames[0].sample_rate, samples.shape) == (8000, (1600, 2))
    writer = fl.modules.AudioWriter(path=tmp_path / "b.wav")
    with fl.Pipeline(writer) as pipeline:
        pipeline.push(fl.Frame.from_audio(samples, 8000))
    assert (tmp_path / "b.wav").read_bytes().endswith(samples.tobytes())


def test_detections_are_a_structured_array_that_a_step_can_filter(tmp_path, device):
    heads = yolov8(np.random.default_rng(1))
    constant_model(tmp_path / "net.onnx", (1, 3, HEIGHT, WIDTH), heads.outputs)
    pixels = noise(HEIGHT - 32, WIDTH, 3)

    def detect():
        return fl.modules.Detect(model=tmp_path / "net.onnx")

    found = through(detect(), pixels, device=device)
    assert found.format == "detections" and len(found.records) > 1
    assert found.records["box"].shape == (len(found.records), 4)
    assert found.letterbox == (1, 1, 0, 16)
    assert np.array_equal(found.picture, pixels)

    best = through(detect() | (lambda frame: frame.records[:1]), pixels, device=device)
    assert np.array_equal(best.records, found.records[:1])
    none = detect() | (lambda frame: frame.records[:0]) | fl.modules.Draw()
    assert np.array_equal(through(none, pixels, device=device), pixels)


def test_each_output_of_a_network_has_its_name(tmp_path, device):
    outputs = {"a": np.ones((1, 3), np.float32), "b": np.full((1, 2, 2), 5, np.float32)}
    constant_model(tmp_path / "net.onnx", (1, 4), outputs)
    infer = fl.modules.Infer(model=tmp_path / "net.onnx")
    frame = through(infer, np.zeros((1, 4), np.float32), device=device)
    assert {name: np.asarray(array).tolist() for name, array in frame.tensors.items()} == {
        name: array.tolist() for name, array in outputs.items()
    }


def test_views_outlive_their_frames_and_pipeline():
    pictures = random_pictures(100)
    views = [np.asarray(frame) for frame in fl.Pipeline("Flip direction=vertical").map(pictures)]
    gc.collect()
    list(fl.Pipeline("Flip direction=horizontal").map(pictures))
    assert np.array_equal(views, np.array(pictures)[:, ::-1])


def test_a_pushed_array_is_kept_until_it_is_used_and_no_longer():
    pixels = noise(8, 8, 3)
    alive = weakref.ref(pixels)
    pipeline = fl.Pipeline("Identity")
    pipeline.push(pixels)
    del pixels
    pipeline.close()
    pipeline.wait()
    assert alive() is not None
    assert pipeline.pull() is not None
    fl.Frame.from_bytes(b"x")
    assert alive() is None


def test_a_pushed_array_is_never_written_to():
    pixels = noise(20, 20, 3)
    before = pixels.copy()
    assert not np.array_equal(through("Adjust brightness=50", pixels), before)
    assert np.array_equal(pixels, before)


def test_copies_are_made_only_on_request():
    pixels = noise(4, 4, 3)
    frame = fl.Frame.from_image(pixels)
    for copied in (np.array(frame), np.from_dlpack(frame, copy=True), np.asarray(frame, float)):
        assert copied.flags.writeable and not np.shares_memory(copied, pixels)
        assert np.array_equal(copied, pixels)


@pytest.mark.parametrize(
    "make",
    [
        lambda: fl.Frame.from_image(np.zeros((3, 20, 20), np.uint8)),
        lambda: fl.Frame.from_image(np.zeros((4, 4, 3), np.float32)),
        lambda: fl.Frame.from_image(np.zeros((0, 4, 3), np.uint8)),
        lambda: fl.Frame.from_image(np.zeros((4, 4), np.uint8), "nv12"),
        lambda: fl.Frame.from_image(np.zeros((4, 4), ">u2")),
        lambda: fl.Frame.from_image("photo.jpg"),
        lambda: fl.Frame.from_image(None),
        lambda: fl.Frame.from_tensor(np.zeros(3, bool)),
        lambda: fl.Frame.from_tensor(np.zeros(3, np.uint16)),
        lambda: fl.Frame.from_audio(np.zeros((2, 800), np.int16), 8000),
        lambda: fl.Frame.from_audio(np.zeros(800, np.int16), 0),
        lambda: fl.Frame.from_bytes(np.zeros(3, np.float32)),
    ],
)
def test_what_cannot_be_a_frame_is_refused(make):
    with pytest.raises(fl.Error) as raised:
        make()
    assert raised.value.code == "E921"


def test_nothing_reads_past_the_end_of_a_pushed_array():
    run_script("""
        import ctypes, io, mmap, numpy as np, framelane as fl
        from PIL import Image

        def against_a_guard(array):
            room = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
            whole = np.frombuffer(mmap.mmap(-1, room + mmap.PAGESIZE), np.uint8)
            guard = ctypes.c_void_p(whole.ctypes.data + room)
            assert ctypes.CDLL(None).mprotect(guard, mmap.PAGESIZE, 0) == 0
            placed = whole[room - array.nbytes : room].view(array.dtype).reshape(array.shape)
            placed[...] = array
            return placed

        random = np.random.default_rng(0)
        pictures = [
            fl.Frame.from_image(against_a_guard(random.integers(0, 255, shape).astype(dtype)), name)
            for width in (2, 6, 34, 70)
            for shape, dtype, name in [
                ((9, width + 1), "u1", ""), ((9, width + 1, 3), "u1", ""),
                ((9, width, 4), "u1", ""), ((9, width + 1, 3), "u2", ""),
                ((9, width), "u1", "nv12"), ((9, width), "u1", "i420"),
                ((8, width, 2), "u1", "yuyv"), ((8, width), "u1", "bayer_rggb"),
            ]
        ]
        for line in [
            "Resize width=5", "Resize width=150 interpolation=lanczos",
            "Resize scale=0.5", "Blur size=5",
            "Adjust contrast=1.2", "Adjust saturation=2", "Flip direction=horizontal",
            "Rotate angle=90", "Rotate angle=7", "Convert format=nv12", "Convert format=gray",
            "Convert format=bgra", "Preprocess width=8 height=8", "ImageEncode format=jpeg",
            "ImageEncode format=png", "ImageEncode format=webp", "ScanClean", "QRReader", "Batch",
        ]:
            assert list(fl.Pipeline(line, device="cpu", strict=True).map(pictures))
        tensors = [against_a_guard(np.ones((1, 3, 5, size), "f4")) for size in (1, 7, 33)]
        for tensor in tensors:
            for line in ["Quantize q_scale=3 q_zp=0", "Tessellate tile_width=2"]:
                assert list(fl.Pipeline(line, device="cpu").map([tensor]))
        files = []
        for kind in ("jpeg", "png", "bmp", "ppm", "tiff", "webp"):
            file = io.BytesIO()
            Image.fromarray(np.asarray(pictures[25])).save(file, kind)
            for end in (None, -2, -40):
                content = np.frombuffer(file.getvalue()[:end], "u1")
                files.append(fl.Frame.from_bytes(against_a_guard(content)))
        decoder = fl.Pipeline("ImageDecode", device="cpu", check=False, on_diagnostic=id)
        assert len(list(decoder.map(files))) >= 6
    """)
