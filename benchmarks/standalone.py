"""Exports the bundled model, and scores its ONNX and LiteRT files, run without roadmark, beside `detect`.

python benchmarks/standalone.py SPLIT
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import onnxruntime
from ai_edge_litert.interpreter import Interpreter
from common import finish, report, roadmark_command, run

import roadmark

FRAME_SIZE = (1920, 1080)


def write_predictions(detect, classes, images, out):
    """Frames are stretched to the size of CeyMo's originals. Returns the seconds that one takes."""
    out.mkdir()
    seconds = 0
    for path in images:
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        frame, started = cv2.resize(image, FRAME_SIZE)[None], time.perf_counter()
        found = detect(frame)
        seconds += time.perf_counter() - started
        rows = zip(*(found[f"detection_{key}"][0] for key in ("boxes", "scores", "classes")), strict=True)
        shapes = [
            {"label": classes[int(number) - 1], "shape_type": "rectangle", "points": points.tolist()}
            for box, score, number in rows
            if score >= 0.5
            for points in [(box.reshape(2, 2) * image.shape[:2])[:, ::-1]]
        ]
        (out / f"{path.stem}.json").write_text(json.dumps({"shapes": shapes}))
    return seconds / len(images)


def main(split, scratch):
    def box_f1(name):
        return 100 * roadmark.evaluate(split / "polygon_annotations", scratch / name, 0.5, boxes=True).overall.f1

    export = ["export", "--trained_checkpoint_dir", "bundled", "--output_directory"]
    report("export", roadmark_command(*export, scratch / "plain")[1], "s", at_most=15)
    report("export --onnx", roadmark_command(*export, scratch / "export", "--onnx")[1], "s", at_most=15)
    script = f"import roadmark; roadmark.export(None, 'bundled', {str(scratch / 'python')!r}, onnx=True)"
    report("export(onnx=True), from launch", run(sys.executable, "-c", script)[1], "s", at_most=15)
    roadmark.detect_files(split / "images", scratch / "detect", roadmark.Detector.load(threshold=0.5))
    report("Box F1 of detect, at IoU 0.5", own := box_f1("detect"))
    session = onnxruntime.InferenceSession(scratch / "export/model.onnx")
    names, classes = (
        [each.name for each in session.get_outputs()],
        session.get_modelmeta().custom_metadata_map["classes"],
    )
    runner = Interpreter(str(scratch / "export/detect.tflite"), num_threads=2).get_signature_runner()
    forms = {
        "ONNX Runtime": lambda frame: dict(zip(names, session.run(names, {"input_tensor": frame}), strict=True)),
        "LiteRT": lambda frame: runner(input_tensor=frame),
    }
    for name, detect in forms.items():
        seconds = write_predictions(detect, json.loads(classes), sorted((split / "images").iterdir()), scratch / name)
        report(f"Box F1 in {name}", box_f1(name), at_least=round(own - 3, 2))
        report(f"A 1080p frame in {name}", 1000 * seconds, "ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
    finish()
