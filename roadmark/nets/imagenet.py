"""ImageNet weights from timm. This is the only place where roadmark downloads anything."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.nets.weights import Arrays

log = logging.getLogger(__name__)

_FILE = "model.safetensors"
_DAY = 86_400
NONE_PUBLISHED = (
    "no ImageNet weights can be downloaded for this feature extractor. Pass a TF-Slim or Object Detection "
    "API checkpoint as --fine_tune_checkpoint, or none to train from scratch"
)
PIXEL_MEANS = (123.68, 116.779, 103.939)
PIXEL_DEVIATIONS = np.array([58.395, 57.12, 57.375], np.float32)  # timm divides by these, and Slim does not
NORM_PARTS = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


def download(repository: str) -> Path:
    """The weights file of a Hugging Face repository, from the local cache when it is there."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, _FILE), str):
        return Path(cached)
    log.info("Downloading ImageNet weights from huggingface.co/%s", repository)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # People set this to years to mean "wait", which overflows the system's timer.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
    try:
        return Path(hf_hub_download(repository, _FILE, token=False))
    except Exception as error:  # the types differ between its HTTP clients
        raise RoadmarkError(
            f"the ImageNet weights could not be downloaded ({type(error).__name__}). Fetch {_FILE} from "
            f"huggingface.co/{repository} and pass it as --fine_tune_checkpoint FILE, or train from scratch "
            "with --fine_tune_checkpoint none"
        ) from error


def from_timm(arrays: Arrays, renames: Mapping[str, str]) -> Arrays:
    """timm's tensors under the names and in the axis order of `conv_norm`'s weights.

    `renames` are patterns and their replacements, which in turn make a layer's name end in `/conv` or `/norm`.
    """
    converted = {}
    for key, array in arrays.items():
        layer, _, part = key.rpartition(".")
        for pattern, replacement in renames.items():
            layer = re.sub(pattern, replacement, layer)
        if layer.endswith("/norm") and part in NORM_PARTS:
            converted[f"{layer}/{NORM_PARTS[part]}"] = array
        elif layer.endswith("/conv") and part == "bias":
            converted[f"{layer}/bias"] = array
        elif layer.endswith("/conv") and array.shape[1] == 1:
            converted[f"{layer}/depthwise_kernel"] = array.transpose(2, 3, 0, 1)
        elif layer.endswith("/conv"):
            converted[f"{layer}/kernel"] = array.transpose(2, 3, 1, 0)
    return converted
