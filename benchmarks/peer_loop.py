"""The baseline for detection: the original API's SavedModel in a plain loop, from JPEG to raw detections.

python benchmarks/peer_loop.py SAVED_MODEL IMAGES COUNT      prints the median seconds an image
"""

import statistics
import sys
import time
from pathlib import Path

import cv2
import tensorflow as tf

if __name__ == "__main__":
    model = tf.saved_model.load(sys.argv[1])
    serve, seconds = model.signatures["serving_default"], []
    for path in sorted(Path(sys.argv[2]).iterdir())[: int(sys.argv[3])]:
        started = time.perf_counter()
        image = cv2.cvtColor(cv2.resize(cv2.imread(str(path)), (500, 500)), cv2.COLOR_BGR2RGB)
        detections = {name: values.numpy() for name, values in serve(tf.constant(image[None])).items()}
        seconds.append(time.perf_counter() - started)
    print(statistics.median(seconds[1:]))
