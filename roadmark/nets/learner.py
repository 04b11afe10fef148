"""A network with its loss and optimiser: one step of gradient descent, and the state needed to go on."""

from collections.abc import Callable
from dataclasses import dataclass

from roadmark.core.tensorflow import keras, tf
from roadmark.nets.weights import Arrays, assign, values_of

Tensors = dict[str, tf.Tensor]


@dataclass(frozen=True)
class UpdateRule:
    optimizer: keras.optimizers.legacy.Optimizer  # these have fused kernels, which a CPU needs
    clip_norm: float = 0.0
    weight_decay: float = 0.0  # decoupled, on kernels only


class Learner:
    def __init__(self, network: keras.Model, losses: Callable[[Tensors], Tensors], rule: UpdateRule) -> None:
        """`losses` takes a batch and returns named terms, whose sum is minimised."""
        self._network = network
        self._losses = losses
        self._rule = rule
        self._trained = network.trainable_variables
        rule.optimizer._create_all_weights(self._trained)  # now, so that a checkpoint can fill them
        self._compiled_step = tf.function(self._step, autograph=False)

    def step(self, batch: Arrays, learning_rate: float) -> dict[str, float]:
        """Learns from one batch, and returns its loss terms."""
        self._rule.optimizer.learning_rate = learning_rate
        return {name: float(value) for name, value in self._compiled_step(batch).items()}

    def weights(self) -> Arrays:
        return values_of(self._network.weights)

    def optimizer_state(self) -> Arrays:
        return values_of(self._rule.optimizer.weights)

    def restore(self, weights: Arrays, optimizer_state: Arrays) -> None:
        assign(self._network.weights, weights)
        assign(self._rule.optimizer.weights, optimizer_state)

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
        return terms
