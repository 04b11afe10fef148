"""Road-marking detection in dashcam images and video, and retroreflection from a luminance camera.

Each name is imported when it is first used, so that detecting and scoring never load TensorFlow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roadmark.core.errors import RoadmarkError as RoadmarkError
    from roadmark.core.markings import Marking as Marking
    from roadmark.datasets.conversion import convert_dataset as convert_dataset
    from roadmark.eval.folders import evaluate as evaluate
    from roadmark.eval.tables import official_text as official_text
    from roadmark.io.images import read_image as read_image
    from roadmark.ipt.calibration import calibrate as calibrate
    from roadmark.ipt.camera import read_cameras as read_cameras
    from roadmark.pipelines.export.exporter import export as export
    from roadmark.pipelines.inference.detector import Detector as Detector
    from roadmark.pipelines.inference.files import detect_files as detect_files
    from roadmark.pipelines.inference.streams import detect_frames as detect_frames
    from roadmark.pipelines.training.train import train as train
    from roadmark.reports.camera_picture import save_calibration as save_calibration
    from roadmark.reports.dataset_check import check_dataset as check_dataset
    from roadmark.reports.evaluation_report import write_report as write_report
    from roadmark.reports.roads.register_files import write_register as write_register
    from roadmark.reports.roads.survey_files import write_survey as write_survey
    from roadmark.retroreflection.calibration import calibrate_rl as calibrate_rl
    from roadmark.retroreflection.calibration import read_fit as read_fit
    from roadmark.retroreflection.inference.estimator import Estimator as Estimator
    from roadmark.retroreflection.inference.files import estimate_files as estimate_files
    from roadmark.retroreflection.inference.previews import write_previews as write_previews
    from roadmark.retroreflection.inference.scoring import evaluate_estimator as evaluate_estimator
    from roadmark.retroreflection.io.luminance import read_luminance as read_luminance
    from roadmark.retroreflection.measurement import Reading as Reading
    from roadmark.retroreflection.simulation.drives import simulate_drives as simulate_drives
    from roadmark.retroreflection.training.train import train_estimator as train_estimator
    from roadmark.survey.drive import survey_drive as survey_drive
    from roadmark.survey.register.merging import merge_surveys as merge_surveys
    from roadmark.tfrecord_tools.as_dataset import load_dataset as load_dataset
    from roadmark.tfrecord_tools.writing import write_records as write_records

_MODULES = {
    "Detector": "pipelines.inference.detector",
    "Estimator": "retroreflection.inference.estimator",
    "Marking": "core.markings",
    "Reading": "retroreflection.measurement",
    "RoadmarkError": "core.errors",
    "calibrate": "ipt.calibration",
    "calibrate_rl": "retroreflection.calibration",
    "check_dataset": "reports.dataset_check",
    "convert_dataset": "datasets.conversion",
    "detect_files": "pipelines.inference.files",
    "detect_frames": "pipelines.inference.streams",
    "estimate_files": "retroreflection.inference.files",
    "evaluate": "eval.folders",
    "evaluate_estimator": "retroreflection.inference.scoring",
    "export": "pipelines.export.exporter",
    "load_dataset": "tfrecord_tools.as_dataset",
    "merge_surveys": "survey.register.merging",
    "official_text": "eval.tables",
    "read_cameras": "ipt.camera",
    "read_fit": "retroreflection.calibration",
    "read_image": "io.images",
    "read_luminance": "retroreflection.io.luminance",
    "save_calibration": "reports.camera_picture",
    "simulate_drives": "retroreflection.simulation.drives",
    "survey_drive": "survey.drive",
    "train": "pipelines.training.train",
    "train_estimator": "retroreflection.training.train",
    "write_previews": "retroreflection.inference.previews",
    "write_records": "tfrecord_tools.writing",
    "write_register": "reports.roads.register_files",
    "write_report": "reports.evaluation_report",
    "write_survey": "reports.roads.survey_files",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'roadmark' has no attribute {name!r}")
    return getattr(import_module(f"roadmark.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
