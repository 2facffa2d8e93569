"""Five trained detectors find what their reference decoders found in two photos."""

import json

import numpy as np
import pytest

# How far a corner, a confident keypoint and a score may be from the reference's. Pillow resized its
# pictures, and Pillow's box filter for FastestDet is coarser than an area filter. The int8 network
# magnifies the least difference, such as another processor's rounding.
TOLERANCES = {
    "fastestdet": (7, 0, 0.03),
    "movenet_multipose_heads": (3, 4, 0.03),
    "yolo11n_pose_int8_qdq": (8, 15, 0.15),
    "yolox_nano": (3, 0, 0.03),
    "yunet_n_640_640": (1, 1, 0.03),
}


@pytest.mark.parametrize("model", TOLERANCES)
def test_the_people_and_faces_in_the_photos(framelane, shared, device, model):
    models = shared / "data/models"
    expected = json.loads((models / "photos/expected.json").read_text())
    line = (
        f"FileReader path={models}/photos/*.jpg ! Detect model={models}/{model}.onnx classes=0"
        " ! FileWriter path=- format=jsonl"
    )
    frames = [json.loads(x) for x in framelane("run", line, "--device", device).stdout.splitlines()]
    corner, point, score = TOLERANCES[model]
    for frame, (photo, results) in zip(frames, expected.items(), strict=True):
        assert frame["source"].endswith(photo)
        assert len(frame["detections"]) == len(results[model])
        for wanted in results[model]:
            distances = [
                np.abs(np.subtract(d["box"], wanted["box"])).max() for d in frame["detections"]
            ]
            found = frame["detections"][np.argmin(distances)]
            assert min(distances) <= corner
            assert found["score"] == pytest.approx(wanted["score"], abs=score)
            if "keypoints" not in wanted:
                assert found["keypoints"] == []
                continue
            points = np.reshape(wanted["keypoints"], (len(found["keypoints"]), -1))
            errors = np.abs(np.array(found["keypoints"])[:, :2] - points[:, :2]).max(axis=1)
            assert errors[(points[:, 2:] > 0.5).all(axis=1)].max() <= point
