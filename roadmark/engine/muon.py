"""The Muon optimiser (Jordan et al., 2024), with steps as large as Adam's (Liu et al., 2025)."""

from typing import Any

from roadmark.nets.tensorflow import keras, tf

_MOMENTUM = 0.95
_STEP_RMS = 0.2  # about Adam's, so one learning rate serves both
_NARROWEST = 16  # thinner kernels are heads and depthwise filters, which are left to Adam
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Muon(keras.optimizers.legacy.Adam):
    """Moves each kernel as far in its rare directions as in its common ones. Other variables follow Adam."""

    def __init__(self, bfloat16: bool) -> None:
        super().__init__(epsilon=1e-8, name="Muon")
        self._working_type = tf.bfloat16 if bfloat16 else tf.float32

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable, apply_state: Any = None) -> tf.Operation:
        if len(var.shape) < 2 or var.shape[-1] < _NARROWEST:
            return super()._resource_apply_dense(grad, var, apply_state)
        slot = self.get_slot(var, "m")
        momentum = slot.assign(_MOMENTUM * slot + grad)
        matrix = tf.reshape(grad + _MOMENTUM * momentum, [-1, var.shape[-1]])
        direction = tf.reshape(orthogonalise(matrix, self._working_type), var.shape)
        rate = self._decayed_lr(var.dtype.base_dtype) * _STEP_RMS * max(matrix.shape) ** 0.5
        return var.assign_sub(rate * direction, read_value=False)


def orthogonalise(matrix: tf.Tensor, working_type: tf.DType = tf.float32) -> tf.Tensor:
    """The matrix with all its singular values near 1, by Newton-Schulz iteration."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    linear, cubic, quintic = _QUINTIC
    estimate = tf.cast(tf.math.l2_normalize(matrix, epsilon=1e-30), working_type)
    identity = tf.eye(min(matrix.shape), dtype=working_type)
    for _ in range(_ITERATIONS):
        gram = tf.matmul(estimate, estimate, transpose_a=is_tall, transpose_b=not is_tall)
        factor = linear * identity + tf.matmul(gram, cubic * identity + quintic * gram)
        estimate = tf.matmul(estimate, factor) if is_tall else tf.matmul(factor, estimate)
    return tf.cast(estimate, matrix.dtype)
