"""The TFRecord container: for each record its length and its content, each followed by a checksum."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import google_crc32c

from roadmark.core.errors import RoadmarkError
from roadmark.io.spool import Reread, Spool

_LENGTH_BYTES, _CHECKSUM_BYTES = 8, 4
_CHUNK = 1 << 16
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def write_record_file(path: Path, records: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        for content in records:
            length = len(content).to_bytes(_LENGTH_BYTES, "little")
            file.writelines([length, _checksum(length), content, _checksum(content)])


def read_record_files(paths: Iterable[Path]) -> Iterator[tuple[Path, int, bytes, Reread]]:
    """For each record of plain or compressed files: its file, its number there, its content, and a way back to it."""
    unpacked = Spool()
    for path in paths:
        if not path.stat().st_size:
            raise RoadmarkError(f"{path}: the file is empty; write the records again")
        with path.open("rb") as file:
            start = file.read(_LENGTH_BYTES + _CHECKSUM_BYTES)
            is_plain = _checksum(start[:_LENGTH_BYTES]) == start[_LENGTH_BYTES:]
            file.seek(0)
            chunks = iter(partial(file.read, _CHUNK), b"")
            for number, offset, content in _records_in(chunks if is_plain else _inflated(chunks), path):
                reread = partial(_read_at, path, offset, len(content)) if is_plain else unpacked.keep(content)
                yield path, number, content, reread


def _records_in(chunks: Iterator[bytes], path: Path) -> Iterator[tuple[int, int, bytes]]:
    pending, number, offset = bytearray(), 1, 0

    def holds(count: int) -> bool:
        while len(pending) < count and (chunk := next(chunks, b"")):
            pending.extend(chunk)
        return len(pending) >= count

    def checked(count: int) -> bytes:
        end = count + _CHECKSUM_BYTES
        if count >= 2**31 or not holds(end) or _checksum(part := bytes(pending[:count])) != pending[count:end]:
            raise ValueError
        del pending[:end]
        return part

    try:
        while holds(1) or number == 1:
            length = int.from_bytes(checked(_LENGTH_BYTES), "little")
            offset += _LENGTH_BYTES + _CHECKSUM_BYTES
            yield number, offset, checked(length)
            number, offset = number + 1, offset + length + _CHECKSUM_BYTES
    except (ValueError, zlib.error) as error:
        raise RoadmarkError(f"{path}: corrupt or cut off at record {number}; write the records again") from error


def _inflated(chunks: Iterator[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    while chunk := inflater.unused_data or next(chunks, b""):
        if inflater.eof:  # files that were joined
            inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        if inflated := inflater.decompress(chunk):
            yield inflated
    if not inflater.eof:
        raise ValueError


def _read_at(path: Path, offset: int, length: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(length)


def _checksum(content: bytes) -> bytes:
    """CRC-32C, masked as the format asks."""
    crc = google_crc32c.value(content)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32).to_bytes(_CHECKSUM_BYTES, "little")
