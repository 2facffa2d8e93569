"""examples/plugin, and a plugin with a CUDA half. tests/package builds both outside the tree."""

import os

import numpy as np
import pytest
from image_files import noise, picture
from PIL import Image
from plugin_checks import check_is_described, check_is_fused, vignetted


@pytest.fixture(autouse=True)
def plugins(program, monkeypatch):
    """$FRAMELANE_TEST_PLUGINS names the folders of plugins that were built elsewhere."""
    built = program.parents[1] / "lib/example-plugins"
    if "FRAMELANE_TEST_PLUGINS" not in os.environ and not built.is_dir():
        pytest.skip("this build has no tests")
    monkeypatch.setenv(
        "FRAMELANE_PLUGIN_PATH", os.environ.get("FRAMELANE_TEST_PLUGINS", str(built))
    )


def test_it_is_described_and_fused(framelane):
    check_is_described(framelane)
    check_is_fused(framelane)


@pytest.mark.parametrize("shape", [(61, 97), (61, 97, 3), (33, 130, 4), (1, 1, 3)])
def test_vignette_follows_its_formula(folders, shape):
    pixels = noise(*shape)
    Image.fromarray(pixels).save(folders.input / "a.png")
    folders.run(between="Vignette strength=0.7 !")
    assert np.abs(folders.pixels("a") - vignetted(pixels, 0.7)).max() <= 0.51


def test_vignette_between_neighbours(folders):
    picture(640, 480).save(folders.input / "a.png")
    folders.run(between="Resize width=320 !")
    expected = vignetted(folders.pixels("a"), 0.5) + 9
    folders.run(between="Resize width=320 ! Vignette ! Adjust brightness=9 !")
    assert np.abs(folders.pixels("a") - expected.clip(0, 255)).max() <= 2


def test_a_step_with_a_cuda_half(folders, device):
    picture().save(folders.input / "a.png")
    folders.run(between=f"Fill level=77 device={device} !")
    assert (folders.pixels("a") == 77).all()
