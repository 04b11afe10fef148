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

_TRAINING_ROLES, _EVALUATOR = ("chief", "worker"), "evaluator"


@dataclass(frozen=True)
class Cluster:
    """What `TF_CONFIG` says. An evaluator takes no part in training, whether or not the cluster lists it."""

    addresses: tuple[tuple[str, tuple[str, ...]], ...]  # of each role that trains
    task: tuple[str, int]  # this process's role and index

    @classmethod
    def from_environment(cls) -> "Cluster":
        try:
            config = json.loads(os.environ.get("TF_CONFIG") or "{}")
            roles, task = config.get("cluster", {}), config.get("task", {})
            if others := sorted({*roles, task.get("type", "chief")} - {*_TRAINING_ROLES, _EVALUATOR}):
                raise ValueError(f"the role {others[0]!r} is not implemented, only 'chief', 'worker' and 'evaluator'")
            addresses = tuple((role, tuple(roles[role])) for role in _TRAINING_ROLES if roles.get(role))
            cluster = cls(addresses, (task.get("type", ""), int(task.get("index", 0))))
            if cluster.trainers and task and not cluster.is_evaluator and cluster.task not in cluster.trainers:
                raise ValueError("its task is not in its cluster")
            if len(cluster.trainers) > 1 and not task:
                raise ValueError("it has no task")
            return cluster
        except (AttributeError, TypeError, ValueError) as error:
            raise RoadmarkError(f'TF_CONFIG: needs a "cluster" of workers and a "task" ({error})') from error

    @property
    def trainers(self) -> list[tuple[str, int]]:
        return [(role, index) for role, machines in self.addresses for index in range(len(machines))]

    @property
    def is_evaluator(self) -> bool:
        return self.task[0] == _EVALUATOR


@dataclass(frozen=True)
class Distribution:
    """By default, one device in this process."""

    strategy: tf.distribute.Strategy = field(default_factory=tf.distribute.get_strategy)
    worker: int = 0
    workers: int = 1

    @classmethod
    def for_batches_of(cls, batch_size: int) -> "Distribution":
        """The machines in `TF_CONFIG`, or else as many of this machine's GPUs as share a batch evenly."""
        if len((cluster := Cluster.from_environment()).trainers) > 1:
            distribution = cls(_join(cluster), cluster.trainers.index(cluster.task), len(cluster.trainers))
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


@cache
def _join(cluster: Cluster) -> tf.distribute.Strategy:
    """A process can join a cluster only once, and only before TensorFlow has run anything."""
    log.info("Waiting for the other workers")
    resolver = tf.distribute.cluster_resolver.SimpleClusterResolver(
        tf.train.ClusterSpec({role: list(machines) for role, machines in cluster.addresses}),
        task_type=cluster.task[0],
        task_id=cluster.task[1],
        num_accelerators={"GPU": len(tf.config.list_physical_devices("GPU"))},
    )
    try:
        with native_logs_hidden():
            return tf.distribute.MultiWorkerMirroredStrategy(resolver)
    except (RuntimeError, ValueError, tf.errors.OpError) as error:
        raise RoadmarkError(f"TF_CONFIG: the cluster cannot be joined ({str(error).splitlines()[0]})") from error
