"""A network with its loss and optimiser: one step of gradient descent, and the state needed to go on."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.quiet import quiet_at_first
from roadmark.engine.distribution import Distribution, batch_sum
from roadmark.engine.resuming import START_AFRESH
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.nets.weights import Arrays, HasWeights, assign, name_of, values_of

log = logging.getLogger(__name__)

_UNAVERAGED = "unaveraged/"


@dataclass(frozen=True)
class UpdateRule:
    optimizer: keras.optimizers.legacy.Optimizer  # these have fused kernels, which a CPU needs
    clip_norm: float = 0.0
    weight_decay: float = 0.0  # decoupled, on kernels only
    average_decay: float = 0.0  # above 0, the model is a moving average of the trained weights
    only: Sequence[str] = ()  # regular expressions; with any, only the variables that they match are trained
    frozen: Sequence[str] = ()

    def trained_among(self, variables: Sequence[tf.Variable]) -> list[tf.Variable]:
        names = [variable.name for variable in variables]
        chosen = (_matching(self.only, names) if self.only else set(names)) - _matching(self.frozen, names)
        if not chosen:
            raise ValueError("every variable is frozen, so there is nothing to train")
        if len(chosen) < len(names):
            log.info("%d of %d variables are frozen", len(names) - len(chosen), len(names))
        return [variable for variable in variables if variable.name in chosen]


def _matching(patterns: Sequence[str], names: Sequence[str]) -> set[str]:
    """As in the API's `model_main`, a pattern may match any part of a name, which ends in `:0`."""
    matched = set()
    for pattern in patterns:
        try:
            found = set(filter(re.compile(pattern).search, names))
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression ({error.msg})") from error
        if not found:
            scopes = list(dict.fromkeys(name.partition("/")[0] for name in names))
            raise ValueError(
                f"the pattern {pattern!r} matches no trainable variable. Their names are like {names[0]}, "
                f"and begin with {first_few(scopes, 8)}"
            )
        matched |= found
    return matched


class Switch(NamedTuple):
    """A change in how the losses are computed, part of the way through a run."""

    share_done: float
    apply: Callable[[], None]


class TrainStep:
    def __init__(
        self,
        network: HasWeights,
        losses: Callable[[Tensors], Tensors],
        rule: UpdateRule,
        batch_spec: Mapping[str, tf.TensorSpec],
        distribution: Distribution | None = None,
        switch: Switch | None = None,
    ) -> None:
        """`losses` takes a device's part of a batch and returns named terms. Their sum is minimised, as a mean over
        the devices. In a `distribution`, the network, the rule and this step must be made in the scope of its strategy.
        """
        self.distribution = distribution or Distribution()
        self._network = network
        self._losses = losses
        self._rule = rule
        self._batch_spec = dict(batch_spec)
        self._switch = switch
        self._trained = rule.trained_among(network.trainable_variables)
        rule.optimizer._create_all_weights(self._trained)  # now, so that a checkpoint can fill them
        if isinstance(rule.optimizer, keras.optimizers.legacy.RMSprop):
            for variable in self._trained:  # as in TensorFlow 1; from zero, the first steps would be huge
                rule.optimizer.get_slot(variable, "rms").assign(tf.ones_like(variable))
        averaged = self._trained if rule.average_decay else []
        self._averages = [
            tf.Variable(variable.numpy(), trainable=False, name=name_of(variable)) for variable in averaged
        ]
        self._compiled_step = self._compile()

    def run(self, batch: Arrays, learning_rate: float, share_done: float) -> dict[str, float]:
        """Learns from one batch, and returns its loss terms."""
        if self._switch and share_done >= self._switch.share_done:
            self._switch.apply()
            assign(self._network.weights, values_of(self._network.weights))  # the devices' statistics become their mean
            self._switch, self._compiled_step = None, self._compile()
        self._rule.optimizer.learning_rate = learning_rate
        return {name: float(value) for name, value in self._compiled_step(batch).items()}

    def state(self) -> tuple[Arrays, Arrays]:
        """The model's weights, and what else `restore` needs."""
        weights, averages = values_of(self._network.weights), values_of(self._averages)
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise RoadmarkError("the weights became NaN. The last good checkpoint is kept; lower the learning rate")
        unaveraged = {_UNAVERAGED + name: weights[name] for name in averages}
        return weights | averages, values_of(self._rule.optimizer.weights) | unaveraged

    def restore(self, weights: Arrays, rest: Arrays) -> None:
        assign(self._network.weights, {name: rest.get(_UNAVERAGED + name, array) for name, array in weights.items()})
        assign(self._averages, weights)
        try:
            assign(self._rule.optimizer.weights, rest)
        except ValueError as error:
            raise ValueError(
                f"it was trained with another optimiser, or with other variables frozen. {START_AFRESH}"
            ) from error

    def _compile(self) -> Callable[[Arrays], Tensors]:
        return quiet_at_first(tf.function(self._step, input_signature=[self._batch_spec], autograph=False))

    def _step(self, batch: Tensors) -> Tensors:
        strategy, rule = self.distribution.strategy, self._rule
        devices = self.distribution.replicas // self.distribution.workers

        def part(context: tf.distribute.experimental.ValueContext) -> Tensors:
            index = context.replica_id_in_sync_group % devices
            return {name: tf.split(values, devices)[index] for name, values in batch.items()}

        terms = strategy.run(self._descend, (strategy.experimental_distribute_values_from_function(part),))
        if rule.weight_decay:
            shrink = rule.optimizer.learning_rate * rule.weight_decay
            for kernel in (variable for variable in self._trained if len(variable.shape) > 1):
                kernel.assign_sub(kernel * shrink)
        for average, variable in zip(self._averages, self._trained, strict=False):
            average.assign_add((variable - average) * (1 - rule.average_decay))
        return strategy.experimental_local_results(terms)[0]

    def _descend(self, part: Tensors) -> Tensors:
        with tf.GradientTape() as tape:
            terms = self._losses(part)
            total = tf.add_n(list(terms.values()))
        gradients = tape.gradient(total, self._trained, unconnected_gradients=tf.UnconnectedGradients.ZERO)
        if (replicas := self.distribution.replicas) > 1:
            gradients, terms = tf.nest.map_structure(lambda summed: summed / replicas, batch_sum((gradients, terms)))
        if self._rule.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._rule.clip_norm)
        pairs = zip(gradients, self._trained, strict=True)
        self._rule.optimizer.apply_gradients(pairs, experimental_aggregate_gradients=False)
        return terms
