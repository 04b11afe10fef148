"""Keeps the chatter of native libraries off the user's screen."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_lock = threading.RLock()


@contextmanager
def native_logs_hidden() -> Iterator[None]:
    """TensorFlow and LiteRT write some lines straight to the descriptor, whatever their log level."""
    with _lock:
        sys.stderr.flush()
        saved, sink = os.dup(_STDERR), os.open(os.devnull, os.O_WRONLY)
        try:
            os.dup2(sink, _STDERR)
            yield
        finally:
            sys.stderr.flush()
            os.dup2(saved, _STDERR)
            os.close(saved)
            os.close(sink)
