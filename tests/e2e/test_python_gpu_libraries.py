"""Frames to and from PyTorch and CuPy: no copies, and stream order. They skip where absent."""

import framelane as fl
import numpy as np
import pytest
from framelane import modules as m
from image_files import picture
from python_runs import random_pictures, through

SHAPE = (480, 640, 3)
FLIP = "Flip direction=vertical"
# About 30 ms of a GPU's clock: far longer than the engine takes for a frame.
DELAY_CYCLES = 50_000_000


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def gpu(no_gpu_reason):
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)


@pytest.fixture(params=["default", "side"])
def stream(request, gpu, torch):
    """Each kind of current stream."""
    chosen = torch.cuda.Stream() if request.param == "side" else torch.cuda.default_stream()
    with torch.cuda.stream(chosen):
        yield chosen


def raw_copies(pipeline):
    totals = pipeline.statistics().totals
    return totals["raw_uploads"] + totals["raw_downloads"]


@pytest.mark.parametrize("dtype", ["uint8", "float16", "bfloat16", "float32"])
def test_torch_tensors_pass_with_no_copy(torch, device, dtype):
    tensor = torch.arange(24, device=device).reshape(1, 2, 3, 4).to(getattr(torch, dtype))
    frame = through("Identity", fl.Frame.from_tensor(tensor))
    assert (frame.device, frame.dtype) == (device, dtype)
    back = torch.from_dlpack(frame)
    assert back.data_ptr() == tensor.data_ptr()
    assert torch.equal(back, tensor)


def test_torch_crops_and_pictures_with_padded_rows(torch, device):
    whole = torch.from_numpy(random_pictures(1, shape=(50, 70, 3))[0]).to(device)
    crop = whole[3:40, 5:58]
    assert torch.from_dlpack(fl.Frame.from_image(crop)).data_ptr() == crop.data_ptr()
    assert torch.equal(torch.from_dlpack(through(FLIP, crop, device=device)), crop.flip(0))


def test_cuda_arrays_that_cannot_be_shared(gpu, torch):
    with pytest.raises(fl.Error, match="contiguous"):
        fl.Frame.from_image(torch.zeros(3, 8, 8, dtype=torch.uint8, device="cuda").permute(1, 2, 0))
    with pytest.raises(fl.Error, match="detach"):
        fl.Frame.from_tensor(torch.zeros(3, device="cuda", requires_grad=True))
    unaligned = torch.arange(50, device="cuda", dtype=torch.float32)[1:]
    frame = through("Quantize q_scale=2 q_zp=0", unaligned, device="cuda")
    assert np.array_equal(frame, [2 * np.arange(1, 50)])
    assert np.array_equal(np.from_dlpack(frame, device="cpu"), [2 * np.arange(1, 50)])


def test_cuda_pipeline_waits_for_the_stream_that_fills_a_tensor(torch, stream):
    def late_pictures():
        for level in range(1, 6):
            tensor = torch.zeros(SHAPE, dtype=torch.uint8, device="cuda")
            torch.cuda._sleep(DELAY_CYCLES)
            yield tensor.fill_(level)

    through(FLIP, random_pictures(1, shape=SHAPE)[0], device="cuda")  # Compiles the kernel.
    pipeline = fl.Pipeline(FLIP)
    frames = list(pipeline.map(late_pictures()))
    assert [np.unique(frame).tolist() for frame in frames] == [[n] for n in range(1, 6)]
    assert raw_copies(pipeline) == 0


def test_cuda_memory_is_not_reused_while_torch_has_work_queued_on_it(torch, stream):
    pictures = (np.full(SHAPE, level, np.uint8) for level in range(200))
    copies = []
    for frame in fl.Pipeline(FLIP, device="cuda").map(pictures):
        if frame.index % 20 == 0:
            torch.cuda._sleep(DELAY_CYCLES)
        copies.append(torch.from_dlpack(frame).clone())
    assert [copy.unique().tolist() for copy in copies] == [[level] for level in range(200)]


