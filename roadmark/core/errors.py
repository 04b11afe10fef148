"""The error that users see."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class RoadmarkError(Exception):
    """Something that the user can fix. The message names the file and the cause."""


class WriteError(RoadmarkError):
    """An output could not be written. Unlike one bad input file, this ends the whole job."""


class NoLabelsError(RoadmarkError):
    """A folder holds no annotations at all."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Turns a `ValueError` about some content into an error that names where the content is."""
    try:
        yield
    except ValueError as error:
        raise RoadmarkError(f"{source}: {error}") from error


def first_few(items: Sequence[object], limit: int = 3) -> str:
    """Lists items for a message: `a, b, c and 4 more`."""
    listed = ", ".join(str(item) for item in items[:limit])
    return listed if len(items) <= limit else f"{listed} and {len(items) - limit} more"


def check_version(source: object, found: object, supported: int) -> None:
    """Refuses a stored format that this release cannot read."""
    if not isinstance(found, int):
        raise RoadmarkError(f"{source}: it has no format version, so roadmark did not write it")
    if found > supported:
        raise RoadmarkError(
            f"{source}: format version {found} is newer than this release reads ({supported}); upgrade roadmark"
        )
