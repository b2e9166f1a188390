"""DINOv2-small alone at 448x336.

`dinov2.py MODEL` prints the median milliseconds of a pass in PyTorch, and `dinov2.py FILE.onnx` of one in onnxruntime.
`dinov2.py MODEL FOLDER` saves it there as `dinov2.onnx`, and with 8-bit products as `dinov2-int8.onnx`.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import Dinov2Model

PIXELS = torch.randn(1, 3, 336, 448)


def report(run: Callable[[], object]) -> None:
    print(1000 * statistics.median(timeit.repeat(run, number=1, repeat=25)[5:]))


def load() -> torch.nn.Module:
    model: torch.nn.Module = Dinov2Model.from_pretrained(sys.argv[1])
    return model.eval()


if sys.argv[1].endswith(".onnx"):
    session = onnxruntime.InferenceSession(sys.argv[1])
    report(lambda: session.run(None, {"pixels": PIXELS.numpy()}))
elif len(sys.argv) > 2:
    floats, integers = (Path(sys.argv[2]) / name for name in ("dinov2.onnx", "dinov2-int8.onnx"))
    torch.onnx.export(load(), (PIXELS,), floats, input_names=["pixels"], dynamo=False)
    quantize_dynamic(floats, integers, op_types_to_quantize=["MatMul"])
else:
    network = load()
    with torch.inference_mode():
        report(lambda: network(PIXELS))
