"""What each network learns from, and on which schedule."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from roadmark.engine.schedules import Schedule, cosine_decay, exponential_decay
from roadmark.nets.backbones import CLASSIFIERS
from roadmark.retroreflection.io.labels import LabelledFrame
from roadmark.retroreflection.models.example import Example
from roadmark.retroreflection.models.metadata import GATE, LINE_NET, UNET, ModelInfo
from roadmark.retroreflection.simulation.textures import Textures, generated_textures
from roadmark.retroreflection.training.augmentation import LabelledExamples, SimulatedExamples

_PAPER_EPOCHS, _PAPER_BATCH = 50, 8  # the paper does not state its batch size
_USUAL_GATE_RATE, _GATE_RATES = 7e-4, {"vgg16": 1e-4, "alexnet": 1e-3, "shufflenet": 4e-3}
_UNTIMED_STEPS = 1_000_000  # more than any time limit allows, so that the time sets the schedule


@dataclass(frozen=True)
class TrainingSetup:
    draw: Callable[[int, Generator], list[Example]]  # the batch for a step
    schedule: Callable[[int], Schedule]  # for a run of so many steps
    steps: int = _UNTIMED_STEPS
    weight_decay: float = 0.02
    clip_norm: float = 5.0
    uses_muon: bool = False  # in place of Adam


def pretraining_setups(info: ModelInfo, textures: Textures) -> dict[str, TrainingSetup]:
    simulated = SimulatedExamples(info.frame_size, textures)
    return {
        LINE_NET: TrainingSetup(lambda step, rng: [simulated.draw(5 * step, rng) for _ in range(16)], _cosine(0.003))
    }


def setups_for(frames: Sequence[LabelledFrame], info: ModelInfo) -> dict[str, TrainingSetup]:
    labelled = LabelledExamples(frames, info.frame_size)
    if info.preset == "paper":
        return {GATE: _paper_setup(labelled, frames), UNET: _paper_setup(labelled, labelled.usable)}

    def mixture(usable: int, unusable: int, spoiled: int, rng: Generator) -> list[Example]:
        sources = [labelled.varied_usable] * usable + [labelled.varied_unusable] * unusable
        return [source(rng) for source in sources + [labelled.spoiled] * spoiled]

    if info.backbone != LINE_NET:
        peak, from_scratch = _GATE_RATES.get(info.backbone, _USUAL_GATE_RATE), not CLASSIFIERS[info.backbone]
        return {
            GATE: TrainingSetup(lambda _, rng: mixture(4, 2, 2, rng), _cosine(peak), uses_muon=from_scratch),
            UNET: TrainingSetup(lambda _, rng: mixture(2, 0, 0, rng), _cosine(0.003)),
        }
    simulated = SimulatedExamples(info.frame_size, generated_textures())

    def rehearsing(step: int, rng: Generator) -> list[Example]:
        """Simulated frames keep alive what the few labelled ones do not show."""
        return mixture(5, 2, 3, rng) + [simulated.draw(step, rng) for _ in range(2)]

    return {LINE_NET: TrainingSetup(rehearsing, _cosine(0.001))}


def _paper_setup(labelled: LabelledExamples, frames: Sequence[LabelledFrame]) -> TrainingSetup:
    """Adam at 0.001, times 0.8 every ten epochs, with no augmentation."""
    steps_per_epoch = math.ceil(len(frames) / _PAPER_BATCH)

    def draw(step: int, _rng: Generator) -> list[Example]:
        epoch, batch = divmod(step, steps_per_epoch)
        order = np.random.default_rng(epoch).permutation(len(frames))
        indices = order.take(range(batch * _PAPER_BATCH, (batch + 1) * _PAPER_BATCH), mode="wrap")
        return [labelled.plain(frames[index]) for index in indices]

    def schedule(steps: int) -> Schedule:
        return exponential_decay(0.001, 0.8, 10 * steps / _PAPER_EPOCHS)

    return TrainingSetup(draw, schedule, _PAPER_EPOCHS * steps_per_epoch, 0, 0)


def _cosine(peak: float) -> Callable[[int], Schedule]:
    return lambda steps: cosine_decay(peak, steps, warmup=0.04 * steps, warmup_rate=0.02 * peak)
