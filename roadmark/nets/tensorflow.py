"""Imports TensorFlow without its log noise. Every module that needs it takes `tf` and `keras` from here."""

import gc
import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from roadmark.core.errors import RoadmarkError
from roadmark.core.quiet import native_logs_hidden

if find_spec("tensorflow") is None:
    raise RoadmarkError(
        "training, export and SavedModels need TensorFlow, which is not installed. "
        "Install roadmark in full for these; on Windows, under WSL"
    )

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("NO_GCE_CHECK", "true")  # or TensorFlow may look for a cloud metadata server
if platform.machine() == "x86_64":  # TensorFlow leaves oneDNN off without AVX-512, though it is faster there too
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

# The import makes a million objects that live for ever. Searching them for garbage would take seconds.
_was_collecting = gc.isenabled()
gc.disable()
with native_logs_hidden():
    import tensorflow as tf
    import tf_keras as keras

    tf.config.list_physical_devices()  # the search for GPUs logs errors where there is none
gc.freeze()
if _was_collecting:
    gc.enable()

for _name in ("tensorflow", "absl"):
    logging.getLogger(_name).setLevel(logging.ERROR)

Tensors = dict[str, tf.Tensor]

__all__ = ["Tensors", "keras", "plainly_named", "tf"]


@contextmanager
def plainly_named(folder: Path) -> Iterator[str]:
    """A link to a folder, since TensorFlow takes no name that is not UTF-8."""
    with TemporaryDirectory() as scratch:
        (link := Path(scratch, "folder")).symlink_to(folder.absolute())
        yield str(link)
