"""The module Batch, against numpy.stack."""

from itertools import groupby

import framelane as fl
import numpy as np
import pytest
from framelane import modules as m
from python_runs import random_pictures, through, write_pictures


@pytest.mark.parametrize("seed", range(6))
def test_batches_are_runs_of_one_shape(device, seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 9))
    shapes = [(5, 7, 3), (9, 33, 3)]
    pictures = [
        pixels
        for run in range(5)
        for pixels in random_pictures(random.integers(1, 90), run, shapes[random.integers(2)])
    ]
    wanted = []
    for _, run in groupby(pictures, np.shape):
        run = list(run)
        wanted += [np.stack(run[start : start + size]) for start in range(0, len(run), size)]
    batches = list(fl.Pipeline(m.Batch(size=size), device=device).map(pictures))
    assert [np.asarray(batch).tolist() for batch in batches] == [one.tolist() for one in wanted]
    members = [member.index for batch in batches for member in batch.members]
    assert members == list(range(len(pictures)))


@pytest.mark.parametrize(("shape", "wanted"), [((1, 3, 2), (4, 3, 2)), ((3, 2), (4, 3, 2))])
def test_tensors_are_joined_along_their_first_axis(device, shape, wanted):
    tensors = [np.full(shape, index, np.float32) for index in range(4)]
    (batch,) = fl.Pipeline("Batch", device=device).map(map(fl.Frame.from_tensor, tensors))
    assert np.array_equal(batch, np.reshape(tensors, wanted))


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_a_networks_inputs_are_stacked_and_can_be_written(tmp_path, device, layout):
    pictures = random_pictures(3)
    line = f"Preprocess width=8 height=6 layout={layout}"
    wanted = np.concatenate(list(fl.Pipeline(line, device=device).map(pictures)))
    line += f' ! Batch id=b ! FileWriter path="{tmp_path}/{{index}}.raw"; @b ! Identity'
    (batch,) = fl.Pipeline(line, device=device).map(pictures)
    assert np.array_equal(batch, wanted)
    assert (tmp_path / "2.raw").read_bytes() == wanted.tobytes()


def test_pictures_of_any_format_share_a_batch(device):
    grey, rgba = np.full((4, 6), 9, np.uint8), np.full((4, 6, 4), (1, 2, 3, 255), np.uint8)
    (batch,) = fl.Pipeline("Batch format=bgr", device=device).map([grey, rgba])
    assert np.asarray(batch)[:, 0, 0].tolist() == [[9, 9, 9], [3, 2, 1]]


def test_a_failed_file_is_left_out(tmp_path, device):
    pictures = write_pictures(tmp_path)
    (tmp_path / "001.png").write_bytes(b"\x89PNG\r\n\x1a\n cut short")
    chain = m.FileReader(path=tmp_path) | m.Batch(size=4)
    (batch,) = fl.Pipeline(chain, device=device, check=False)
    assert [member.name for member in batch.members] == ["000", "002", "003", "004"]
    assert np.array_equal(batch, np.delete(pictures, 1, axis=0))


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("Preprocess width=8 height=8 tile_width=3 ! Batch", "E508"),
        ("Resize width=200 height=200 ! Batch size=60000", "E500"),
    ],
)
def test_what_cannot_be_stacked_is_refused(line, code):
    with pytest.raises(fl.RunError, match=code):
        through(line, random_pictures(1)[0])
