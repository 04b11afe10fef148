"""The one image loader: every command sees the same upright RGB pixels."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from roadmark.core.errors import naming
from roadmark.core.files import PathLike, local_path, read_bytes
from roadmark.core.markings import Pixels, Size

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff"})
MAX_PIXELS = 80_000_000

Needed = Size | Callable[[Size], Size] | None  # the smallest size that will do, perhaps by the full size

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
_JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
}


@dataclass(frozen=True)
class Frame:
    """A decoded image. `pixels` may be a reduced copy; `size` is always that of the upright original."""

    pixels: Pixels
    size: Size
    portable_format: str | None = None  # "jpeg" or "png" if any decoder gives these pixels from the file


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def decode_frame(encoded: bytes, at_least: Needed = None) -> Frame:
    """Decodes an image. A JPEG is decoded at a half, quarter or eighth where that is still `at_least`."""
    header = _read_header(encoded)
    is_jpeg = header.format in ("JPEG", "MPO")
    try:
        orientation = header.getexif().get(ExifTags.Base.Orientation, 1) if "exif" in header.info else 1
    except (OSError, SyntaxError):
        orientation = 1
    width, height = header.size[::-1] if orientation in (5, 6, 7, 8) else header.size
    flags = cv2.IMREAD_COLOR_RGB
    if is_jpeg and at_least:
        needed = at_least((width, height)) if callable(at_least) else at_least
        spare = min(width / needed[0], height / needed[1])
        flags |= next((flag for factor, flag in _JPEG_REDUCTIONS.items() if factor <= spare), 0)
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if pixels is None:
        raise ValueError("the image is cut off or damaged")
    portable = header.format in ("JPEG", "PNG") and header.mode in ("RGB", "L") and orientation == 1
    return Frame(
        pixels,
        (width, height) if is_jpeg else size_of(pixels),
        str(header.format).lower() if portable else None,
    )


def _read_header(encoded: bytes) -> Image.Image:
    if not encoded:
        raise ValueError("the file is empty")
    too_large = ValueError(f"the image has more than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        header = Image.open(io.BytesIO(encoded), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except OSError as error:
        raise ValueError(f"damaged, or not an image in one of the formats {', '.join(_FORMATS)}") from error
    if header.width * header.height > MAX_PIXELS:
        raise too_large
    return header


def read_frame(path: Path, at_least: Needed = None) -> Frame:
    with naming(path):
        return decode_frame(read_bytes(path), at_least)


def read_image(path: PathLike) -> Pixels:
    """An image file as upright RGB, uint8 of shape (height, width, 3)."""
    return read_frame(local_path(path)).pixels


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    return _encode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])


def encode_png(pixels: Pixels) -> bytes:
    return _encode(".png", pixels, [])


def _encode(suffix: str, pixels: Pixels, options: list[int]) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
