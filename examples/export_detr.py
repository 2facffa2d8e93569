"""Downloads a DETR detector from Hugging Face and writes it as one ONNX file, with its labels.

Needs torch, transformers, timm and onnx. See docs/modules/detect.md.
"""

import argparse
import json

import onnx
import torch
from transformers import AutoConfig, DetrForObjectDetection


def export(name: str, path: str, width: int, height: int) -> None:
    config = AutoConfig.from_pretrained(name)
    if config.model_type != "detr":
        raise SystemExit(f"{name} is a model of type '{config.model_type}', not 'detr'")
    model = DetrForObjectDetection.from_pretrained(name, attn_implementation="eager").eval()
    # Its other outputs are hidden states, which Framelane has no use for.
    model.register_forward_hook(lambda _model, _inputs, out: (out.logits, out.pred_boxes))
    torch.onnx.export(
        model,
        (torch.zeros(1, 3, height, width),),
        path,
        input_names=["pixel_values"],
        output_names=["logits", "pred_boxes"],
        opset_version=17,
        dynamo=False,  # The newer exporter needs an onnxscript that matches PyTorch.
    )
    labels = [config.id2label[number] for number in range(config.num_labels)]
    exported = onnx.load(path)
    onnx.helper.set_model_props(exported, {"names": json.dumps(labels, ensure_ascii=False)})
    onnx.save(exported, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name on the hub, or a folder")
    parser.add_argument("output", help="the ONNX file to write")
    parser.add_argument("--width", type=int, default=800, help="of the input (default: 800)")
    parser.add_argument("--height", type=int, default=800, help="of the input (default: 800)")
    arguments = parser.parse_args()
    if min(arguments.width, arguments.height) < 32:
        parser.error("the width and the height must be at least 32")
    export(arguments.model, arguments.output, arguments.width, arguments.height)
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
