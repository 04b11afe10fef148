import io
import struct

import numpy as np
import pytest
from PIL import Image

from roadmark import RoadmarkError, read_image
from roadmark.io.images import decode_frame, exif_orientation, read_frame

PICTURE = np.zeros((48, 64, 3), np.uint8)
PICTURE[:24, :32], PICTURE[24:, 32:] = (220, 30, 30), (30, 30, 220)
STORED_FOR_ORIENTATION = {
    1: None,
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    7: "TRANSVERSE",
    6: "ROTATE_90",
    8: "ROTATE_270",
}


def assert_shows_picture(pixels):
    assert pixels.shape == PICTURE.shape
    assert np.abs(pixels.astype(int) - PICTURE).mean() < 6


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
def test_exif_rotation_is_undone(tmp_path, suffix, orientation):
    image, exif = Image.fromarray(PICTURE), Image.Exif()
    exif[0x0112] = orientation
    if turn := STORED_FOR_ORIENTATION[orientation]:
        image = image.transpose(Image.Transpose[turn])
    image.save(tmp_path / f"a.{suffix}", exif=exif)
    frame = read_frame(tmp_path / f"a.{suffix}")
    assert_shows_picture(frame.pixels)
    assert frame.size == (64, 48)
    assert orientation == 1 or frame.portable_format is None
    stored = read_frame(tmp_path / f"a.{suffix}", as_stored=True)
    assert stored.size == image.size
    assert np.abs(stored.pixels.astype(int) - np.array(image)).mean() < 6
    assert stored.orientation == exif_orientation((tmp_path / f"a.{suffix}").read_bytes()) == orientation


@pytest.mark.parametrize("order", "<>")
def test_a_turned_tiff_in_tiles_is_not_scrambled(order):
    stored = np.random.default_rng(0).integers(255, size=(32, 64), dtype=np.uint8)
    tags = {256: [64], 257: [32], 258: [8], 262: [1], 274: [3], 322: [32], 323: [32], 324: [8, 1032], 325: [1024] * 2}
    entries = [struct.pack(f"{order}HHIHH", tag, 3, len(values), *[*values, 0][:2]) for tag, values in tags.items()]
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 2056)
    tiles = stored[:, :32].tobytes() + stored[:, 32:].tobytes()
    encoded = header + tiles + struct.pack(f"{order}H", len(tags)) + b"".join(entries) + bytes(4)
    assert np.array_equal(decode_frame(encoded).pixels[..., 0], stored[::-1, ::-1])


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("CMYK", "JPEG"), ("P", "PNG"), ("RGB", "BMP")])
def test_any_mode_gives_rgb_whatever_the_name(tmp_path, mode, kind):
    Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / "é a.JPG", kind)
    assert_shows_picture(read_image(tmp_path / "é a.JPG"))


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").tolist() == [[[128] * 3] * 4] * 4


def test_a_reduced_decode_keeps_the_true_size():
    file = io.BytesIO()
    Image.fromarray(PICTURE).save(file, "JPEG")
    frame = decode_frame(file.getvalue(), at_least=(20, 10))
    assert (frame.size, frame.pixels.shape) == ((64, 48), (24, 32, 3))
    assert frame.pixels[2, 2].argmax() == 0


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(("share", "cause"), [(0, "empty"), (0.002, "damaged"), (0.7, "cut off")])
def test_damaged_images_are_named(tmp_path, suffix, share, cause):
    path = tmp_path / f"bad.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(255, size=(99, 99, 3), dtype=np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(RoadmarkError, match=f"bad.{suffix}.*{cause}"):
        read_frame(path, (1, 1))


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    with pytest.raises(RoadmarkError, match="80 megapixels"):
        read_image(tmp_path / "huge.png")


@pytest.mark.parametrize("path", ["gs://bucket/a.jpg", "https://example.org/a.jpg", "s3:/bucket/a.jpg"])
def test_remote_paths_are_refused(path):
    with pytest.raises(RoadmarkError, match="copy it to a local disk or mount it"):
        read_image(path)


def test_a_jpeg_without_its_middle_is_damaged_but_one_with_stray_bytes_is_not():
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(255, size=(99, 99, 3), dtype=np.uint8)).save(file, "JPEG")
    whole = file.getvalue()
    assert decode_frame(whole[:-2] + bytes(40) + whole[-2:]).size == (99, 99)
    with pytest.raises(ValueError, match="damaged"):
        decode_frame(whole[:2000] + whole[4000:])
