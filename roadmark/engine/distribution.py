"""The devices and machines that train one model together, on `tf.distribute`."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from roadmark.core.errors import RoadmarkError
from roadmark.core.quiet import native_logs_hidden
from roadmark.nets.tensorflow import tf

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Distribution:
    """By default, one device in this process."""

    strategy: tf.distribute.Strategy = field(default_factory=tf.distribute.get_strategy)
    worker: int = 0
    workers: int = 1

    @classmethod
    def for_batches_of(cls, batch_size: int) -> "Distribution":
        """The machines in `TF_CONFIG`, or else as many of this machine's GPUs as share a batch evenly."""
        worker, workers = _place_in_cluster()
        if workers > 1:
            distribution = cls(_cluster_strategy(), worker, workers)
            if batch_size % distribution.replicas:
                raise RoadmarkError(
                    f"a batch_size of {batch_size} cannot be shared evenly by {distribution.replicas} devices"
                )
            return distribution
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        count = max(count for count in range(1, len(devices) + 1) if batch_size % count == 0)
        if count < len(devices):
            log.warning(
                "Using %d of %d devices, which must share batches of %d evenly", count, len(devices), batch_size
            )
        return cls(tf.distribute.MirroredStrategy(devices[:count])) if count > 1 else cls()

    @property
    def is_chief(self) -> bool:
        """Only the chief validates and writes."""
        return self.worker == 0

    @property
    def replicas(self) -> int:
        return int(self.strategy.num_replicas_in_sync)

    def share_of(self, batch_size: int) -> range:
        """The places in a batch that this machine fills."""
        size = batch_size // self.workers
        return range(self.worker * size, (self.worker + 1) * size)

    def exchange(self, values: Sequence[float]) -> list[list[float]]:
        """Every machine's values, the chief's first. It waits for all of them."""
        if self.workers == 1:
            return [list(values)]
        row = tf.constant([values], tf.float64)
        rows = self.strategy.gather(self.strategy.experimental_distribute_values_from_function(lambda _: row), axis=0)
        return list(rows.numpy()[:: self.replicas // self.workers].tolist())

    @contextmanager
    def together(self) -> Iterator[None]:
        """Explains the errors that the loss of another machine causes."""
        lost = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError, tf.errors.InternalError)
        try:
            yield
        except lost as error:
            if self.workers == 1:
                raise
            raise RoadmarkError(
                "lost contact with another worker. Start the same command on all of them again, and training resumes"
            ) from error


def batch_sum(value: tf.Tensor) -> tf.Tensor:
    """A sum over this device's images, made into that over the whole batch.

    Losses normalise through it, so that a batch teaches the same however it is shared out.
    """
    if not tf.distribute.has_strategy():
        return value
    return tf.distribute.get_replica_context().all_reduce(tf.distribute.ReduceOp.SUM, value)


def worker_count() -> int:
    return _place_in_cluster()[1]


def _place_in_cluster() -> tuple[int, int]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        cluster = config.get("cluster", {})
        if others := sorted(set(cluster) - {"chief", "worker"}):
            raise ValueError(f"the role {others[0]!r} is not implemented, only 'chief' and 'worker'")
        tasks = [(role, index) for role in ("chief", "worker") for index in range(len(cluster.get(role, [])))]
        if len(tasks) < 2:
            return 0, 1
        if (task := (config["task"]["type"], config["task"]["index"])) not in tasks:
            raise ValueError("its task is not in its cluster")
        return tasks.index(task), len(tasks)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise RoadmarkError(f'TF_CONFIG: needs a "cluster" of workers and a "task" ({error})') from error


@cache
def _cluster_strategy() -> tf.distribute.Strategy:
    """A process can join a cluster only once, and only before TensorFlow has run anything."""
    log.info("Waiting for the other workers")
    try:
        with native_logs_hidden():
            return tf.distribute.MultiWorkerMirroredStrategy()
    except (RuntimeError, ValueError, tf.errors.OpError) as error:
        raise RoadmarkError(f"TF_CONFIG: the cluster cannot be joined ({str(error).splitlines()[0]})") from error
