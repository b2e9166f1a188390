"""Prints the median milliseconds that MediaPipe's face mesh takes in native TFLite, on one thread.

Needs mediapipe==0.10.21 and ai-edge-litert.
"""

import statistics
import timeit
from importlib.metadata import distribution

import numpy as np
from ai_edge_litert.interpreter import Interpreter

model = distribution("mediapipe").locate_file("mediapipe/modules/face_landmark/face_landmark.tflite")
interpreter = Interpreter(str(model), num_threads=1)
interpreter.allocate_tensors()
interpreter.set_tensor(0, np.random.default_rng(0).random((1, 192, 192, 3), np.float32))
print(1000 * statistics.median(timeit.repeat(interpreter.invoke, number=1, repeat=2000)))
