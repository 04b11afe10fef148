"""The Muon optimiser (Jordan et al., 2024), with steps as large as Adam's (Liu et al., 2025)."""

from functools import reduce
from typing import Any

from roadmark.nets.tensorflow import keras, tf

_MOMENTUM = 0.95
_STEP_RMS = 0.2  # about Adam's, so one learning rate serves both
_NARROWEST = 16  # thinner kernels are heads and depthwise filters, which are left to Adam
_WIDEST_BLOCK = 256  # the work grows with its square
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Muon(keras.optimizers.legacy.Adam):
    """Moves each kernel as far in its rare directions as in its common ones. Other variables follow Adam."""

    def __init__(self) -> None:
        super().__init__(epsilon=1e-8, name="Muon")

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable, apply_state: Any = None) -> tf.Operation:
        if len(var.shape) < 2 or var.shape[-1] < _NARROWEST:
            return super()._resource_apply_dense(grad, var, apply_state)
        slot = self.get_slot(var, "m")
        momentum = slot.assign(_MOMENTUM * slot + grad)
        matrix = tf.reshape(grad + _MOMENTUM * momentum, [-1, var.shape[-1]])
        direction = tf.reshape(orthogonalise(matrix), var.shape)
        rate = self._decayed_lr(var.dtype.base_dtype) * _STEP_RMS * max(matrix.shape) ** 0.5
        return var.assign_sub(rate * direction, read_value=False)


def orthogonalise(matrix: tf.Tensor) -> tf.Tensor:
    """The matrix with all its singular values near 1, or where it is large, those of each block of its shorter side."""
    rows, columns = matrix.shape
    if rows < columns:
        return tf.transpose(orthogonalise(tf.transpose(matrix)))
    blocks = tf.split(matrix, [min(_WIDEST_BLOCK, columns - at) for at in range(0, columns, _WIDEST_BLOCK)], axis=1)
    return tf.concat([_newton_schulz(block) for block in blocks], axis=1)


def _newton_schulz(tall: tf.Tensor) -> tf.Tensor:
    """It iterates on the Gram matrix, which for a 3x3 kernel is a third of the work.

    That needs float32: in bfloat16, rounding gives the Gram matrix negative eigenvalues, and they diverge.
    """
    linear, cubic, quintic = _QUINTIC
    tall, identity = tf.math.l2_normalize(tall, epsilon=1e-30), tf.eye(tall.shape[1])
    gram, factors = tf.matmul(tall, tall, transpose_a=True), []
    for _ in range(_ITERATIONS):
        factors.append(factor := linear * identity + gram @ (cubic * identity + quintic * gram))
        gram = factor @ gram @ factor
    return tall @ reduce(tf.matmul, factors)
