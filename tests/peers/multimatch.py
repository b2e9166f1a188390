"""Prints the milliseconds that multimatch-gaze takes to compare two files of scanpaths, record by record."""

import json
import sys
import time
from pathlib import Path

import multimatch_gaze
import numpy as np

COLUMNS = [("start_x", "f8"), ("start_y", "f8"), ("duration", "f8")]


def scanpaths(file: str) -> list[np.ndarray]:
    records = json.loads(Path(file).read_text())
    return [np.array(list(zip(record["X"], record["Y"], record["T"])), COLUMNS) for record in records]


pairs = list(zip(scanpaths(sys.argv[1]), scanpaths(sys.argv[2])))
started = time.perf_counter()
for a, b in pairs:
    multimatch_gaze.docomparison(a, b, screensize=[800, 600])
print(1000 * (time.perf_counter() - started))
