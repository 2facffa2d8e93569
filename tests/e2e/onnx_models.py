"""Small ONNX models for tests, and Python's ONNX Runtime as their oracle."""

import os

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Later than every opset that the tests use, and old enough for any ONNX Runtime in use.
IR_VERSION = 10


class Net:
    """Builds a model. Values are names; an array given in place of one becomes an initialiser.

    net = Net()
    x = net.input("images", [1, 3, 32, 32])
    net.output("scores", net.op("Relu", net.conv(x, 3, 8, stride=2)))
    path = net.save(tmp_path / "net.onnx")
    """

    def __init__(self, opset=17, seed=0):
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.nodes, self.inputs, self.outputs, self.initialisers = [], [], [], []

    def input(self, name, shape, dtype=np.float32):
        """A string in `shape` is an open axis."""
        self.inputs.append(_port(name, shape, dtype))
        return name

    def output(self, name, value, shape=None, dtype=np.float32):
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(_port(name, shape, dtype))

    def constant(self, array):
        """A list of Python's numbers becomes int64 or float32."""
        if not isinstance(array, np.ndarray | np.generic):
            array = np.array(array)
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant{len(self.initialisers)}"
        self.initialisers.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def op(self, kind, *inputs, results=1, **attributes):
        """Returns the result's name, or a list of them. An input that is left out is ""."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{kind}{len(self.nodes)}_{index}" for index in range(results)]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0] if results == 1 else outputs

    def conv(self, x, channels_in, channels_out, kernel=3, stride=1, group=1, **attributes):
        """A convolution with random weights that keep values near their size."""
        shape = (channels_out, channels_in // group, kernel, kernel)
        weights = self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        bias = self.random.normal(0, 0.1, channels_out).astype(np.float32)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [kernel // 2] * 4)
        return self.op("Conv", x, weights, bias, strides=[stride] * 2, group=group, **attributes)

    def model(self, metadata=None):
        graph = helper.make_graph(self.nodes, "test", self.inputs, self.outputs, self.initialisers)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        helper.set_model_props(model, metadata or {})
        return model

    def save(self, path, metadata=None, **options):
        onnx.save(self.model(metadata), str(path), **options)
        return path


def _port(name, shape, dtype):
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, shape)


def constant_model(path, input_shape, outputs, metadata=None):
    """A model that answers every input with `outputs`, a dict of arrays: for testing decoders."""
    net = Net()
    zero = net.op("Mul", net.op("ReduceMax", net.input("images", input_shape), keepdims=0), 0.0)
    for name, array in outputs.items():
        array = np.asarray(array, np.float32)
        net.output(name, net.op("Add", array, zero), array.shape)
    return net.save(path, metadata)


def run_model(path, inputs):
    """The outputs by name, for `inputs` by name."""
    # Microsoft's builds send usage reports unless this is set before they start.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))
