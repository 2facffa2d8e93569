"""A convolutional ONNX model in PyTorch: FP16, tuned by cuDNN, and replayed as a CUDA graph.

usage: infer_torch.py MODEL SIDE BATCH REPLAYS RUNS
Reads the input from input.bin, writes the outputs to peer.bin, and prints each run's seconds.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

try:
    import torch
    from torch.nn import functional
except ImportError:
    sys.exit(127)  # Shown as "not installed".

TRIED_ALGORITHMS = 4  # Of cuDNN's suggestions, for each layer.

Network = Callable[[torch.Tensor], list[torch.Tensor]]


def convolve(inputs: list[Any], attributes: dict[str, Any]) -> torch.Tensor:
    x, *parameters = inputs
    top, left, bottom, right = attributes.get("pads", [0] * 4)
    if (top, left) != (bottom, right):
        x = functional.pad(x, (left, right, top, bottom))
        top = left = 0
    return functional.conv2d(
        x,
        *parameters,
        stride=attributes.get("strides", 1),
        padding=(top, left),
        dilation=attributes.get("dilations", 1),
        groups=attributes.get("group", 1),
    )


OPERATORS: dict[str, Callable[[list[Any], dict[str, Any]], Any]] = {
    "Add": lambda inputs, _: inputs[0] + inputs[1],
    "Cast": lambda inputs, _: inputs[0],
    "Clip": lambda inputs, _: torch.clamp(*inputs),
    "Conv": convolve,
    "Identity": lambda inputs, _: inputs[0],
    "Relu": lambda inputs, _: torch.relu(inputs[0]),
    "Resize": lambda inputs, attributes: functional.interpolate(
        inputs[0],
        scale_factor=inputs[2][2:],
        mode="bilinear" if attributes.get("mode") == b"linear" else "nearest",
    ),
    "Sigmoid": lambda inputs, _: torch.sigmoid(inputs[0]),
}


def translate(graph: onnx.GraphProto, layout: torch.memory_format) -> Network:
    """Weights go to the device. Limits and scales stay numbers, which a graph can hold."""
    numbers = {name for n in graph.node if n.op_type in ("Clip", "Resize") for name in n.input[1:]}
    constants: dict[str, Any] = {"": None}
    for initialiser in graph.initializer:
        array = numpy_helper.to_array(initialiser)
        if initialiser.name in numbers:
            constants[initialiser.name] = array.tolist()
        else:
            tensor = torch.tensor(array).half().cuda()
            constants[initialiser.name] = (
                tensor.to(memory_format=layout) if array.ndim == 4 else tensor
            )

    def run(x: torch.Tensor) -> list[torch.Tensor]:
        values = constants | {graph.input[0].name: x}
        for node in graph.node:
            attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            inputs = [values[name] for name in node.input]
            values[node.output[0]] = OPERATORS[node.op_type](inputs, attributes)
        return [values[output.name] for output in graph.output]

    return run


def time_replays(network: Network, x: torch.Tensor, replays: int, runs: int) -> list[float]:
    for _ in range(2):
        network(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = network(x)
    seconds = []
    for _ in range(runs + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(replays):
            graph.replay()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    torch.cat([output[-1].flatten() for output in outputs]).float().cpu().numpy().tofile("peer.bin")
    return seconds[1:]


def main() -> None:
    graph = onnx.load(sys.argv[1]).graph
    side, batch, replays, runs = map(int, sys.argv[2:])
    if unknown := {node.op_type for node in graph.node} - OPERATORS.keys():
        sys.exit(f"this peer does not translate {', '.join(sorted(unknown))}")
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.benchmark_limit = TRIED_ALGORITHMS
    frame = torch.from_numpy(np.fromfile("input.bin", np.float32)).reshape(1, 3, side, side)
    frames = frame.repeat(batch, 1, 1, 1).half().cuda()
    with torch.no_grad():
        timings = [
            time_replays(translate(graph, layout), frames.to(memory_format=layout), replays, runs)
            for layout in (torch.contiguous_format, torch.channels_last)
        ]
    print(*min(timings, key=sum), sep="\n")


if __name__ == "__main__":
    main()
