"""The files of an export. Reading them needs no TensorFlow."""

from pathlib import Path

BUNDLED_MODEL = Path(__file__).parents[1] / "bundled"

METADATA = "metadata.json"
WEIGHTS = "checkpoint/weights.safetensors"
INT8_MODEL = "model_int8.tflite"  # any further networks lie beside these, under names that begin alike
FLOAT_MODEL = "model_float32.tflite"
WHOLE_FRAME_MODEL = "detect.tflite"  # these two need no roadmark
ONNX_MODEL = "model.onnx"
SAVED_MODEL = "saved_model"
SAVED_MODEL_METADATA = f"assets.extra/{METADATA}"  # a copy, for a SavedModel that is moved on its own
