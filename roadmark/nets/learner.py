"""A network with its loss and optimiser: one step of gradient descent, and the state needed to go on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from roadmark.core.quiet import quiet_at_first
from roadmark.core.tensorflow import keras, tf
from roadmark.nets.weights import Arrays, HasWeights, assign, name_of, values_of

Tensors = dict[str, tf.Tensor]
_UNAVERAGED = "unaveraged/"


@dataclass(frozen=True)
class UpdateRule:
    optimizer: keras.optimizers.legacy.Optimizer  # these have fused kernels, which a CPU needs
    clip_norm: float = 0.0
    weight_decay: float = 0.0  # decoupled, on kernels only
    average_decay: float = 0.0  # above 0, the model is a moving average of the trained weights
    trains: Callable[[str], bool] = lambda _name: True


class Learner:
    def __init__(
        self,
        network: HasWeights,
        losses: Callable[[Tensors], Tensors],
        rule: UpdateRule,
        batch_spec: Mapping[str, tf.TensorSpec],
    ) -> None:
        """`losses` takes a batch and returns named terms, whose sum is minimised."""
        self._network = network
        self._losses = losses
        self._rule = rule
        self._trained = [variable for variable in network.trainable_variables if rule.trains(name_of(variable))]
        if not self._trained:
            raise ValueError("every variable is frozen, so there is nothing to train")
        rule.optimizer._create_all_weights(self._trained)  # now, so that a checkpoint can fill them
        if isinstance(rule.optimizer, keras.optimizers.legacy.RMSprop):
            for variable in self._trained:  # as in TensorFlow 1; from zero, the first steps would be huge
                rule.optimizer.get_slot(variable, "rms").assign(tf.ones_like(variable))
        averaged = self._trained if rule.average_decay else []
        self._averages = [tf.Variable(variable, trainable=False, name=name_of(variable)) for variable in averaged]
        self._compiled_step = quiet_at_first(
            tf.function(self._step, input_signature=[dict(batch_spec)], autograph=False)
        )

    def step(self, batch: Arrays, learning_rate: float) -> dict[str, float]:
        """Learns from one batch, and returns its loss terms."""
        self._rule.optimizer.learning_rate = learning_rate
        return {name: float(value) for name, value in self._compiled_step(batch).items()}

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Inside, the network holds the weights that an export would."""
        variables = self._trained[: len(self._averages)]
        own = values_of(variables)
        assign(variables, values_of(self._averages))
        try:
            yield
        finally:
            assign(variables, own)

    def state(self) -> tuple[Arrays, Arrays]:
        """The model's weights, and what else `restore` needs."""
        weights, averages = values_of(self._network.weights), values_of(self._averages)
        unaveraged = {_UNAVERAGED + name: weights[name] for name in averages}
        return weights | averages, values_of(self._rule.optimizer.weights) | unaveraged

    def restore(self, weights: Arrays, rest: Arrays) -> None:
        assign(self._network.weights, {name: rest.get(_UNAVERAGED + name, array) for name, array in weights.items()})
        assign(self._averages, weights)
        try:
            assign(self._rule.optimizer.weights, rest)
        except ValueError as error:
            raise ValueError("it was trained with another optimiser, or with other variables frozen") from error

    def _step(self, batch: Tensors) -> Tensors:
        rule = self._rule
        with tf.GradientTape() as tape:
            terms = self._losses(batch)
            total = tf.add_n(list(terms.values()))
        gradients = tape.gradient(total, self._trained, unconnected_gradients=tf.UnconnectedGradients.ZERO)
        if rule.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, rule.clip_norm)
        rule.optimizer.apply_gradients(zip(gradients, self._trained, strict=True))
        if rule.weight_decay:
            shrink = rule.optimizer.learning_rate * rule.weight_decay
            for kernel in (variable for variable in self._trained if len(variable.shape) > 1):
                kernel.assign_sub(kernel * shrink)
        for average, variable in zip(self._averages, self._trained, strict=False):
            average.assign_add((variable - average) * (1 - rule.average_decay))
        return terms
