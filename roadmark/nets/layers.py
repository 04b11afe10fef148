"""Keras building blocks, and the choice of number format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roadmark.nets.depthwise import DepthwiseConv
from roadmark.nets.tensorflow import keras, tf

# With a few thousand steps to train in, Keras's 0.99 would leave the statistics lagging.
BATCH_NORM_MOMENTUM = 0.97


def conv_norm(
    features: tf.Tensor, name: str, channels: int | None, kernel: Any = 1, stride: int = 1, relu: bool = True
) -> tf.Tensor:
    """Convolution, batch norm and ReLU. Without `channels` the convolution is depthwise."""
    if channels is None:
        features = DepthwiseConv(kernel, stride, name=f"{name}/conv")(features)
    else:
        features = keras.layers.Conv2D(channels, kernel, stride, "same", use_bias=False, name=f"{name}/conv")(features)
    features = keras.layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM, epsilon=1e-5, name=f"{name}/norm")(
        features
    )
    return keras.layers.ReLU(name=f"{name}/relu")(features) if relu else features


def bfloat16_is_faster() -> bool:
    """True on hardware with bfloat16 instructions. Elsewhere it is emulated, and slower than float32."""
    if gpus := tf.config.list_physical_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        return all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and bool({"avx512_bf16", "amx_bf16"} & set(cpu_info.read_text().split()))


@contextmanager
def precision(bfloat16: bool) -> Iterator[None]:
    """Layers made inside compute in bfloat16 or float32. Their weights are float32 either way."""
    before = keras.mixed_precision.global_policy()
    keras.mixed_precision.set_global_policy("mixed_bfloat16" if bfloat16 else "float32")
    try:
        yield
    finally:
        keras.mixed_precision.set_global_policy(before)
