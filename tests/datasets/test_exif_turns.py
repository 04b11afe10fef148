import numpy as np
import pytest
from helpers import (
    rectangle,
    shape,
    write_json,
)
from PIL import Image

from roadmark import load_dataset
from roadmark.core.masks import fill


def labelled(folder, orientation, stated, suffix=".jpg"):
    """An image with a white box, which is labelled where it is stored."""
    pixels, exif = np.zeros((48, 64, 3), np.uint8), Image.Exif()
    pixels[8:16, 8:32], exif[0x0112] = 255, orientation
    Image.fromarray(pixels).save(folder / f"a{suffix}", exif=exif)
    write_json(
        folder / "a.json", {"shapes": [shape("SA", 8, 8, 32, 16)], "imageWidth": stated[0], "imageHeight": stated[1]}
    )
    return load_dataset(folder)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_are_turned_where_the_stated_size_shows_that_the_tag_was_ignored(tmp_path, orientation, suffix):
    dataset = labelled(tmp_path, orientation, (64, 48), suffix)
    (sample,) = dataset.samples()
    frame = sample.read_image()[1]
    window, inside = fill([sample.annotation.markings[0].polygon], frame.size)
    assert (frame.size, inside.sum(), dataset.doubtful_turns) == ((48, 64), 192, [])
    assert frame.pixels[window][inside].min() > 200


@pytest.mark.parametrize(
    ("orientation", "stated", "is_doubtful"),
    [(1, (64, 48), False), (6, (48, 64), False), (3, (64, 48), True), (2, (64, 48), True), (6, (0, 0), True)],
)
def test_otherwise_they_stay_and_a_doubt_is_named(tmp_path, caplog, orientation, stated, is_doubtful):
    dataset = labelled(tmp_path, orientation, stated)
    assert dataset.samples()[0].annotation.markings[0].polygon.tolist() == rectangle(8, 8, 32, 16).tolist()
    assert dataset.doubtful_turns == [tmp_path / "a.jpg"] * is_doubtful
    assert ("EXIF" in caplog.text) == is_doubtful
