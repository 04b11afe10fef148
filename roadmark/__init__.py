"""Road-marking detection in dashcam images and video.

Each name is imported when it is first used, so that detecting and scoring never load TensorFlow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roadmark.core.conversion import convert_dataset as convert_dataset
    from roadmark.core.datasets import load_dataset as load_dataset
    from roadmark.core.errors import RoadmarkError as RoadmarkError
    from roadmark.core.images import read_image as read_image
    from roadmark.core.markings import Marking as Marking
    from roadmark.eval.folders import evaluate as evaluate
    from roadmark.eval.tables import official_text as official_text
    from roadmark.ipt.calibration import calibrate as calibrate
    from roadmark.ipt.camera import read_cameras as read_cameras
    from roadmark.pipelines.detection_jobs import detect_files as detect_files
    from roadmark.pipelines.detector import Detector as Detector
    from roadmark.pipelines.exporting import export as export
    from roadmark.pipelines.training import train as train
    from roadmark.reports.camera_picture import save_calibration as save_calibration
    from roadmark.reports.dataset_check import check_dataset as check_dataset
    from roadmark.reports.evaluation_report import write_report as write_report
    from roadmark.tfrecord_tools.writing import write_records as write_records

_MODULES = {
    "Detector": "pipelines.detector",
    "Marking": "core.markings",
    "RoadmarkError": "core.errors",
    "calibrate": "ipt.calibration",
    "check_dataset": "reports.dataset_check",
    "convert_dataset": "core.conversion",
    "detect_files": "pipelines.detection_jobs",
    "evaluate": "eval.folders",
    "export": "pipelines.exporting",
    "load_dataset": "core.datasets",
    "official_text": "eval.tables",
    "read_cameras": "ipt.camera",
    "read_image": "core.images",
    "save_calibration": "reports.camera_picture",
    "train": "pipelines.training",
    "write_records": "tfrecord_tools.writing",
    "write_report": "reports.evaluation_report",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'roadmark' has no attribute {name!r}")
    return getattr(import_module(f"roadmark.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
