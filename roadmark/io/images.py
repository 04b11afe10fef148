"""The one image loader: every command sees the same upright RGB pixels."""

import io
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, TiffTags

from roadmark.core.errors import naming
from roadmark.core.markings import Pixels, Size
from roadmark.io.files import PathLike, local_path, read_bytes

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".tif", ".tiff"})
UNREAD_IMAGE_SUFFIXES = frozenset(
    {".heic", ".heif", ".hif", ".avif", ".jxl", ".jp2", ".j2k", ".jxr", ".gif", ".psd", ".tga", ".exr", ".hdr", ".insp"}
    | {".ppm", ".pgm", ".pnm", ".pfm"}
    | {".dng", ".raw", ".gpr", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".raf", ".rw2", ".pef", ".srw"}
)
MAX_PIXELS = 80_000_000

Needed = Size | Callable[[Size], Size] | None  # the smallest size that will do, perhaps by the full size

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
# For each EXIF orientation: whether to transpose, and the steps through rows and columns after that.
_TO_UPRIGHT = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_DAMAGED = "the image is cut off or damaged"


@dataclass(frozen=True)
class Frame:
    """A decoded image. `pixels` may be a reduced copy; `size` is always that of the original."""

    pixels: Pixels
    size: Size
    portable_format: str | None = None  # "jpeg" or "png" if any decoder gives these pixels from the file
    orientation: int = 1  # as `exif_orientation` gives it, whether or not the turn was made


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def decode_frame(encoded: bytes, at_least: Needed = None, *, as_stored: bool = False) -> Frame:
    """Decodes an image. A JPEG is decoded at a half, quarter or eighth where that is still `at_least`.

    Args:
        as_stored: Leave out the turn that EXIF asks for, as TensorFlow and some labelling tools do.
    """
    header = _read_header(encoded)
    orientation = _orientation(header, encoded)
    portable = header.format in ("JPEG", "PNG") and header.mode in ("RGB", "L") and orientation == 1
    portable_format = str(header.format).lower() if portable else None
    turn = 1 if as_stored else orientation
    if header.format not in ("JPEG", "MPO"):
        if header.format == "TIFF" and orientation != 1:
            encoded = _without_turn(encoded)
        pixels = _turned(_decode_with_opencv(encoded), turn)
        return Frame(pixels, size_of(pixels), portable_format, orientation)
    size = header.size[::-1] if _TO_UPRIGHT[turn][0] else header.size
    factor = reduction(size, at_least)
    stored = _decode_jpeg(encoded, -(-header.width // factor), -(-header.height // factor))
    return Frame(_turned(stored, turn), size, portable_format, orientation)


def reduction(size: Size, at_least: Needed) -> int:
    """The largest of 8, 4, 2 and 1 by which `size` can be divided."""
    needed = (at_least(size) if callable(at_least) else at_least) or size
    return next(n for n in (8, 4, 2, 1) if n == 1 or (size[0] >= n * needed[0] and size[1] >= n * needed[1]))


def stored_size_and_turn(encoded: bytes) -> tuple[Size, int]:
    header = _read_header(encoded)
    return header.size, _orientation(header, encoded)


def exif_orientation(encoded: bytes) -> int:
    """The turn that an image asks for, from 1 (none) to 8. From 5 on, it swaps width and height."""
    return _orientation(_read_header(encoded), encoded)


def _orientation(header: Image.Image, encoded: bytes) -> int:
    # A PNG may hold its EXIF after the pixels, which Pillow would decode just to look for it.
    if "exif" in header.info or header.format == "TIFF" or (header.format == "PNG" and b"eXIf" in encoded):
        with suppress(OSError, SyntaxError, ValueError, struct.error):
            if (orientation := header.getexif().get(ExifTags.Base.Orientation)) in _TO_UPRIGHT:
                return int(orientation)
    return 1


def _without_turn(encoded: bytes) -> bytes:
    """OpenCV turns a TIFF whatever it is asked, and scrambles a tiled one in doing so."""
    order = "<" if encoded.startswith(b"II") else ">"
    is_big = b"+" in encoded[2:4]  # BigTIFF's numbers are wider
    head, count, entry = ("8xQ", "Q", "HHQH6x") if is_big else ("4xI", "H", "HHIH2x")
    upright = struct.pack(order + entry, ExifTags.Base.Orientation, TiffTags.SHORT, 1, 1)
    (directory,) = struct.unpack_from(order + head, encoded)
    first, (entries,) = directory + struct.calcsize(count), struct.unpack_from(order + count, encoded, directory)
    for start in range(first, min(len(encoded), first + entries * len(upright)), len(upright)):
        if encoded.startswith(upright[:2], start):
            return encoded[:start] + upright + encoded[start + len(upright) :]
    return encoded


def _turned(stored: Pixels, orientation: int) -> Pixels:
    transposed, row_step, column_step = _TO_UPRIGHT[orientation]
    return np.ascontiguousarray((stored.swapaxes(0, 1) if transposed else stored)[::row_step, ::column_step])


def _decode_with_opencv(encoded: bytes) -> Pixels:
    """As stored, since the formats in which OpenCV heeds EXIF depend on its version."""
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    if (pixels := cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)) is None:
        raise ValueError(_DAMAGED)
    return pixels


def _decode_jpeg(encoded: bytes, width: int, height: int) -> Pixels:
    """Unlike OpenCV, simplejpeg tells when a file has lost data in its middle."""
    try:
        return simplejpeg.decode_jpeg(encoded, min_width=width, min_height=height)
    except ValueError as error:
        # Many cameras write stray bytes or odd headers around pictures that are whole.
        if re.search("premature|bad (huffman|arithmetic)|instead of RST", str(error), re.IGNORECASE):
            raise ValueError(_DAMAGED) from error
        return _decode_with_opencv(encoded)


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


def read_frame(path: Path, at_least: Needed = None, *, as_stored: bool = False) -> Frame:
    with naming(path):
        return decode_frame(read_bytes(path), at_least, as_stored=as_stored)


def read_image(path: PathLike) -> Pixels:
    """An image file as upright RGB, uint8 of shape (height, width, 3)."""
    return read_frame(local_path(path)).pixels


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    return _encode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])


def encode_png(pixels: Pixels) -> bytes:
    return _encode(".png", pixels, [])


def _encode(suffix: str, pixels: Pixels, options: list[int]) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
