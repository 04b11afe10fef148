"""Optimisers and learning rate schedules from a config."""

import math
import re
from collections.abc import Callable
from functools import partial

import numpy as np

from roadmark.engine.muon import Muon
from roadmark.engine.step import UpdateRule
from roadmark.nets.tensorflow import keras
from roadmark.pipelines.config.schema.pipeline_pb2 import LearningRate, Pipeline, TrainConfig


def build_update_rule(pipeline: Pipeline, bfloat16: bool = False) -> UpdateRule:
    config, optimizers = pipeline.train_config, keras.optimizers.legacy
    kind = config.optimizer.WhichOneof("kind")
    options = getattr(config.optimizer, str(kind))
    if kind == "adam_optimizer":
        optimizer = optimizers.Adam(epsilon=options.epsilon)
    elif kind == "muon_optimizer":
        optimizer = Muon(bfloat16)
    elif kind == "momentum_optimizer":
        optimizer = optimizers.SGD(momentum=options.momentum_optimizer_value)
    else:
        optimizer = optimizers.RMSprop(
            rho=options.decay, momentum=options.momentum_optimizer_value, epsilon=options.epsilon
        )
    try:
        only, frozen = (
            [re.compile(pattern) for pattern in patterns if pattern]
            for patterns in (config.update_trainable_variables, config.freeze_variables)
        )
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression ({error.msg})") from error

    def trains(name: str) -> bool:
        return (not only or any(rule.match(name) for rule in only)) and not any(rule.match(name) for rule in frozen)

    averaging = config.optimizer.use_moving_average and pipeline.eval_config.use_moving_averages
    return UpdateRule(
        optimizer,
        config.gradient_clipping_by_norm,
        getattr(options, "weight_decay", 0.0),
        config.optimizer.moving_average_decay if averaging else 0.0,
        trains,
    )


def build_schedule(config: TrainConfig) -> Callable[[float], float]:
    """The learning rate at a step."""
    if (optimizer := config.optimizer.WhichOneof("kind")) is None:
        raise ValueError("train_config has no optimizer")
    schedule = getattr(config.optimizer, optimizer).learning_rate
    if (kind := schedule.WhichOneof("kind")) is None:
        raise ValueError(f"{optimizer} has no learning_rate")
    options = getattr(schedule, kind)
    if kind == "cosine_decay_learning_rate":
        if not (options.total_steps or config.num_steps):
            raise ValueError("cosine_decay_learning_rate needs total_steps or num_steps")
        return partial(_cosine, options, config.num_steps)
    if kind == "exponential_decay_learning_rate":
        return partial(_exponential, options)
    return partial(_manual, options) if kind == "manual_step_learning_rate" else lambda _: options.learning_rate


def _cosine(options: LearningRate.CosineDecay, run_length: int, step: float) -> float:
    warmup = options.warmup_steps if options.total_steps else min(options.warmup_steps, run_length / 10)
    if step < warmup:
        return float(np.interp(step, [0, warmup], [options.warmup_learning_rate, options.learning_rate_base]))
    start = warmup + options.hold_base_rate_steps
    decayed = (step - start) / max(1, (options.total_steps or run_length) - start)
    return options.learning_rate_base * (1 + math.cos(math.pi * min(1, max(0, decayed)))) / 2


def _exponential(options: LearningRate.ExponentialDecay, step: float) -> float:
    periods = (step - options.burnin_steps) / max(1, options.decay_steps)
    rate = options.initial_learning_rate * options.decay_factor ** (
        math.floor(periods) if options.staircase else periods
    )
    if step < options.burnin_steps:
        rate = options.burnin_learning_rate or options.initial_learning_rate
    return max(rate, options.min_learning_rate)


def _manual(options: LearningRate.ManualStep, step: float) -> float:
    changes = sorted((change.step, change.learning_rate) for change in options.schedule)
    if options.warmup and changes and step < changes[0][0]:
        return float(np.interp(step, [0, changes[0][0]], [options.initial_learning_rate, changes[0][1]]))
    return next((rate for start, rate in reversed(changes) if start <= step), options.initial_learning_rate)
