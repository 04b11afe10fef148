import numpy as np
import pytest

from roadmark.engine.muon import Muon, orthogonalise
from roadmark.nets.tensorflow import tf


@pytest.mark.parametrize("shape", [(20, 90), (90, 20)])
def test_directions_stay_and_their_strengths_are_evened_out(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).standard_normal(shape), full_matrices=False)
    matrix = left * np.geomspace(1e-6, 1e-4, 20) @ right
    strengths = left.T @ orthogonalise(tf.constant(matrix, tf.float32)).numpy() @ right.T
    assert strengths == pytest.approx(0.92 * np.eye(20), abs=0.3)


@pytest.mark.parametrize("rank", [1, 3, 40])
def test_a_gradient_of_few_directions_gains_no_others(rank):
    rng = np.random.default_rng(rank)
    matrix = rng.standard_normal((2304, rank)) @ rng.standard_normal((rank, 256))
    strengths = np.linalg.svd(orthogonalise(tf.constant(matrix, tf.float32)), compute_uv=False)
    assert strengths == pytest.approx(0.92 * (np.arange(256) < rank), abs=0.3)


def test_a_large_kernel_is_evened_out_in_blocks_and_moves_as_far():
    matrix = np.random.default_rng(0).standard_normal((300, 900)) * np.geomspace(1, 20, 300)[:, None]
    evened = orthogonalise(tf.constant(matrix, tf.float32)).numpy()
    assert np.linalg.norm(evened, axis=1) == pytest.approx(0.92, abs=0.3)
    assert ((evened * matrix).sum(axis=1) > 0.6 * np.linalg.norm(matrix, axis=1)).all()


def test_a_kernel_moves_by_the_rate_whatever_its_gradient_and_a_bias_as_in_adam():
    gradient = tf.random.stateless_normal((3, 3, 8, 16), [1, 2])
    kernels, bias = [tf.Variable(tf.zeros_like(gradient)) for _ in range(3)], tf.Variable([0.0, 0.0])
    optimizer = Muon()
    optimizer.learning_rate = 0.1
    gradients = [gradient, 1000 * gradient, 0 * gradient, tf.constant([5.0, -0.01])]
    optimizer.apply_gradients(zip(gradients, [*kernels, bias], strict=True))
    small, large, untouched = (kernel.numpy() for kernel in kernels)
    assert small == pytest.approx(large, abs=1e-5) and not untouched.any()
    assert small.std() == pytest.approx(0.02, rel=0.3) and (small * gradient.numpy()).sum() < 0
    assert bias.numpy() == pytest.approx([-0.1, 0.1], rel=1e-3)
