"""Times the main job, through the command line and through Python, beside the original API.

python benchmarks/speed.py PEER CEYMO/test
"""

import statistics
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import finish, peer_seconds, report, roadmark_command, run, seconds_of
from frames import linked_copy, write_1080p_copy

import roadmark
from roadmark.core.progress import parallel_map
from roadmark.io.video.reading import Video
from roadmark.nets.tensorflow import tf

MANY = 3000


def time_detection(peer, frames, scratch):
    images, many = frames / "images", linked_copy(frames / "images", scratch / "many", MANY)
    paths, detector = sorted(images.iterdir()), roadmark.Detector.load()
    theirs, by_command, by_call, with_all = [], [], [], []
    for _ in range(3):  # in turns, so that a drifting machine slows both sides alike
        theirs.append(1 / peer_seconds(peer, "ssd_mobilenet_v1", images, 100))
        _, seconds, peak = roadmark_command("detect", many, "--out", scratch / "many found")
        by_command.append(MANY / seconds)
        with_all.append(MANY / roadmark_command("detect", many, "--all", "--out", scratch / "all found")[1])
        by_call.append(len(paths) / seconds_of(lambda: roadmark.detect_files(images, scratch / "found", detector)))
    baseline = statistics.median(theirs)
    report("The API's SSD-MobileNet, without start-up", baseline, "images/s")
    for title, rates, target in [
        (f"detect, {MANY} images, from launch", by_command, 7),
        (f"detect_files(), {len(paths)} images", by_call, 7),
        (f"detect --all, {MANY} images, from launch", with_all, 4),
    ]:
        report(title, statistics.median(rates), "images/s")
        report("  against the API", statistics.median(rates) / baseline, "times", at_least=target)
    report("detect, peak memory", peak, "MB", at_most=400)
    decoding = seconds_of(lambda: [None for _ in parallel_map(lambda path: detector.read_frame(path, None), paths)])
    report("Decoding alone", len(paths) / decoding, "images/s")
    launches = [roadmark_command("detect", paths[0], "--out", scratch / "one")[1] for _ in range(5)]
    report("detect, one image, from launch", statistics.median(launches), "s", at_most=1)
    arrays = [roadmark.read_image(path) for path in paths[:50]]
    report(
        "Detector.detect(), one 1080p array",
        1000 * statistics.median(seconds_of(lambda a=a: detector.detect(a)) for a in arrays),
        "ms",
    )


def time_video(frames, scratch):
    """H.264 at the 16 Mbit/s that dashcams write, with each image held for a few frames."""
    stills = "-framerate", 10, "-pattern_type", "glob", "-i", frames / "images/*.jpg"
    filters = "fps=30,format=yuv420p,noise=alls=8:allf=t"
    encoding = "-vf", filters, "-c:v", "libx264", "-preset", "veryfast", "-b:v", "16M"
    run("ffmpeg", *stills, "-t", 20, *encoding, clip := scratch / "clip.mp4")
    count = Video(clip).expected_frames
    report("1080p video, decoding alone", count / seconds_of(lambda: [None for _ in Video(clip).frames()]), "frames/s")
    report("  detect, from launch", count / roadmark_command("detect", clip, "--out", scratch / "clip")[1], "frames/s")
    report("  with --all", count / roadmark_command("detect", clip, "--all", "--out", scratch / "all")[1], "frames/s")


def time_scoring(frames, scratch):
    truth = linked_copy(frames / "polygon_annotations", scratch / "truth", 788)
    found = linked_copy(scratch / "found", scratch / "predictions", 788)
    launches = [roadmark_command("eval", "--gt_dir", truth, "--pred_dir", found)[1] for _ in range(5)]
    report("eval, 788 images, from launch", statistics.median(launches), "s", at_most=0.6)
    report("evaluate(), 788 images", seconds_of(lambda: roadmark.evaluate(truth, found).macro_f1), "s")


def usual_record_script(dataset, path):
    """What the API's tutorials have users write: a serial loop that decodes the image and saves full-size masks."""
    with tf.io.TFRecordWriter(str(path)) as writer:
        for sample in dataset.samples():
            encoded = sample.image_file.read_bytes()
            shape, masks = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR).shape[:2], []
            for marking in sample.annotation.markings:
                mask = cv2.fillPoly(np.zeros(shape, np.uint8), [marking.polygon.astype(np.int32)], 1)
                masks.append(cv2.imencode(".png", mask)[1].tobytes())
            example = tf.train.Example()
            example.features.feature["image/encoded"].bytes_list.value.append(encoded)
            example.features.feature["image/object/mask"].bytes_list.value.extend(masks)
            writer.write(example.SerializeToString())


def time_records(frames, scratch):
    dataset, write_records = roadmark.load_dataset(frames), roadmark.write_records
    count, cameras = len(dataset.samples()), [result.camera for result in roadmark.calibrate(dataset)]
    usual = seconds_of(lambda: usual_record_script(dataset, scratch / "usual.record"))
    ours = seconds_of(lambda: write_records(roadmark.load_dataset(frames), scratch / "records"))
    warped = seconds_of(lambda: write_records(dataset, scratch / "warped", cameras=cameras))
    report("The usual record script", 1000 * usual / count, "ms/image")
    report("write_records()", 1000 * ours / count, "ms/image", at_most=5)
    report("  against the usual script", usual / ours, "times", at_least=2)
    report("write_records(), bird's-eye", 1000 * warped / count, "ms/image")
    report(
        f"records, {count} images, from launch", roadmark_command("records", frames, "--out", scratch / "cli")[1], "s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch_folder = Path(folder)
        report("Mean size of the 1080p JPEGs", write_1080p_copy(sys.argv[2], scratch_folder / "frames", 550), "kB")
        time_detection(Path(sys.argv[1]), scratch_folder / "frames", scratch_folder)
        time_video(scratch_folder / "frames", scratch_folder)
        time_scoring(scratch_folder / "frames", scratch_folder)
        time_records(scratch_folder / "frames", scratch_folder)
    finish()
