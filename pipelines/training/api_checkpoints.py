"""Reads checkpoints of the Object Detection API and of TF-Slim."""

import re
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.core.quiet import native_logs_hidden
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import Arrays

_AVERAGE = "/ExponentialMovingAverage"
_OPTIMIZER_SLOT = re.compile(r"/(RMSProp|Momentum|Adam)(_\d)?$")
HEAD = re.compile(r"(BoxPredictor_\d|Conv|(First|Second)StageBoxPredictor)/")


def find_api_checkpoint(path: Path) -> Path | None:
    """The prefix, from itself, from one of its files, or from its folder, where the latest step is taken."""
    if path.is_dir():
        # The folder's `checkpoint` file is not read: it holds paths of the machine that trained.
        latest = max([*path.glob("[!.]*.index"), *path.glob("checkpoint/*.index")], key=_step_of, default=None)
        return latest and latest.with_suffix("")
    prefix = Path(re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", str(path)))
    is_single_file = path.is_file() and path.suffix == ".ckpt"  # Slim's classifiers
    return prefix if is_single_file or Path(f"{prefix}.index").is_file() else None


def _step_of(index: Path) -> int:
    """A checkpoint without a step is the pretrained one that training started from."""
    return int(match[1]) if (match := re.search(r"-(\d+)$", index.stem)) else -1


def read_api_checkpoint(prefix: Path, moving_averages: bool = False) -> Arrays:
    try:
        with native_logs_hidden():
            reader = tf.train.load_checkpoint(str(prefix.absolute()))
            names = [name for name in reader.get_variable_to_shape_map() if not _OPTIMIZER_SLOT.search(name)]
            if "_CHECKPOINTABLE_OBJECT_GRAPH" in names:
                raise RoadmarkError(
                    f"{prefix}: is a TensorFlow 2 checkpoint; only the API's TensorFlow 1 models are read"
                )
            sources = {
                name: name + _AVERAGE if moving_averages and name + _AVERAGE in names else name for name in names
            }
            return {name: reader.get_tensor(source) for name, source in sources.items() if not name.endswith(_AVERAGE)}
    except (tf.errors.OpError, ValueError, IndexError, RuntimeError) as error:
        raise RoadmarkError(f"{prefix}: the checkpoint is damaged or incomplete ({error})") from error
