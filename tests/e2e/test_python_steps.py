"""Python functions as steps."""

import gc
import threading
import time
import weakref

import framelane as fl
import numpy as np
import pytest
from detector_heads import HEIGHT, WIDTH, yolov8
from framelane import modules as m
from onnx_models import constant_model
from python_runs import SIGNAL, random_pictures, through, write_pictures


def invert(frame):
    return 255 - np.asarray(frame)


def test_a_function_stands_between_modules(tmp_path, device):
    pictures = write_pictures(tmp_path)
    flip = m.Flip(direction="vertical")
    chain = m.FileReader(path=tmp_path) | flip | invert | m.Flip(direction="horizontal")
    frames = list(fl.Pipeline(chain, device=device))
    assert [frame.name for frame in frames] == [f"{index:03}" for index in range(5)]
    assert np.array_equal(frames, 255 - np.array(pictures)[:, ::-1, ::-1])


def test_a_line_names_its_functions():
    pixels = random_pictures(1)[0]
    steps = {"Invert": invert, "Red": lambda frame: np.asarray(frame)[..., 0]}
    frame = through("Invert ! Red ! Convert format=rgb", pixels, steps=steps)
    assert np.array_equal(frame, np.dstack([255 - pixels[..., 0]] * 3))
    with pytest.raises(fl.Error, match="Blur"):
        fl.Pipeline("Blur", steps={"Blur": invert})


def test_none_drops_a_frame_and_a_frame_passes_as_it_is():
    pictures = random_pictures(9)
    frames = list(fl.Pipeline(lambda frame: None if frame.index % 3 else frame).map(pictures))
    assert [np.asarray(frame).ctypes.data for frame in frames] == [
        pixels.ctypes.data for pixels in pictures[::3]
    ]


def test_run_calls_a_function_at_the_end_for_every_frame():
    seen = []
    fl.Pipeline(f"{SIGNAL} ! Note", steps={"Note": seen.append}, frames=300).run()
    assert [frame.index for frame in seen] == list(range(300))


def test_a_result_is_in_the_channel_order_that_the_function_took():
    pixels = random_pictures(1)[0]
    seen = []

    @fl.step(format="bgr")
    def top(frame):
        seen.append(np.asarray(frame))
        return seen[0][:5].copy()

    assert np.array_equal(through(top | m.Convert(format="rgb"), pixels), pixels[:5])
    assert np.array_equal(seen[0], pixels[..., ::-1])


def test_calls_overlap_on_request_and_keep_their_order():
    meeting = threading.Barrier(3, timeout=60)

    def meet(frame):
        if frame.index < 3:
            meeting.wait()
        return frame

    frames = fl.Pipeline(fl.step(meet, threads=3)).map(random_pictures(50))
    assert [frame.index for frame in frames] == list(range(50))


@pytest.mark.parametrize("threads", [1, 3])
def test_thread_local_values_last_as_long_as_the_run(threads):
    class Model:
        pass

    local = threading.local()
    made = []

    def use(frame):
        if not hasattr(local, "model"):
            local.model = Model()
            made.append(weakref.ref(local.model))

    fl.Pipeline(f"{SIGNAL} ! Use", steps={"Use": fl.step(use, threads=threads)}, frames=50).run()
    assert 1 <= len(made) <= threads
    assert [model for model in made if model()] == []


def test_a_function_can_be_the_network(tmp_path, device):
    heads = yolov8(np.random.default_rng(1))
    constant_model(tmp_path / "net.onnx", (1, 3, HEIGHT, WIDTH), heads.outputs)
    scores = heads.outputs["output0"].astype(np.float32)
    pixels = random_pictures(1)[0]
    wanted = through(m.Detect(model=tmp_path / "net.onnx"), pixels, device=device).records
    network = fl.step(lambda _: scores, shape=scores.shape)
    chain = m.Preprocess(width=WIDTH, height=HEIGHT) | network | m.BoxDecode()
    assert len(wanted) > 0
    assert np.array_equal(through(chain, pixels, device=device).records, wanted)


@pytest.mark.parametrize("position", [1, 2])
def test_a_tensor_of_another_shape_than_was_planned_fails_its_frame(tmp_path, position):
    heads = yolov8(np.random.default_rng(1))
    constant_model(tmp_path / "net.onnx", (1, 3, HEIGHT, WIDTH), heads.outputs)
    parts = ["Preprocess", f'Infer model="{tmp_path}/net.onnx"', "BoxDecode"]
    parts.insert(position, "Shrink")
    steps = {"Shrink": lambda frame: np.asarray(frame)[:, :2]}
    with pytest.raises(fl.RunError, match="E5"):
        through(" ! ".join(parts), random_pictures(1)[0], steps=steps)


def test_an_exception_fails_its_frame_and_is_the_cause():
    def fussy(frame):
        return frame if frame.index != 2 else 1 / 0

    indices = []
    with pytest.raises(fl.RunError, match="fussy raised ZeroDivisionError") as raised:
        indices.extend(frame.index for frame in fl.Pipeline(fussy).map(random_pictures(4)))
    assert indices == [0, 1, 3]
    assert (raised.value.code, raised.value.diagnostic.path) == ("E920", "frame 2")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda frame: np.asarray(frame) / 2, "float64 .* is no picture"),
        (fl.step(lambda frame: np.zeros(3), shape=[3]), "expected float32"),
        (lambda frame: True, "returned a bool"),
        (lambda frame: "text", "str is no array"),
        (lambda frame: fl.Frame.from_tensor(np.zeros(2)), 'gives="tensor"'),
        (lambda frame: exit("a\0b"), "SystemExit"),
    ],
)
def test_a_wrong_result_is_explained(function, words):
    with pytest.raises(fl.RunError, match=words):
        through(function, random_pictures(1)[0])


def test_a_function_can_steer_its_pipeline_and_is_let_go_at_the_end():
    def make():
        def watch(frame):
            if frame.index == 5:
                pipeline.stop()

        pipeline = fl.Pipeline(f"{SIGNAL} ! Watch", steps={"Watch": watch})
        assert pipeline.run().stopped
        return weakref.ref(pipeline)

    pipeline = make()
    gc.collect()
    assert pipeline() is None


@pytest.mark.parametrize("runs", [False, True])
def test_an_object_whose_method_is_a_failing_step_is_let_go(runs):
    class Owner:
        def __init__(self):
            steps = {"Fail": self.fail}
            self.pipeline = fl.Pipeline(f"{SIGNAL} ! Fail", steps=steps, on_diagnostic=id, frames=1)

        def fail(self, frame):
            raise ValueError

    owner = Owner()
    if runs:
        assert owner.pipeline.run(check=False).frames_failed == 1
    alive = weakref.ref(owner)
    del owner
    for _ in range(1000):  # The run's thread may take a moment to go.
        gc.collect()
        if alive() is None:
            break
        time.sleep(0.01)
    assert alive() is None


def test_a_function_can_run_another_pipeline():
    pixels = random_pictures(1)[0]
    flipped = through(lambda frame: through("Flip direction=vertical", frame), pixels)
    assert np.array_equal(flipped, pixels[::-1])


def test_a_function_for_the_gpu_runs_where_there_is_none():
    pixels = random_pictures(1)[0]
    frame = through(fl.step(invert, memory="cuda"), pixels, device="cpu")
    assert np.array_equal(frame, 255 - pixels)
