"""What each network learns from, and on which schedule. A model is one stage, or the paper's two."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from roadmark.engine.schedules import Schedule, cosine_decay, exponential_decay
from roadmark.nets.tensorflow import Tensors, keras
from roadmark.nets.weights import Arrays
from roadmark.retroreflection.io.labels import LabelledFrame
from roadmark.retroreflection.models import line_net, paper
from roadmark.retroreflection.models.metadata import GATE, LINE_NET, UNET, ModelInfo
from roadmark.retroreflection.simulation.textures import Textures, generated_textures
from roadmark.retroreflection.training.examples import Example, LabelledExamples, SimulatedExamples

_PAPER_EPOCHS, _PAPER_BATCH = 50, 8  # the paper does not state its batch size
_UNTIMED_STEPS = 1_000_000  # more than any time limit allows, so that the time sets the schedule


@dataclass(frozen=True)
class Lessons:
    draw: Callable[[int, Generator], list[Example]]  # the batch for a step
    schedule: Callable[[int], Schedule]  # for a run of so many steps
    steps: int = _UNTIMED_STEPS
    weight_decay: float = 0.02
    clip_norm: float = 5.0


@dataclass(frozen=True)
class Stage:
    name: str
    build: Callable[[], keras.Model]
    targets: Callable[[Example], Arrays]
    losses: Callable[[Tensors, Tensors], Tensors]
    outputs: Callable[[Tensors], Tensors]  # as exported


def stages_of(info: ModelInfo) -> list[Stage]:
    sizes = info.input_sizes
    if info.backbone == LINE_NET:
        build = partial(line_net.build_line_net, sizes[LINE_NET])
        return [Stage(LINE_NET, build, line_net.line_net_targets, line_net.line_net_losses, line_net.line_net_outputs)]
    gate, targets = partial(paper.build_gate, info.backbone, sizes[GATE]), partial(paper.gate_targets, size=sizes[GATE])
    return [
        Stage(GATE, gate, targets, paper.gate_losses, paper.gate_outputs),
        Stage(UNET, partial(paper.build_unet, sizes[UNET]), paper.unet_targets, paper.unet_losses, paper.unet_outputs),
    ]


def pretraining_lessons(info: ModelInfo, textures: Textures) -> dict[str, Lessons]:
    simulated = SimulatedExamples(info.frame_size, textures)
    return {LINE_NET: Lessons(lambda step, rng: [simulated.draw(5 * step, rng) for _ in range(16)], _cosine(0.003))}


def lessons_from(frames: Sequence[LabelledFrame], info: ModelInfo) -> dict[str, Lessons]:
    labelled = LabelledExamples(frames, info.frame_size)
    if info.preset == "paper":
        return {GATE: _paper_lessons(labelled, frames), UNET: _paper_lessons(labelled, labelled.usable)}

    def mixture(usable: int, unusable: int, spoiled: int, rng: Generator) -> list[Example]:
        sources = [labelled.varied_usable] * usable + [labelled.varied_unusable] * unusable
        return [source(rng) for source in sources + [labelled.spoiled] * spoiled]

    if info.backbone != LINE_NET:
        return {
            GATE: Lessons(lambda _, rng: mixture(4, 2, 2, rng), _cosine(1e-4 if info.backbone == "vgg16" else 7e-4)),
            UNET: Lessons(lambda _, rng: mixture(2, 0, 0, rng), _cosine(0.003)),
        }
    simulated = SimulatedExamples(info.frame_size, generated_textures())

    def rehearsing(step: int, rng: Generator) -> list[Example]:
        """Simulated frames keep alive what the few labelled ones do not show."""
        return mixture(5, 2, 3, rng) + [simulated.draw(step, rng) for _ in range(2)]

    return {LINE_NET: Lessons(rehearsing, _cosine(0.001))}


def _paper_lessons(labelled: LabelledExamples, frames: Sequence[LabelledFrame]) -> Lessons:
    """Adam at 0.001, times 0.8 every ten epochs, with no augmentation."""
    steps_per_epoch = math.ceil(len(frames) / _PAPER_BATCH)

    def draw(step: int, _rng: Generator) -> list[Example]:
        epoch, batch = divmod(step, steps_per_epoch)
        order = np.random.default_rng(epoch).permutation(len(frames))
        indices = order.take(range(batch * _PAPER_BATCH, (batch + 1) * _PAPER_BATCH), mode="wrap")
        return [labelled.plain(frames[index]) for index in indices]

    def schedule(steps: int) -> Schedule:
        return exponential_decay(0.001, 0.8, 10 * steps / _PAPER_EPOCHS)

    return Lessons(draw, schedule, _PAPER_EPOCHS * steps_per_epoch, 0, 0)


def _cosine(peak: float) -> Callable[[int], Schedule]:
    return lambda steps: cosine_decay(peak, steps, warmup=0.04 * steps, warmup_rate=0.02 * peak)
