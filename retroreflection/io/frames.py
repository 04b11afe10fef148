"""Finds the luminance frames in a folder, in the order in which they were taken."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from natsort import natsorted

from roadmark.core.errors import RoadmarkError
from roadmark.io.files import PathLike, local_path, read_bytes
from roadmark.io.images import IMAGE_SUFFIXES, UNREAD_IMAGE_SUFFIXES
from roadmark.io.jobs import find_inputs
from roadmark.retroreflection.io.luminance import LUMINANCE_SUFFIXES

# The folders of the paper's authors.
USABLE, UNUSABLE, CROP_TOPS, MASKS = "ok", "not_ok", "npy", "labeled"
TIMES_TABLE, TRUTH_TABLE, READINGS_TABLE = "times.csv", "truth.csv", "readings.csv"
_PNG_BIT_DEPTH = 24  # the byte that holds it
_NOT_FRAMES = {TIMES_TABLE, TRUTH_TABLE, READINGS_TABLE, "readme.txt", "notes.txt"}
_KIND = f"luminance frames ({', '.join(sorted(LUMINANCE_SUFFIXES))})"
_UNREAD = dict.fromkeys(
    UNREAD_IMAGE_SUFFIXES | {".ttcs", ".pus", ".puc", ".pcf", ".pic", ".fits", ".mat", ".npz", ".h5"},
    "export the luminance as CSV, 16-bit PNG, float TIFF or .npy",
)


def drive_of(frame: Path) -> Path:
    return frame.parent.parent if frame.parent.name in (USABLE, UNUSABLE) else frame.parent


def list_frames(source: PathLike, besides: Collection[Path] = (), problems: list[str] | None = None) -> list[Path]:
    """A picture with the stem of a frame is its preview. Any other is listed, so that reading it tells the user."""
    files = find_inputs(root := local_path(source), _KIND, LUMINANCE_SUFFIXES | IMAGE_SUFFIXES, _UNREAD, problems)
    if not root.is_dir():
        return files
    is_labelled = any(path.parent.name == USABLE for path in files)
    left_out = {root / path.relative_to(root.resolve()) for path in besides if path.is_relative_to(root.resolve())}
    files = [
        path
        for path in files
        if path.name.lower() not in _NOT_FRAMES and path not in left_out
        if not (is_labelled and path.parent.name in (CROP_TOPS, MASKS))
    ]
    best: dict[str, int] = {}
    for path in files:
        best[path.stem] = max(best.get(path.stem, 0), _likeness_to_data(path))
    if not (frames := [path for path in files if _likeness_to_data(path) == best[path.stem] or _is_deep_png(path)]):
        raise RoadmarkError(f"{root}: holds no {_KIND}")
    # A .txt file beside a frame is a second copy of it, or a note on it.
    originals = {path.with_suffix("") for path in frames if path.suffix.lower() != ".txt"}
    frames = [path for path in frames if path.suffix.lower() != ".txt" or path.with_suffix("") not in originals]
    return natsorted(frames, key=lambda path: f"{drive_of(path)}/\0{path.name}")


def frame_names(frames: Sequence[Path], source: Path) -> list[str]:
    """The files' names, with their folders where a name comes twice."""
    counts = Counter(path.name for path in frames)
    return [path.name if counts[path.name] == 1 else path.relative_to(source).as_posix() for path in frames]


def _likeness_to_data(path: Path) -> int:
    suffix = path.suffix.lower()
    return (suffix in LUMINANCE_SUFFIXES) + (suffix not in IMAGE_SUFFIXES or suffix in (".tif", ".tiff"))


def _is_deep_png(path: Path) -> bool:
    """Another drive's frames may share their stems with a 16-bit PNG, which is no preview."""
    try:
        return path.suffix.lower() == ".png" and read_bytes(path)[_PNG_BIT_DEPTH:][:1] == bytes([16])
    except RoadmarkError:
        return True  # so that it is named with the other bad files
