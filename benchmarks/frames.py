"""Larger inputs from small ones: 1920x1080 copies that stand in for CeyMo's originals, and folders of links."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

import roadmark
from roadmark.core.progress import parallel_map
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes

SIZE = (1920, 1080)


def write_1080p_copy(split, out, kilobytes=None):
    """With `kilobytes`, sensor noise is added and the quality is chosen so that files have about that size."""
    for name in ("images", "polygon_annotations"):
        (out / name).mkdir(parents=True)
    noise = np.random.default_rng(0).normal(0, 2.5, (SIZE[1], SIZE[0], 1)).astype(np.float32)

    def copy(sample):
        frame = sample.read_image()[1]
        image = Image.fromarray(frame.pixels).resize(SIZE, Image.Resampling.BICUBIC)
        if kilobytes:
            image = Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
        versions = [encoded(image, quality) for quality in (range(90, 97) if kilobytes else [95])]
        best = min(versions, key=lambda version: abs(len(version) - 1000 * (kilobytes or 0)))
        (out / f"images/{sample.name}.jpg").write_bytes(best)
        markings = [replace(m, polygon=m.polygon / frame.size * SIZE) for m in sample.annotation.markings]
        document = labelme.document_of(replace(sample.annotation, markings=markings, size=SIZE))
        (out / f"polygon_annotations/{sample.name}.json").write_bytes(json_bytes(document))
        return len(best)

    return np.mean(list(parallel_map(copy, roadmark.load_dataset(split).samples()))) / 1000


def encoded(image, quality):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def linked_copy(folder, out, count):
    """`count` links to a folder's files, in turn."""
    out.mkdir(parents=True)
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    for number in range(count):
        path = paths[number % len(paths)]
        (out / f"{number}{path.suffix}").symlink_to(path.absolute())
    return out


def linked_drive(drive, out, count):
    """A drive of any length, made of links to the usable frames and labels of a short one."""
    frames = sorted((drive / "ok").iterdir())
    for folder, suffix in (("ok", frames[0].suffix), ("npy", ".npy"), ("labeled", ".png")):
        (out / folder).mkdir(parents=True)
        for number in range(count):
            (out / folder / f"{number}{suffix}").symlink_to(
                drive / folder / (frames[number % len(frames)].stem + suffix)
            )
    return out
