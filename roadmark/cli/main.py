"""The entry point: it gathers the commands and turns errors into messages."""

import gc
import io
import logging
import os
import re
import sys
import warnings

import click

from roadmark.cli import cameras, data, demo, detection, retro, surveys, training
from roadmark.core.errors import RoadmarkError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="roadmark")
def cli() -> None:
    """Find road markings in dashcam images and video, and measure how well lane lines reflect."""


for _command in (
    detection.detect,
    detection.evaluate,
    data.check,
    data.convert,
    cameras.calibrate,
    data.records,
    training.train,
    training.export,
    training.configs,
    retro.retro,
    surveys.survey,
    surveys.register,
    demo.demo,
):
    cli.add_command(_command)


def _printable(message: str) -> str:
    """A file's name may hold bytes that are no text, or codes that a terminal would obey."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]", lambda odd: f"\\x{ord(odd[0]) % 256:02x}", message)


class _MessageHandler(logging.Handler):
    """Prints the library's messages above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + _printable(record.getMessage()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("roadmark")
    logger.handlers, logger.propagate = [_MessageHandler()], False
    logger.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for names that its encoding lacks
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # a damaged image gets one message, which names it
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")  # or TensorFlow spends seconds on importing Keras 3 too
    gc.set_threshold(50_000)  # datasets are many small objects with no cycles, which the default searches over and over
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # libraries' notices are meant for roadmark's developers
    try:
        cli(arguments, prog_name="roadmark")
    except RoadmarkError as error:
        sys.exit(_printable(f"Error: {error}"))
    except ModuleNotFoundError as error:
        sys.exit(f"Error: this needs {error.name}, which the slim install lacks; install roadmark in full")
    except UnicodeEncodeError as error:
        sys.exit(_printable(f"Error: {error.object[:1000]}: this command takes only names in UTF-8; rename it"))
    except OSError as error:
        sys.exit(_printable(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"))
