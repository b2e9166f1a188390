"""DINOv2-small alone at 448x336.

`dinov2.py FOLDER` prints the median milliseconds of a pass in PyTorch. `dinov2.py FOLDER FILE` saves it as ONNX.
"""

import statistics
import sys
import timeit

import torch
from transformers import Dinov2Model

model = Dinov2Model.from_pretrained(sys.argv[1]).eval()
pixels = torch.randn(1, 3, 336, 448)
if len(sys.argv) > 2:
    torch.onnx.export(model, (pixels,), sys.argv[2], input_names=["pixels"], dynamo=False)
else:
    with torch.inference_mode():
        print(1000 * statistics.median(timeit.repeat(lambda: model(pixels), number=1, repeat=25)[5:]))
