"""Weights as named NumPy arrays, stored as safetensors: one file, and nothing in it is code."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from roadmark.core.errors import RoadmarkError

Arrays = dict[str, NDArray[Any]]


class HasWeights(Protocol):
    """A Keras model, or a store of variables."""

    @property
    def weights(self) -> list[Any]: ...

    @property
    def trainable_variables(self) -> list[Any]: ...


class Together:
    """Several networks that are trained and stored as one."""

    def __init__(self, networks: Sequence[HasWeights]) -> None:
        self.weights = [weight for network in networks for weight in network.weights]
        self.trainable_variables = [variable for network in networks for variable in network.trainable_variables]


def name_of(variable: Any) -> str:
    return str(variable.name).removesuffix(":0")


def values_of(variables: Iterable[Any]) -> Arrays:
    return {name_of(variable): np.asarray(variable.numpy()) for variable in variables}


def assign(variables: Iterable[Any], arrays: Arrays) -> None:
    """Sets every variable from the array of its name. Raises `ValueError` if one is missing or misshapen."""
    for variable in variables:
        name, shape = name_of(variable), tuple(variable.shape)
        if name not in arrays:
            raise ValueError(f"these are the weights of another model: {name} is missing")
        if arrays[name].shape != shape:
            raise ValueError(f"these are the weights of another model: {name} is {arrays[name].shape}, not {shape}")
        variable.assign(arrays[name].astype(variable.dtype.as_numpy_dtype))


def halved(arrays: Arrays) -> Arrays:
    """Kernels in float16. Vectors stay as they are: they are small, and variances can overflow."""
    return {name: array.astype(np.float16) if array.ndim > 1 else array for name, array in arrays.items()}


def encode_arrays(arrays: Arrays, header: Mapping[str, Any]) -> bytes:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return save(contiguous, metadata={"roadmark": json.dumps(header)})


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """The arrays, and the header that `encode_arrays` stored; it is empty in others' files."""
    try:
        with safe_open(path, framework="numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a dict
            return arrays, json.loads((file.metadata() or {}).get("roadmark", "{}"))
    except (OSError, SafetensorError, ValueError) as error:
        raise RoadmarkError(f"{path}: cannot be read as safetensors weights ({error})") from error
