"""Keeps the chatter of native libraries off the user's screen."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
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


def quiet_at_first(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hides the first call, in which TensorFlow optimises a graph and complains of costs it cannot estimate."""
    has_run = False

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        nonlocal has_run
        with nullcontext() if has_run else native_logs_hidden():
            result = function(*arguments, **keywords)
        has_run = True
        return result

    return call
