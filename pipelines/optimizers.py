"""Optimisers and learning rate schedules from a config."""

import math
from collections.abc import Callable

from roadmark.core.tensorflow import keras
from roadmark.nets.learner import UpdateRule
from roadmark.pipelines.schema.pipeline_pb2 import TrainConfig


def build_update_rule(config: TrainConfig) -> UpdateRule:
    adam = config.optimizer.adam_optimizer
    optimizer = keras.optimizers.legacy.Adam(epsilon=adam.epsilon)
    return UpdateRule(optimizer, config.gradient_clipping_by_norm, adam.weight_decay)


def build_schedule(config: TrainConfig) -> Callable[[float], float]:
    """The learning rate once a share of the config's `num_steps` is done."""
    if (optimizer := config.optimizer.WhichOneof("kind")) is None:
        raise ValueError("train_config has no optimizer")
    schedule = getattr(config.optimizer, optimizer).learning_rate
    if (kind := schedule.WhichOneof("kind")) is None:
        raise ValueError(f"{optimizer} has no learning_rate")
    options, steps = getattr(schedule, kind), config.num_steps

    def cosine(share: float) -> float:
        step, base = share * steps, options.learning_rate_base
        if step < options.warmup_steps:
            return options.warmup_learning_rate + (base - options.warmup_learning_rate) * step / options.warmup_steps
        start = options.warmup_steps + options.hold_base_rate_steps
        decayed = (step - start) / max(1, (options.total_steps or steps) - start)
        return base * (1 + math.cos(math.pi * min(1, max(0, decayed)))) / 2

    return cosine if kind == "cosine_decay_learning_rate" else lambda _: options.learning_rate
