"""Brings stored weights, roadmark's or the original API's, into a model."""

import logging
from dataclasses import replace
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.taxonomy import Taxonomy
from roadmark.io.files import PathLike, local_path
from roadmark.ipt.camera import read_cameras
from roadmark.nets.weights import assign, read_arrays
from roadmark.pipelines.config.loading import CONFIG_FILE, config_text, follow_checkpoint, parse_config
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline, TrainConfig
from roadmark.pipelines.data.dataset_or_records import views_of_records
from roadmark.pipelines.inference.export_layout import BUNDLED_MODEL, WEIGHTS
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.builder import build_model, describe_model, options_of
from roadmark.pipelines.training.api_checkpoints import HEAD, find_api_checkpoint, read_api_checkpoint
from roadmark.pipelines.training.checkpoints import BEST, LAST, Checkpoint
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, classes_by_id, read_label_map

log = logging.getLogger(__name__)


def find_checkpoint(source: PathLike) -> Path:
    """The weights of `bundled` or of an export, the best of a model folder, or the API's latest checkpoint."""
    path = BUNDLED_MODEL if source == "bundled" else local_path(source)
    own = next(filter(Path.is_file, [path / BEST, path / LAST, path / WEIGHTS]), None)
    if found := own or find_api_checkpoint(path) or (path if path.is_file() else None):
        return found
    if not path.exists() and (path.parent / LAST).is_file():
        raise RoadmarkError(f"{path}: no such checkpoint; name its folder, {path.parent}, and the best one is taken")
    raise RoadmarkError(f"{path}: {'holds no checkpoint' if path.exists() else 'no such file or folder'}")


def load_starting_weights(model: DetectionModel, config: TrainConfig, taxonomy: Taxonomy) -> None:
    if (source := config.fine_tune_checkpoint) in ("", "none"):
        return
    log.info("Starting from the weights of %s", source)
    with naming(f"fine_tune_checkpoint {source}"):
        if source == "imagenet":
            model.load_imagenet(None)
        elif find_api_checkpoint(path := find_checkpoint(source)):
            arrays = read_api_checkpoint(path)
            if not (
                take_heads := config.load_all_detection_checkpoint_vars or config.fine_tune_checkpoint_type == "full"
            ):
                log.info("Its heads are not taken; load_all_detection_checkpoint_vars: true in train_config keeps them")
            model.fine_tune_from(
                {name: array for name, array in arrays.items() if take_heads or not HEAD.match(name)}, ()
            )
        else:
            arrays, header = read_arrays(path)
            if header:
                checkpoint = Checkpoint.from_arrays(arrays, header, path)
                same = map(taxonomy.index_of_same, checkpoint.info.whole_taxonomy)
                model.fine_tune_from(checkpoint.weights, ["" if at is None else taxonomy.names[at] for at in same])
            else:
                model.load_imagenet(arrays)


def restore_model(
    config: Pipeline,
    config_name: PathLike,
    path: Path,
    camera: PathLike | None = None,
    data: PathLike | None = None,
    override: str = "",
) -> tuple[DetectionModel, Checkpoint]:
    """The float32 model in a checkpoint.

    A checkpoint of the API holds no view: it comes from the `camera` file, or else from the training records.
    """
    if find_api_checkpoint(path):
        cameras = read_cameras(camera) if camera is not None else views_of_records(config, data)
        with naming(config_name):
            info = describe_model(config.model, _api_classes(config, data), cameras)
        weights = read_api_checkpoint(path, config.eval_config.use_moving_averages)
        stored = Checkpoint(info, weights, config_text=config_text(config))
    else:
        stored = Checkpoint.read(path)
        follow_checkpoint(config, config_name, override, parse_config(stored.config_text, path))
        advice = f"Use the config that trained it, which is the {CONFIG_FILE} in its model folder or export"
        stored.require_same_model(config, stored.info.classes, path, advice)
        if camera is not None:
            raise RoadmarkError(f"{path}: carries its own view; --camera is for checkpoints of the original API")
        with naming(config_name):
            described = describe_model(config.model, stored.info.taxonomy, stored.info.birds_eye)
        stored = replace(stored, info=stored.info.retuned(described))
    with naming(config_name):
        model = build_model(config.model, stored.info)
    with naming(path):
        assign(model.network.weights, stored.weights)
    return model, stored


def _api_classes(config: Pipeline, data: PathLike | None) -> tuple[str, ...]:
    if not (count := options_of(config.model).num_classes):
        raise ValueError("a checkpoint of the original API needs num_classes")
    # Only the disk is asked: an old config often names a label map that is gone, or in a bucket.
    paths = [reader.label_map_path for reader in (config.train_input_reader, config.eval_input_reader)]
    paths += [str(local_path(data) / LABEL_MAP_FILE)] if data else []
    if not (path := next((path for path in paths if Path(path).is_file()), None)):
        log.warning("The config's label map was not found, so classes are named by their ids; pass --label_map")
    return classes_by_id(read_label_map(path) if path else {}, count)
