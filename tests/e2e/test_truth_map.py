"""The gate: every key on the truth map is removed, mistyped and corrupted in turn.

The keys, classes and defaults come from the page itself, so it is the page that is put to the test.
"""

import json
import re
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
import sima_files as sima
from sima_files import CHAIN, write_json
from truth_map import PAGE, REMOVED, changed, read_map, renamed

STAGES, MODULES = read_map()
# With more threads, each of the many networks would have helpers that spin.
ON_CPU = ("--device=cpu", "--threads=1")


def newer(config, *prefixes):
    """With both `*_channels` and `*_depth`, so that there is each key to change."""
    config = {key.replace("_depth", "_channels"): value for key, value in config.items()}
    return config | {f"{prefix}_depth": 1 for prefix in prefixes}


def as_properties(config):
    return " ".join(f"{key}={','.join(map(str, np.ravel(v)))}" for key, v in config.items())


@dataclass
class Rig:
    """A stage with a value for every key, between neighbours from which all can be derived."""

    element: str
    config: dict
    before: str
    after: str  # Ends in dense floats, which do not show how the stage tiled its result.
    dump: str | None = None  # A file that can take the place of `before`.


PADDING = {"byte_align": 16, "align_c16": True, "cblock": True}
HEADS = newer(sima.HEADS, "input", "slice") | PADDING
SHAPES = {key: value for key, value in HEADS.items() if not key.startswith("dq_")}
CODING = {"q_scale": 20.0, "q_zp": -5, "output_dtype": "INT16"}
TILE = {"tile_width": 24, "tile_height": 7, "tile_channels": 3, "tile_depth": 1, "byte_align": 64}
INPUT = {"input_width": 64, "input_height": 64, "input_channels": 3, "input_depth": 1}
PICTURE = "FileReader path=picture.png"
FLOATS = f"{PICTURE} ! Preprocess width=64 height=64 layout=nhwc"
BUFFER = "SimaBuffer " + as_properties({k: v for k, v in HEADS.items() if k != "num_in_tensor"})
TILED = f"FileReader path=heads.bin ! {BUFFER}"
ROOM = {"buffers": {"input": [{"size": 1 << 16}]}}
DENSE = INPUT | {"data_type": "INT8", "dq_scale": 3.0, "dq_zp": 1}
LOOK = {
    "output_img_type": "BGR",
    "aspect_ratio": True,
    "padding_type": "TOP_LEFT",
    "scaling_type": "BICUBIC",
    "normalize": True,
    "channel_mean": [0.1, 0.2, 0.3],
    "channel_stddev": [0.5, 0.6, 0.7],
    "tessellate": True,
}
RIGS = {
    "preproc": Rig(
        "simaaiprocesscvu",
        newer(sima.PREPROC) | LOOK | CODING | TILE,
        PICTURE,
        f"Dequantize ! SimaBuffer {as_properties(INPUT)} data_type=fp32 tiled=false",
    ),
    "quanttess": Rig(
        "simaaiprocesscvu",
        {"graph_name": "quanttess"} | ROOM | INPUT | CODING | TILE,
        FLOATS,
        "Dequantize",
        "floats.bin",
    ),
    "mla": Rig(
        "simaaiprocessmla",
        newer(sima.MLA | sima.MLA["simaai__params"], "output", "slice")
        | PADDING
        | {"simaai__params": {}, "q_scale": sima.SCALES, "q_zp": sima.ZERO_POINTS},
        f"{PICTURE} ! simaaiprocesscvu config=preproc.json",
        f"{BUFFER} ! Dequantize",
    ),
    "detessdequant": Rig(
        "detessdequant",
        HEADS
        | ROOM
        | {"graph_name": "detessdequant", "fp16_out_en": [True] * 6}
        | {"output_format": ["NCHW"] * 6, "out_sz": 84 * 67 * 4},
        TILED,
        "Identity",
        "heads.bin",
    ),
    "boxdecode": Rig(
        "simaaiboxdecode output=sima",
        newer(sima.BOXDECODE, "input", "slice") | PADDING | {"detection_threshold": 0.9},
        f"{CHAIN} {as_properties({'q_scale': sima.SCALES, 'q_zp': sima.ZERO_POINTS})} ! Identity",
        "Identity",
        "heads.bin",
    ),
    "detessellate": Rig(
        "detessellate",
        SHAPES | {"buffers": {"input": [{"offset": 0, "size": 9000}], "output": {"size": 84 * 67}}},
        TILED,
        "Identity",
        "heads.bin",
    ),
    "quantize": Rig("quantize", CODING, FLOATS, "Dequantize"),
    "slicedequant": Rig(
        "slicedequant",
        DENSE | ROOM | {"num_in_tensor": 1, "output_channels": 2, "output_depth": 1},
        f"FileReader path=dense.bin ! SimaBuffer {as_properties(DENSE)} tiled=false",
        "Identity",
        "dense.bin",
    ),
}
# Where the manifest has the default of each runtime key.
RUNTIME_FIELDS = {
    "detection_threshold": "threshold",
    "nms_iou_threshold": "overlap",
    "topk": "top_k",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = sima.write_chain(tmp_path_factory.mktemp("gate"))
    random = np.random.default_rng(4)
    (folder / "heads.bin").write_bytes(random.bytes(sima.HEAD_BYTES))
    (folder / "dense.bin").write_bytes(random.bytes(64 * 64 * 3))
    random.normal(0, 3, (64, 64, 3)).astype(np.float32).tofile(folder / "floats.bin")
    return folder


@pytest.fixture(scope="module")
def call(framelane, folder):
    """Runs the program, which must neither crash, hang nor report a bug of its own."""

    def checked(verb, line, *options):
        # As separate words, since the system limits the length of each.
        result = framelane(verb, *line.split(), *options, cwd=folder, check=False, timeout=120)
        said = result.stdout + result.stderr
        assert result.returncode == 0 or result.returncode in (1, 2) and re.search(r"E\d{3}", said)
        assert not re.search(r"\bE(101|9\d\d)\b|^error: ", said, re.MULTILINE), said
        return result

    return checked


@pytest.fixture(params=STAGES)
def gate(request, call, folder):
    return Gate(request.param, call, folder)


class Gate:
    def __init__(self, stage, call, folder):
        self.rig, self.keys, self.call, self.folder = RIGS[stage], STAGES[stage], call, folder
        self.config = self.rig.config
        for key in self.of_class("debug"):
            self.config = changed(self.config, key.name, 1)

    def of_class(self, *classes):
        return [key for key in self.keys if key.key_class in classes]

    def start(self, configs, before=None, verb="run", options=ON_CPU):
        """One process, in which each config has a branch of its own."""
        line = f"{before or self.rig.before} id=before"
        for i, config in enumerate(configs):
            write_json(self.folder / f"{i}.json", config)
            line += (
                f" ; @before ! {self.rig.element} id=s{i} config={i}.json ! FileWriter path={i}.raw"
                f" ; @s{i} ! {self.rig.after} ! FileWriter path={i}.dense.raw"
            )
        return self.call(verb, line, *options)

    def output(self, index, key):
        """A derived key may change how a result is tiled, but not what it holds."""
        suffix = "dense.raw" if key.key_class == "derived" else "raw"
        return (self.folder / f"{index}.{suffix}").read_bytes()

    def as_documented(self, key):
        """The config that should give the same output as one without `key`."""
        if key.key_class == "defaultable":
            assert key.default is not None, key
            return changed(self.config, key.name, key.default)
        if key.key_class != "runtime":
            return self.config
        without = changed(self.config, key.name, REMOVED)
        stages = json.loads(self.start([without], verb="plan", options=["--manifest"]).stdout)
        values = next(s["values"] for s in stages["stages"] if s["element_name"] == "s0")
        return changed(self.config, key.name, values["decode." + RUNTIME_FIELDS[key.name]])


def test_the_page_is_not_stale(program):
    fresh = subprocess.run(
        [program.with_name("framelane-truth-map")], capture_output=True, check=True
    )
    assert fresh.stdout.decode() == PAGE.read_text(), "run `make truth-map`"


def test_a_key_that_is_not_required_gives_the_same_output_or_its_default(gate):
    configs, expected = [gate.config], []
    for key in gate.keys:
        for alias in key.aliases:
            expected.append((key, len(configs), 0, None))
            configs.append(renamed(gate.config, key.name, alias))
        if key.key_class == "required":
            continue
        reference = 0
        if (documented := gate.as_documented(key)) != gate.config:
            reference = len(configs)
            configs.append(documented)
        cases = [(changed(gate.config, key.name, REMOVED), None)]
        cases.append((renamed(gate.config, key.name, key.name + "x"), "W200"))
        if key.key_class == "debug":
            cases.append((changed(gate.config, key.name, {"a": [-1e300, "\0"]}), None))
        else:
            cases.append((changed(gate.config, key.name, None), None))
            cases += [(changed(gate.config, key.name, bad), "W586") for bad in key.bad_values()]
        for config, warning in cases:
            expected.append((key, len(configs), reference, warning))
            configs.append(config)

    result = gate.start(configs)
    assert result.returncode == 0, re.findall(".*error.*", result.stderr)
    warned = dict(re.findall(r"^(\d+)\.json:.*? warning (W200|W586)", result.stderr, re.MULTILINE))
    assert "0" not in warned
    for key, index, reference, warning in expected:
        assert warned.get(str(index)) == warning, (key.name, configs[index])
        assert gate.output(index, key) == gate.output(reference, key), (key.name, configs[index])


def test_a_required_key_gives_its_error(gate):
    for key in gate.of_class("required"):
        config = gate.config
        if key.name.endswith("_depth"):
            # It is the older spelling in which this key is needed.
            config = {k: v for k, v in config.items() if not k.endswith("_channels")}
        cases = [(changed(config, key.name, REMOVED), "E205")]
        cases.append((renamed(config, key.name, key.name + "x"), "E205"))
        cases += [(changed(config, key.name, bad), "E20[123]") for bad in key.bad_values()]
        result = gate.start([config for config, _ in cases])
        assert result.returncode == 1
        for index, (_, code) in enumerate(cases):
            error = rf"^{index}\.json.* error {code}(.|\n  fix)*{key.name}"
            assert re.search(error, result.stderr, re.MULTILINE), (key.name, index, result.stderr)


def test_with_nothing_to_derive_from_a_key_gives_the_same_output_or_its_error(gate):
    """A dump says nothing of itself."""
    before = f"FileReader path={gate.rig.dump}"
    for key in gate.of_class("derived", "defaultable") if gate.rig.dump else []:
        without = changed(gate.config, key.name, REMOVED)
        result = gate.start([without, gate.as_documented(key)], before)
        if result.returncode == 0:
            assert gate.output(0, key) == gate.output(1, key), key.name
        else:
            name = key.name.replace("model_", "input_").replace("original_", "picture_")
            assert key.key_class == "derived" and result.returncode == 1, result.stderr
            assert re.search(f"E205.* needs '{name}'", result.stderr), result.stderr


def test_a_wrong_value_within_its_limits_runs_or_gives_an_error(gate):
    before = gate.rig.dump and f"FileReader path={gate.rig.dump}"
    for key in gate.of_class("required", "defaultable", "derived", "runtime"):
        for value in key.limits or ():
            gate.start([changed(gate.config, key.name, value)], before)


HEADS_MODEL = f"{PICTURE} ! Preprocess ! Infer model=net_stage1_mla.onnx"
# What comes before each native module, and the properties that it cannot do without there.
NATIVE_RIGS = {
    "Preprocess": (PICTURE, {"width": 24, "height": 16}),
    "Quantize": (FLOATS, {"q_scale": 77}),
    "Dequantize": (f"{FLOATS} q_scale=99", {}),
    "Tessellate": (FLOATS, {}),
    "Detessellate": (f"{FLOATS} tile_width=5", {}),
    "Slice": (FLOATS, {}),
    "Infer": (FLOATS.replace("nhwc", "nchw"), {"model": "net_stage1_mla.onnx"}),
    "BoxDecode": (HEADS_MODEL, {}),
    "SimaBuffer": (TILED, {}),
}


def native_line(module, variants):
    before, needed = NATIVE_RIGS[module]
    suffix = "jsonl" if module == "BoxDecode" else "raw"
    line = f"{before} id=before"
    for i, variant in enumerate(variants):
        properties = {key: v for key, v in (needed | variant).items() if v is not REMOVED}
        line += f" ; @before ! {module} id=m{i} {as_properties(properties)}"
        line += f" ! FileWriter path=m{i}.{suffix}"
    return line


@pytest.mark.parametrize("module", MODULES)
def test_a_native_property_left_out_gives_its_default_or_its_error(call, folder, module):
    variants = [{}] + [{key.name: key.default} for key in MODULES[module] if key.default]
    assert call("run", native_line(module, variants), *ON_CPU).returncode == 0
    suffix = "jsonl" if module == "BoxDecode" else "raw"
    assert len({(folder / f"m{i}.{suffix}").read_bytes() for i in range(len(variants))}) == 1
    needed = NATIVE_RIGS[module][1]
    assert {key.name for key in MODULES[module] if key.key_class == "required"} <= set(needed)
    for name in needed:
        error = call("run", native_line(module, [{name: REMOVED}])).stderr
        assert re.search(f"E205.*'{name}'", error), error


@pytest.mark.parametrize("module", MODULES)
def test_a_bad_native_property_gives_its_error(call, module):
    typed = [key for key in MODULES[module] if key.values != "string"]
    variants = [{key.name: "many"} for key in typed]
    variants += [{key.name: key.limits[0] - 1} for key in typed if key.limits]
    issues = json.loads(call("validate", native_line(module, variants), "--json").stdout)["issues"]
    refused = {issue["location"] for issue in issues if re.match("E20[123]", issue["code"])}
    assert refused == {f"modules.m{i}.props.{name}" for i, [name] in enumerate(variants)}

    # These pass the declared checks, so it is the module that must cope, as it plans.
    variants = [
        {key.name: ","} for key in MODULES[module] if key.values[:6] in ("string", "number")
    ]
    variants += [{key.name: limit} for key in typed for limit in key.limits or ()]
    for variant in variants:
        call("validate", native_line(module, [variant]))
