"""Random outputs of each family of detector, with what they mean as worked out in NumPy."""

from dataclasses import dataclass, field

import numpy as np

WIDTH, HEIGHT = 96, 64
STRIDES = (8, 16, 32)
ANCHORS = [10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326]
COCO_SIGMAS = np.array([26, 25, 25, 35, 35, 79, 79, 72, 72, 62, 62, 107, 107, 87, 87, 89, 89]) / 1e3


@dataclass
class Heads:
    """A model's outputs, and every candidate in them, in the pixels of the input."""

    outputs: dict
    boxes: np.ndarray
    scores: np.ndarray  # A row of classes for each candidate.
    keypoints: np.ndarray = None
    metadata: dict = field(default_factory=dict)

    def __post_init__(self):
        if self.keypoints is None:
            self.keypoints = np.zeros((len(self.boxes), 0, 3))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def corners(centres, sizes):
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def cells(strides=STRIDES, anchors=1):
    """Each candidate's cell as x and y, and its stride."""
    rows = [
        (x, y, stride)
        for stride in strides
        for _ in range(anchors)
        for y in range(HEIGHT // stride)
        for x in range(WIDTH // stride)
    ]
    return np.array(rows)[:, :2], np.array(rows)[:, 2:]


def maps(name, rows, strides=STRIDES, anchors=None):
    """A map for each stride, from a row for each candidate: NCHW, or NAHWC with `anchors`."""
    result = {}
    for stride in strides:
        shape = (1, anchors or 1, HEIGHT // stride, WIDTH // stride)
        level, rows = np.split(rows, [np.prod(shape)])
        level = level.reshape(*shape, -1)
        result[f"{name}_{stride}"] = level if anchors else level[:, 0].transpose(0, 3, 1, 2)
    return result


def channels_last(heads):
    heads.outputs = {name: array.transpose(0, 2, 3, 1) for name, array in heads.outputs.items()}
    return heads


def normal(random, mean, spread, *shape):
    """In double precision, but exact in single."""
    return random.normal(mean, spread, shape).astype(np.float32).astype(float)


def class_logits(random, count, classes):
    logits = normal(random, -6, 1, count, classes)
    favourites = random.choice([0, classes // 2, classes - 1], count)
    logits[np.arange(count), favourites] = normal(random, 0, 2, count)
    return logits


def decoded_boxes(random, count):
    centres = random.uniform((0, 0), (WIDTH, HEIGHT), (count, 2))
    return np.hstack([centres, random.uniform(10, 50, (count, 2))])


def decoded_poses(random, boxes, count=17):
    places = boxes[:, None, :2] + normal(random, 0, 1, len(boxes), count, 2)
    return np.dstack([places, random.uniform(0, 1, (len(boxes), count))])


def yolov5(random, classes=80):
    count = len(cells(anchors=3)[0])
    boxes, objects = decoded_boxes(random, count), random.uniform(0, 1, (count, 1))
    scores = sigmoid(class_logits(random, count, classes))
    outputs = {"output0": np.hstack([boxes, objects, scores])[None]}
    return Heads(outputs, corners(boxes[:, :2], boxes[:, 2:]), objects * scores)


def yolov5_raw(random, classes=80, planes=True, anchors=ANCHORS):
    cell, stride = cells(anchors=3)
    raw = np.hstack([normal(random, 0, 1, len(cell), 5), class_logits(random, len(cell), classes)])
    sizes = np.repeat(np.reshape(anchors, (9, 2)), np.repeat([96, 24, 6], 3), axis=0)
    active = sigmoid(raw)
    boxes = corners((2 * active[:, :2] - 0.5 + cell) * stride, (2 * active[:, 2:4]) ** 2 * sizes)
    outputs = maps("head", raw, anchors=3)
    for name, array in outputs.items():
        if not planes:
            outputs[name] = array.transpose(0, 1, 4, 2, 3).reshape(1, -1, *array.shape[2:4])
    return Heads(outputs, boxes, active[:, 4:5] * active[:, 5:])


def yolov8(random, classes=80, keypoints=0, values=3):
    count = len(cells()[0])
    boxes, scores = decoded_boxes(random, count), sigmoid(class_logits(random, count, classes))
    poses = decoded_poses(random, boxes, keypoints)
    poses[..., values:] = 1
    rows = np.hstack([boxes, scores, poses[..., :values].reshape(count, -1)])
    return Heads({"output0": rows.T[None]}, corners(boxes[:, :2], boxes[:, 2:]), scores, poses)


def distribution_boxes(bins):
    cell, stride = cells()
    weights = np.exp(bins.reshape(-1, 4, 16))
    sides = weights @ np.arange(16) / weights.sum(axis=2)
    return np.hstack([cell + 0.5 - sides[:, :2], cell + 0.5 + sides[:, 2:]]) * stride


def random_bins(random, count):
    return normal(random, 0, 1, count, 64) - np.tile(np.arange(16), 4) / 2


def yolov8_raw(random, classes=80, keypoints=0, joined=False):
    cell, stride = cells()
    bins, logits = random_bins(random, len(cell)), class_logits(random, len(cell), classes)
    points = normal(random, 0, 1, len(cell), keypoints, 3)
    places = (2 * points[..., :2] + cell[:, None]) * stride[:, None]
    outputs = maps("box", bins) | maps("class", logits)
    if joined:
        outputs = maps("head", np.hstack([bins, logits]))
    if keypoints:
        outputs |= maps("pose", points.reshape(len(cell), -1))
    poses = np.dstack([places, sigmoid(points[..., 2])])
    return Heads(outputs, distribution_boxes(bins), sigmoid(logits), poses)


def yolov8_boxes(random):
    """Split heads whose boxes the model has decoded."""
    count = len(cells()[0])
    boxes, logits = decoded_boxes(random, count), class_logits(random, count, 80)
    outputs = maps("box", boxes) | maps("class", logits)
    return Heads(outputs, corners(boxes[:, :2], boxes[:, 2:]), sigmoid(logits))


def yolo26(random, keypoints=0):
    boxes, scores = decoded_boxes(random, 300), sigmoid(normal(random, -3, 2, 300, 1))
    classes = random.integers(0, 5, (300, 1))
    poses = decoded_poses(random, boxes, keypoints)
    boxes = corners(boxes[:, :2], boxes[:, 2:])
    rows = np.hstack([boxes, scores, classes, poses.reshape(300, -1)])
    return Heads({"output0": rows[None]}, boxes, scores * (classes == np.arange(5)), poses)


def yolo26_raw(random):
    cell, stride = cells()
    sides, logits = random.uniform(0.2, 2, (len(cell), 4)), class_logits(random, len(cell), 80)
    boxes = np.hstack([cell + 0.5 - sides[:, :2], cell + 0.5 + sides[:, 2:]]) * stride
    return Heads(maps("box", sides) | maps("class", logits), boxes, sigmoid(logits))


def exponential_boxes(raw):
    cell, stride = cells()
    return corners((raw[:, :2] + cell) * stride, np.exp(raw[:, 2:4]) * stride)


def yolox(random, classes=80, layout="rows"):
    count = len(cells()[0])
    raw, objects = normal(random, 0.7, 0.5, count, 4), normal(random, 1, 2, count, 1)
    logits = class_logits(random, count, classes)
    outputs = {
        "rows": {"output": np.hstack([raw, sigmoid(objects), sigmoid(logits)])[None]},
        "maps": maps("head", np.hstack([raw, objects, logits])),
        "split": maps("box", raw) | maps("object", objects) | maps("class", logits),
    }[layout]
    return Heads(outputs, exponential_boxes(raw), sigmoid(objects) * sigmoid(logits))


def fastestdet(random):
    cell, stride = cells([16])
    objects, raw = random.uniform(0.3, 1, (len(cell), 1)), normal(random, 0, 1, len(cell), 4)
    scores = sigmoid(class_logits(random, len(cell), 80))
    boxes = corners((cell + np.tanh(raw[:, :2])) * stride, sigmoid(raw[:, 2:]) * (WIDTH, HEIGHT))
    outputs = maps("head", np.hstack([objects, raw, scores]), [16])
    return Heads(outputs, boxes, objects**0.6 * scores**0.4)


def yunet(random):
    cell, stride = cells()
    parts = {
        "cls": random.uniform(0, 1, (len(cell), 1)),
        "obj": random.uniform(0, 1, (len(cell), 1)),
        "bbox": normal(random, 0.7, 0.5, len(cell), 4),
        "kps": normal(random, 0, 1, len(cell), 10),
    }
    outputs = {
        f"{name}_{level}": rows[stride[:, 0] == level][None]
        for name, rows in parts.items()
        for level in STRIDES
    }
    places = (parts["kps"].reshape(-1, 5, 2) + cell[:, None]) * stride[:, None]
    poses = np.dstack([places, np.ones((len(cell), 5))])
    scores = np.sqrt(parts["cls"] * parts["obj"])
    return Heads(outputs, exponential_boxes(parts["bbox"]), scores, poses)


def movenet(random):
    grid = np.array([HEIGHT // 4, WIDTH // 4])
    parts = {
        "kpt_offset": normal(random, 0, 0.3, 17, 2, *grid),
        "center": random.uniform(0, 1, grid),
        "box_offset": normal(random, 0, 0.3, 2, *grid),
        "box_size": normal(random, 7, 4, 2, *grid),
        "kpt_heatmap": random.uniform(0, 1, (17, *grid)) ** 6,
        "kpt_regress": normal(random, 0, 2, 17, 2, *grid),
    }
    places = np.indices(grid).reshape(2, -1).T
    boxes, scores, poses = [], [], []
    for y, x in places:
        if (
            parts["center"][y, x]
            < parts["center"][max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].max()
        ):
            continue
        centre, size = parts["box_offset"][:, y, x] + (y, x), parts["box_size"][:, y, x].clip(0)
        low, high = (centre - size / 2).clip(0, grid), (centre + size / 2).clip(0, grid)
        inside = ((places >= low) & (places < high)).all(axis=1)
        pose = np.zeros((17, 3))
        for k in range(17):
            distances = ((places - (y, x) - parts["kpt_regress"][k, :, y, x]) ** 2).sum(axis=1)
            heat = (
                parts["kpt_heatmap"][k].ravel() * np.exp(-distances / (0.3 * grid.min())) * inside
            )
            best = places[heat.argmax()]
            pose[k] = *(4 * (best + parts["kpt_offset"][k, :, best[0], best[1]]))[::-1], heat.max()
        counted = pose[pose[:, 2] > 0.127, 2]
        boxes.append(4 * np.hstack([low[::-1], high[::-1]]))
        scores.append([parts["center"][y, x] * counted.mean() if len(counted) else 0])
        poses.append(pose)
    outputs = {name: array.reshape(1, -1, *grid) for name, array in parts.items()}
    return Heads(outputs, np.array(boxes), np.array(scores), np.array(poses))


def detr(random, classes=91):
    boxes = decoded_boxes(random, 100)
    logits = np.hstack([class_logits(random, 100, classes), normal(random, -2, 2, 100, 1)])
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    outputs = {"logits": logits[None], "pred_boxes": boxes[None] / ((WIDTH, HEIGHT) * 2)}
    return Heads(outputs, corners(boxes[:, :2], boxes[:, 2:]), shares[:, :-1])


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def iou(a, b):
    shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return shared / (area(a) + area(b) - shared)


def oks(heads, first, second):
    a, b = heads.keypoints[first], heads.keypoints[second]
    seen = (a[:, 2] > 0.2) & (b[:, 2] > 0.2)
    scale = (area(heads.boxes[first]) + area(heads.boxes[second])) / 2
    squared = ((a[:, :2] - b[:, :2]) ** 2).sum(axis=1)
    return np.exp(-squared / (2 * scale * (2 * COCO_SIGMAS) ** 2))[seen].mean()


def detections(
    heads,
    threshold,
    overlap=None,
    *,
    by_oks=False,
    top_k=300,
    per_class=True,
    classes=None,
    picture=(WIDTH, HEIGHT),
    scale=(1, 1),
    offset=(0, 0),
):
    """What should be written, where input = picture * scale + offset."""
    scores, best = heads.scores.max(axis=1), heads.scores.argmax(axis=1)
    placed = ((heads.boxes.reshape(-1, 2, 2) - offset) / scale).clip(0, picture).reshape(-1, 4)
    passes = (scores > threshold) & (placed[:, 2:] > placed[:, :2]).all(axis=1)
    if classes is not None:
        passes &= np.isin(best, classes)

    def suppresses(winner, other):
        if overlap is None or (per_class and best[winner] != best[other]):
            return False
        if by_oks:
            return oks(heads, winner, other) > overlap
        return iou(heads.boxes[winner], heads.boxes[other]) > overlap

    kept = []
    for index in np.argsort(-scores, kind="stable"):
        if passes[index] and not any(suppresses(winner, index) for winner in kept):
            kept.append(index)
    poses = (heads.keypoints - (*offset, 0)) / (*scale, 1)
    return [
        {"box": placed[i], "score": scores[i], "class": best[i], "keypoints": poses[i]}
        for i in kept[:top_k]
    ]


def assert_same(found, wanted):
    assert wanted, "the case shows nothing"
    assert [each["class"] for each in found] == [each["class"] for each in wanted]
    for own, other in zip(found, wanted, strict=True):
        assert list(own) == ["box", "score", "class", "keypoints"]
        np.testing.assert_allclose(own["score"], other["score"], atol=1e-5)
        np.testing.assert_allclose(own["box"], other["box"], atol=2e-3)
        keypoints = np.reshape(own["keypoints"], (-1, 3))
        np.testing.assert_allclose(keypoints, other["keypoints"], atol=2e-3)
