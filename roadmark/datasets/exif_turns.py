"""Labels from tools that show an image as it is stored, without the turn that its EXIF tag asks for."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import Annotation, Size
from roadmark.io.files import read_bytes, read_start
from roadmark.io.images import decode_frame, exif_orientation, stored_size_and_turn

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG"
_BYTES_BEFORE_TAG, _BYTES_BEFORE_PIXELS = 1 << 12, 1 << 19
# For the orientations that swap x and y: which of the two then runs backwards.
_REVERSED = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def upright(annotation: Annotation, image: Path) -> tuple[Annotation, bool]:
    """The annotation for the upright image, and whether its stated size leaves open how the image was shown."""
    orientation, (width, height) = _exif_turn(image)
    if orientation == 1:
        return annotation, False
    if orientation not in _REVERSED or width == height or annotation.size is None:
        return annotation, bool(annotation.markings)
    if annotation.size != (width, height):
        return annotation, False
    size, is_reversed = (height, width), _REVERSED[orientation]
    turned = annotation.moved(lambda points: np.where(is_reversed, size - points[:, ::-1], points[:, ::-1]))
    return replace(turned, size=size), False


def upright_size(image: Path) -> Size:
    """From its header alone."""
    try:
        size, turn = stored_size_and_turn(read_start(image, _BYTES_BEFORE_PIXELS // 8))
        if image.suffix.lower() in (".jpg", ".jpeg"):  # the others may keep their EXIF tag at the end
            return size[::-1] if turn in _REVERSED else size
    except ValueError:
        pass
    turn, size = _exif_turn(image)
    with naming(image):
        return size[::-1] if turn in _REVERSED else stored_size_and_turn(read_bytes(image))[0]


def _exif_turn(image: Path) -> tuple[int, Size]:
    """The orientation and the stored size. Every image is asked, so as little as possible is read."""
    with suppress(OSError, ValueError, RoadmarkError):  # whatever needs the pixels names a bad image
        if not image.is_file():
            return 1, (0, 0)
        with image.open("rb") as file:
            head = file.read(_BYTES_BEFORE_TAG)
            if head.startswith((_JPEG, _PNG)) and b"exif" not in head.lower():
                return 1, (0, 0)
            if head.startswith(_JPEG):
                head += file.read(_BYTES_BEFORE_PIXELS)
                return exif_orientation(head), Image.open(io.BytesIO(head)).size
        if (orientation := exif_orientation(encoded := read_bytes(image))) != 1:
            return orientation, decode_frame(encoded, as_stored=True).size
    return 1, (0, 0)
