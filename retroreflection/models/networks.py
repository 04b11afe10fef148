"""A model's networks, as training and export see them: one, or the paper's two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from roadmark.nets.tensorflow import Tensors, keras
from roadmark.nets.weights import Arrays
from roadmark.retroreflection.models import line_net, paper
from roadmark.retroreflection.models.example import Example
from roadmark.retroreflection.models.metadata import GATE, LINE_NET, UNET, ModelInfo


@dataclass(frozen=True)
class NetworkSpec:
    name: str
    build: Callable[[], keras.Model]
    targets: Callable[[Example], Arrays]
    losses: Callable[[Tensors, Tensors], Tensors]
    outputs: Callable[[Tensors], Tensors]  # as exported


def networks_of(info: ModelInfo) -> list[NetworkSpec]:
    """In the order of its signatures."""
    if info.backbone == LINE_NET:
        build = partial(line_net.build_line_net, info.frame_size)
        return [
            NetworkSpec(LINE_NET, build, line_net.line_net_targets, line_net.line_net_losses, line_net.line_net_outputs)
        ]
    gate, unet = partial(paper.build_gate, info.backbone, info.gate_size), partial(paper.build_unet, info.crop_size)
    return [
        NetworkSpec(
            GATE, gate, partial(paper.gate_targets, size=info.gate_size), paper.gate_losses, paper.gate_outputs
        ),
        NetworkSpec(UNET, unet, paper.unet_targets, paper.unet_losses, paper.unet_outputs),
    ]
