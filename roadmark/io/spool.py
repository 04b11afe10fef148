"""Keeps what can be read only in order, such as compressed records and video, where it can be read in any."""

import weakref
from collections.abc import Callable
from functools import cached_property, partial
from tempfile import TemporaryFile
from threading import Lock
from typing import IO

from roadmark.io.files import writing

Reread = Callable[[], bytes]


class Spool:
    """A temporary file."""

    def __init__(self) -> None:
        self._lock, self._size = Lock(), 0

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115 - it is needed for as long as anything in it is
        weakref.finalize(self, file.close)
        return file

    def keep(self, content: bytes) -> Reread:
        with self._lock, writing("the temporary folder, where compressed records and video are unpacked"):
            offset = self._file.seek(self._size)
            self._size += self._file.write(content)
            self._file.flush()
        return partial(self._read, offset, len(content))

    def _read(self, offset: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(length)
