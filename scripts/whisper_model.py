#!/usr/bin/env python3
"""Converts a Whisper model from Hugging Face's layout to the ggml file that whisper.cpp reads.

    scripts/whisper_model.py openai/whisper-tiny ggml-tiny.bin

It needs NumPy, and huggingface_hub to fetch a model by name.
"""

import argparse
import json
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

FILES = ("config.json", "vocab.json", "model.safetensors")
MAGIC = 0x67676D6C
FILE_F16, FILE_Q8 = 1, 2007  # The thousands are the version of the quantisation.
TENSOR_F32, TENSOR_F16, TENSOR_Q8 = 0, 1, 8
SIZES = (
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
)
SAMPLE_RATE = 16000
SPECTRUM_BINS = 201
# Applied in this order, they give the names of OpenAI's checkpoints, which whisper.cpp keeps.
RENAMES = (
    (r"^model\.", ""),
    (r"^encoder\.layer_norm", "encoder.ln_post"),
    (r"^decoder\.layer_norm", "decoder.ln"),
    (r"embed_positions\.weight", "positional_embedding"),
    (r"embed_tokens", "token_embedding"),
    (r"\.layers\.", ".blocks."),
    (r"self_attn", "attn"),
    (r"encoder_attn", "cross_attn"),
    (r"final_layer_norm", "mlp_ln"),
    (r"_layer_norm", "_ln"),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"out_proj", "out"),
    (r"fc1", "mlp.0"),
    (r"fc2", "mlp.2"),
)


def fetch(name: str, cache: Path | None = None) -> Path:
    """Downloads the model's files, and returns their folder."""
    from huggingface_hub import hf_hub_download

    return [Path(hf_hub_download(name, file, cache_dir=cache)) for file in FILES][0].parent


def mel_filters(count: int) -> NDArray[Any]:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, count + 2)[:, None]
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = np.linspace(0, SAMPLE_RATE / 2, SPECTRUM_BINS)
    slopes = np.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak))
    return np.asarray(np.maximum(slopes, 0) * 2 / (high - low), dtype="<f4")


def tokens(vocabulary: dict[str, int]) -> list[bytes]:
    """The ordinary tokens, whose unprintable bytes vocab.json spells with letters from U+0100."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable}
    byte_of |= {chr(256 + place): byte for place, byte in enumerate(others)}
    spellings = sorted(vocabulary.keys() - {"<|endoftext|>"}, key=vocabulary.__getitem__)
    return [bytes(byte_of[letter] for letter in spelling) for spelling in spellings]


def read_safetensors(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__":
            continue
        first, end = entry["data_offsets"]
        raw = data[start + first : start + end]
        if entry["dtype"] == "BF16":
            values = (raw.view("<u2").astype("<u4") << 16).view("<f4")
        else:
            values = raw.view({"F32": "<f4", "F16": "<f2"}[entry["dtype"]])
        yield name, values.reshape(entry["shape"])


def write_integers(out: BinaryIO, *values: int) -> None:
    out.write(struct.pack(f"<{len(values)}i", *values))


def quantised(values: NDArray[Any]) -> NDArray[Any]:
    """ggml's Q8_0: each run of 32 values is a 16-bit scale and 32 signed bytes."""
    runs = values.astype(np.float32).reshape(-1, 32)
    scales = np.abs(runs).max(axis=1, keepdims=True) / 127
    blocks = np.empty(len(runs), dtype=[("scale", "<f2", (1,)), ("steps", "i1", (32,))])
    blocks["scale"] = scales
    blocks["steps"] = np.round(runs / np.where(scales > 0, scales, 1))
    return blocks


def write_tensor(out: BinaryIO, name: str, values: NDArray[Any], int8: bool) -> None:
    for pattern, replacement in RENAMES:
        name = re.sub(pattern, replacement, name)
    if values.ndim == 1 or not name.endswith(".weight"):
        kind, stored = TENSOR_F32, values.astype("<f4")
    elif int8 and values.ndim == 2:
        kind, stored = TENSOR_Q8, quantised(values)
    else:
        kind, stored = TENSOR_F16, values.astype("<f2")
    shape = (*values.shape, 1) if re.search(r"conv\d\.bias", name) else values.shape
    write_integers(out, len(shape), len(name), kind, *reversed(shape))
    out.write(name.encode() + stored.tobytes())


def convert(folder: Path, output: Path, int8: bool = False) -> None:
    """`output` appears whole or not at all."""
    config, vocabulary = (json.loads((folder / file).read_bytes()) for file in FILES[:2])
    if config.get("model_type") != "whisper":
        raise ValueError(f"it is a {config.get('model_type')} model; expected whisper")
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.part")
    try:
        with partial.open("wb") as out:
            write_integers(out, MAGIC, *(config[size] for size in SIZES))
            write_integers(out, FILE_Q8 if int8 else FILE_F16)
            write_integers(out, config["num_mel_bins"], SPECTRUM_BINS)
            out.write(mel_filters(config["num_mel_bins"]).tobytes())
            words = tokens(vocabulary)
            write_integers(out, len(words))
            for word in words:
                write_integers(out, len(word))
                out.write(word)
            for name, values in read_safetensors(folder / FILES[2]):
                if name != "proj_out.weight":  # A copy of the token embedding.
                    write_tensor(out, name, values, int8)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "model", help=f"a name on Hugging Face, or a folder with {', '.join(FILES)}"
    )
    parser.add_argument("output", type=Path, help="the file to write")
    parser.add_argument(
        "--int8", action="store_true", help="weights of 8 bits, not 16: faster on a CPU"
    )
    arguments = parser.parse_args()
    try:
        folder = Path(arguments.model) if Path(arguments.model).is_dir() else fetch(arguments.model)
        convert(folder, arguments.output, arguments.int8)
    except ImportError:
        sys.exit(f"'{arguments.model}' is no folder. To fetch it: pip install huggingface_hub")
    except KeyError as error:
        sys.exit(f"cannot convert '{arguments.model}': {error} is missing or not supported")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot convert '{arguments.model}': {error}")


if __name__ == "__main__":
    main()
