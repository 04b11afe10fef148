"""Reads checkpoints of the Object Detection API and of TF-Slim."""

import re
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError
from roadmark.core.quiet import native_logs_hidden
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import Arrays
from roadmark.pipelines.training.keras_names import slim_name

_OBJECT_GRAPH, _STEP = "_CHECKPOINTABLE_OBJECT_GRAPH", "step/.ATTRIBUTES/VARIABLE_VALUE"
_AVERAGE = "/ExponentialMovingAverage"
_OPTIMIZER_SLOT = re.compile(r"/(RMSProp|Momentum|Adam)(_\d)?$")
HEAD = re.compile(r"(BoxPredictor_\d|Conv|(FirstStage|SecondStage|WeightSharedConvolutional)BoxPredictor)/")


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
            if _OBJECT_GRAPH in names:
                return _by_slim_names(reader, prefix)
            sources = {
                name: name + _AVERAGE if moving_averages and name + _AVERAGE in names else name for name in names
            }
            return {name: reader.get_tensor(source) for name, source in sources.items() if not name.endswith(_AVERAGE)}
    except (tf.errors.OpError, ValueError, IndexError, RuntimeError) as error:
        raise RoadmarkError(f"{prefix}: the checkpoint is damaged or incomplete ({error})") from error


def _by_slim_names(reader: Any, prefix: Path) -> Arrays:
    """An object-based checkpoint goes by paths through Python objects, but also keeps each variable's name."""
    from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

    graph = TrackableObjectGraph.FromString(reader.get_tensor(_OBJECT_GRAPH))
    entries = [each for node in graph.nodes for each in node.attributes if "OPTIMIZER_SLOT" not in each.checkpoint_key]
    keys = {name: each.checkpoint_key for each in entries if (name := slim_name(each.full_name))}
    if not any("/expanded_conv_" in name for name in keys):
        raise RoadmarkError(f"{prefix}: is a TensorFlow 2 checkpoint of another model than those on MobileNet-v2")
    if reader.has_tensor(_STEP):
        keys["global_step"] = _STEP
    return {name: reader.get_tensor(key) for name, key in keys.items()}
