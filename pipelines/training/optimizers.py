"""Optimisers and learning rate schedules from a config."""

from roadmark.engine import schedules
from roadmark.engine.muon import Muon
from roadmark.engine.step import UpdateRule
from roadmark.nets.tensorflow import keras
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline, TrainConfig


def build_update_rule(pipeline: Pipeline) -> UpdateRule:
    config, optimizers = pipeline.train_config, keras.optimizers.legacy
    kind = config.optimizer.WhichOneof("kind")
    options = getattr(config.optimizer, str(kind))
    if kind == "adam_optimizer":
        optimizer = optimizers.Adam(epsilon=options.epsilon)
    elif kind == "muon_optimizer":
        optimizer = Muon()
    elif kind == "momentum_optimizer":
        optimizer = optimizers.SGD(momentum=options.momentum_optimizer_value)
    else:
        optimizer = optimizers.RMSprop(
            rho=options.decay, momentum=options.momentum_optimizer_value, epsilon=options.epsilon
        )
    averaging = config.optimizer.use_moving_average and pipeline.eval_config.use_moving_averages
    return UpdateRule(
        optimizer,
        config.gradient_clipping_by_norm,
        getattr(options, "weight_decay", 0.0),
        config.optimizer.moving_average_decay if averaging else 0.0,
        list(config.update_trainable_variables),
        list(filter(None, config.freeze_variables)),
    )


def build_schedule(config: TrainConfig) -> schedules.Schedule:
    if (optimizer := config.optimizer.WhichOneof("kind")) is None:
        raise ValueError("train_config has no optimizer")
    schedule = getattr(config.optimizer, optimizer).learning_rate
    if (kind := schedule.WhichOneof("kind")) is None:
        raise ValueError(f"{optimizer} has no learning_rate")
    options = getattr(schedule, kind)
    if kind == "cosine_decay_learning_rate":
        if not (options.total_steps or config.num_steps):
            raise ValueError("cosine_decay_learning_rate needs total_steps or num_steps")
        return schedules.cosine_decay(
            options.learning_rate_base,
            options.total_steps or config.num_steps,
            options.warmup_steps if options.total_steps else min(options.warmup_steps, config.num_steps / 10),
            options.warmup_learning_rate,
            options.hold_base_rate_steps,
        )
    if kind == "exponential_decay_learning_rate":
        return schedules.exponential_decay(
            options.initial_learning_rate,
            options.decay_factor,
            max(1, options.decay_steps),
            options.staircase,
            options.burnin_steps,
            options.burnin_learning_rate,
            options.min_learning_rate,
        )
    if kind == "manual_step_learning_rate":
        changes = sorted((change.step, change.learning_rate) for change in options.schedule)
        return schedules.piecewise_constant(options.initial_learning_rate, changes, options.warmup)
    return schedules.piecewise_constant(options.learning_rate)