def test_cuda_memory_that_torch_has_dropped_comes_back(torch, stream):
    pictures = [np.zeros((1024, 1024, 4), np.uint8)] * 500
    pipeline = fl.Pipeline(FLIP, device="cuda")
    addresses = {torch.from_dlpack(frame).data_ptr() for frame in pipeline.map(pictures)}
    assert len(addresses) < 400


def test_cuda_function_step_keeps_order_on_both_sides(gpu, torch):
    side = torch.cuda.Stream()

    @fl.step(memory="cuda")
    def invert(frame):
        with torch.cuda.stream(side):
            tensor = torch.from_dlpack(frame)
            torch.cuda._sleep(DELAY_CYCLES // 5)
            return fl.Frame.from_image(255 - tensor)

    pictures = random_pictures(12, shape=SHAPE)
    chain = m.Flip(direction="vertical") | invert | m.Flip(direction="horizontal")
    pipeline = fl.Pipeline(chain, device="cuda")
    frames = list(pipeline.map(torch.from_numpy(pixels).cuda() for pixels in pictures))
    assert np.array_equal(frames, 255 - np.array(pictures)[:, ::-1, ::-1])
    assert raw_copies(pipeline) == 0


def test_cuda_function_step_gets_finished_pixels_from_a_late_producer(gpu, torch):
    def late():
        for level in range(1, 4):
            tensor = torch.zeros(SHAPE, dtype=torch.uint8, device="cuda")
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda.synchronize()
                torch.cuda._sleep(DELAY_CYCLES)
                frame = fl.Frame.from_image(tensor.fill_(level))
            yield frame

    double = fl.step(lambda frame: 2 * torch.from_dlpack(frame), memory="cuda")
    assert [np.unique(frame).tolist() for frame in fl.Pipeline(double).map(late())] == [
        [2],
        [4],
        [6],
    ]


def test_cuda_result_on_the_wrong_side_is_explained(gpu):
    with pytest.raises(fl.RunError, match="returned one in HOST"):
        through(fl.step(np.asarray, memory="cuda"), random_pictures(1)[0], device="cuda")


def test_cuda_arrays_of_cupy_keep_stream_order(gpu):
    cupy = pytest.importorskip("cupy")
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(long long cycles) {'
        "  for (long long end = clock64() + cycles; clock64() < end;) {} }",
        "spin",
    )
    results = []
    with fl.Pipeline(FLIP) as pipeline:
        for level in range(1, 5):
            with cupy.cuda.Stream(non_blocking=True) as short_lived:
                array = cupy.zeros(SHAPE, cupy.uint8)
                spin((1,), (1,), (np.int64(DELAY_CYCLES),))
                array[0] = level
                shared = cupy.from_dlpack(fl.Frame.from_image(array))
                assert shared.data.ptr == array.data.ptr
                pipeline.push(array)
                results.append(cupy.from_dlpack(pipeline.pull()).sum(axis=(1, 2)))
                short_lived.synchronize()
    assert [rows.get().tolist() for rows in results] == [
        [0] * 479 + [level * 640 * 3] for level in range(1, 5)
    ]
    assert raw_copies(pipeline) == 0


def test_torch_reads_batches_like_torchvisions(torch, tmp_path, device):
    torchvision = pytest.importorskip("torchvision")
    from torchvision.transforms import v2

    for index in range(10):
        picture(320 + 16 * index, 240).save(tmp_path / f"{index}.jpg", quality=95)
    prepare = m.Preprocess(width=64, height=64, fit="stretch", mean=0.5, stddev=0.25)
    pipeline = fl.Pipeline(m.FileReader(path=tmp_path) | prepare | m.Batch(size=4), device=device)
    transform = v2.Compose([v2.Resize((64, 64)), v2.ToDtype(torch.float32, scale=True)])
    sizes = []
    for batch in pipeline:
        tensor = torch.from_dlpack(batch)
        files = [torchvision.io.read_file(member.path) for member in batch.members]
        wanted = torch.stack([transform(torchvision.io.decode_jpeg(file)) for file in files])
        assert tensor.device.type == device
        assert (tensor.cpu() * 0.25 + 0.5 - wanted).abs().mean() < 2 / 255
        sizes.append(len(tensor))
    assert (sizes, raw_copies(pipeline)) == ([4, 4, 2], 0)
