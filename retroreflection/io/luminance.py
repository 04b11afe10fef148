"""Reads and writes luminance frames. A frame is a float32 array of linear luminance, in any unit."""

import io
import re
from pathlib import Path
from tokenize import TokenError
from typing import Any

import cv2
import imagesize
import numpy as np
from numpy.typing import NDArray

from roadmark.core.errors import naming
from roadmark.io.files import PathLike, local_path, read_bytes
from roadmark.io.images import IMAGE_SUFFIXES
from roadmark.io.text import read_text
from roadmark.retroreflection.scene import Plane

TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
LUMINANCE_SUFFIXES = TEXT_SUFFIXES | {".npy", ".pf", ".png", ".tif", ".tiff"}
MIN_SIDE, MAX_PIXELS = 32, 40_000_000

_NOT_LINEAR = "which is not linear luminance. Export the values as CSV, 16-bit PNG, float TIFF or .npy"


def read_luminance(path: PathLike) -> Plane:
    """A CSV, 16-bit PNG, TIFF, `.npy`, or TechnoTeam `.pf` or `.txt` file."""
    file = local_path(path)
    with naming(file):
        if (suffix := file.suffix.lower()) in TEXT_SUFFIXES:
            from roadmark.retroreflection.io.luminance_text import parse_grid

            return as_luminance(parse_grid(read_text(file), MAX_PIXELS))
        if suffix == ".npy" and file.is_file() and file.stat().st_size:
            return as_luminance(map_npy(file))
        if not (content := read_bytes(file)):
            raise ValueError("the file is empty")
        if suffix in IMAGE_SUFFIXES:
            return as_luminance(_decode_image(content))
        if suffix == ".pf":
            return as_luminance(_decode_pf(content))
        raise ValueError(f"not one of the luminance formats {', '.join(sorted(LUMINANCE_SUFFIXES))}")


def as_luminance(values: NDArray[Any]) -> Plane:
    """Checks an array that is meant to be a frame."""
    values = np.squeeze(values)
    if values.dtype.kind not in "uif":
        raise ValueError(f"it holds values of type {values.dtype}, not numbers")
    if values.ndim == 3 and values.shape[2] in (3, 4):
        if not (values[..., :3] == values[..., :1]).all():
            raise ValueError(f"it is a colour or false-colour picture, {_NOT_LINEAR}")
        values = values[..., 0]
    if values.itemsize == 1 or (values.dtype == np.uint16 and _was_widened(values)):
        raise ValueError(f"it is an 8-bit picture, {_NOT_LINEAR}")
    if values.ndim != 2 or min(values.shape) < MIN_SIDE:
        raise ValueError(
            f"its shape is {values.shape}, but a frame has at least {MIN_SIDE} rows and {MIN_SIDE} columns"
        )
    _require_size(values.size)
    with np.errstate(over="ignore"):
        return np.array(values, np.float32, order="C", copy=True if isinstance(values, np.memmap) else None)


def encode_luminance(luminance: Plane, suffix: str) -> bytes:
    """As `.csv` in the layout of the paper's authors, `.npy` or `.tiff`."""
    if suffix == ".tiff":
        return cv2.imencode(suffix, luminance)[1].tobytes()
    file, (rows, columns) = io.BytesIO(), luminance.shape
    if suffix == ".npy":
        np.save(file, luminance)
    else:
        header = "".join(f",{column}" for column in range(columns))
        np.savetxt(file, np.column_stack([range(rows), luminance]), "%.6g", ",", header=header, comments="")
    return file.getvalue()


def _require_size(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise ValueError(f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels")


def _decode_image(content: bytes) -> NDArray[Any]:
    width, height = imagesize.get(io.BytesIO(content))
    _require_size(width * height)
    pages = (
        cv2.imdecodemulti(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED, range=(0, 2))[1] if width > 0 else ()
    )
    if not pages:
        raise ValueError("the image is cut off or damaged")
    if len(pages) > 1 and pages[1].shape == pages[0].shape:
        raise ValueError("it is a stack of frames; save each as a file of its own")
    return pages[0]


def _was_widened(values: NDArray[Any]) -> bool:
    """An 8-bit picture that was saved with 16 bits has only multiples of 256 or 257."""
    sample = values.ravel()[::7]
    return any(not (sample % step).any() for step in (256, 257)) and bool(0 < np.median(sample) < 65535)


def map_npy(path: Path) -> NDArray[Any]:
    """Pickled objects are refused."""
    try:
        return np.lib.format.open_memmap(path, "r")  # mapped, so that its size is checked before it is read
    except (OSError, ValueError, EOFError, SyntaxError, TokenError, OverflowError, TypeError) as error:
        raise ValueError(f"cut off, or not a NumPy array of numbers ({error})") from error


def _decode_pf(content: bytes) -> NDArray[Any]:
    header, _, data = content.partition(b"\0")
    fields = dict(re.findall(r"^(\w+)=(.*?)\s*$", header[:100_000].decode("latin-1"), re.MULTILINE))
    if fields.get("Typ") != "Pic98::TPlane<float>":
        raise ValueError(f"its type is {fields.get('Typ', 'not stated')}, and only Pic98::TPlane<float> is luminance")
    if not (fields.get("Lines", "").isdecimal() and fields.get("Columns", "").isdecimal()):
        raise ValueError("its header does not give Lines and Columns")
    rows, columns = int(fields["Lines"]), int(fields["Columns"])
    if len(data) != 4 * rows * columns:
        raise ValueError(f"it should hold {columns}x{rows} values, {4 * rows * columns} bytes, but holds {len(data)}")
    return np.frombuffer(data, "<f4").reshape(rows, columns)
