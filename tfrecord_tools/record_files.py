"""The TFRecord container: for each record its length and its content, each followed by a checksum."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import google_crc32c

from roadmark.core.errors import RoadmarkError

_LENGTH_BYTES, _CHECKSUM_BYTES = 8, 4


def write_record_file(path: Path, records: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        for content in records:
            length = len(content).to_bytes(_LENGTH_BYTES, "little")
            file.writelines([length, _checksum(length), content, _checksum(content)])


def read_record_file(path: Path) -> Iterator[tuple[int, bytes]]:
    """Where each record's content starts, and that content."""
    size, number = path.stat().st_size, 1
    if not size:
        raise RoadmarkError(f"{path}: the file is empty; write the records again")
    with path.open("rb") as file:

        def checked(count: int) -> bytes:
            part = file.read(count) if file.tell() + count <= size else None
            if part is None or file.read(_CHECKSUM_BYTES) != _checksum(part):
                raise RoadmarkError(f"{path}: corrupt or cut off at record {number}; write the records again")
            return part

        while file.tell() < size:
            length = int.from_bytes(checked(_LENGTH_BYTES), "little")
            yield file.tell(), checked(length)
            number += 1


def _checksum(content: bytes) -> bytes:
    """CRC-32C, masked as the format asks."""
    crc = google_crc32c.value(content)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32).to_bytes(_CHECKSUM_BYTES, "little")
