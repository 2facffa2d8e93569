"""What must hold for examples/plugin, however it was built."""

import json

import numpy as np

CHAIN = "Resize width=960 ! Vignette strength=0.7 ! Blur size=5"


def vignetted(pixels, strength):
    """Unrounded. Alpha is kept."""
    height, width = pixels.shape[:2]
    y, x = np.mgrid[:height, :width] + 0.5
    gain = 1 - strength * ((2 * x / width - 1) ** 2 + (2 * y / height - 1) ** 2) / 2
    if pixels.ndim == 2:
        return pixels * gain
    return np.dstack([pixels[..., :3] * gain[..., None], pixels[..., 3:]])


def check_is_described(framelane):
    module = json.loads(framelane("describe", "Vignette", "--json").stdout)
    assert module["devices"] == ["cpu", "cuda"]
    assert [(spec["name"], spec["live"]) for spec in module["properties"]] == [("strength", True)]


def check_is_fused(framelane):
    line = f"TestSignalGenerator width=1920 height=1080 ! {CHAIN} ! StatSink"
    steps = json.loads(framelane("plan", "--target", "cuda", "--json", line).stdout)["steps"]
    (fused,) = [step for step in steps if step["fused"]]
    assert fused["device"] == "cuda"
    wanted = ["resize", "vignette", "blur"]
    assert [name for name in fused["fused"] if name in wanted] == wanted
