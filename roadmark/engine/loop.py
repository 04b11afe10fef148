"""The training loop: when to step, validate, save and stop."""

import itertools
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Protocol

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from roadmark.core.errors import RoadmarkError
from roadmark.core.progress import parallel_map, progress
from roadmark.core.signals import signals_held
from roadmark.engine.resuming import Position
from roadmark.engine.schedules import Schedule
from roadmark.engine.step import TrainStep
from roadmark.io.files import writing
from roadmark.nets.weights import Arrays

_SECONDS_BETWEEN_SAVES = 60
_STEPS_BETWEEN_SUMMARIES = 20


@dataclass(frozen=True)
class Plan:
    steps: int  # 0 for no limit but the time
    learning_rate: Schedule
    minutes: float | None = None
    validations: int = 10
    save_every: int | None = None  # steps; it saves every minute in any case

    def share_done(self, position: Position) -> float:
        """A time limit compresses the whole schedule, so that a short run still ends at a low rate."""
        by_time = position.seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(position.step / self.steps if self.steps else 0.0, by_time))

    def rate_at(self, position: Position) -> float:
        return self.learning_rate(
            max(position.step, self.share_done(position) * self.steps) if self.minutes else position.step
        )


class Task(Protocol):
    """What the loop needs to know about the job."""

    def batch(self, step: int) -> Arrays:
        """This machine's part of the batch for a step. It depends on nothing else, which makes resuming exact."""

    def validate(self, position: Position) -> dict[str, float]: ...

    def save(self, position: Position) -> None: ...


class TensorBoardLog:
    """Scalars for TensorBoard. Points beyond `first_step` that a killed run left behind are hidden."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.roadmark"
        self._append(Event(file_version="brain.Event:2"))
        self._append(Event(step=first_step + 1, session_log={"status": "START"}))

    def add(self, step: int, scalars: dict[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())


def run_training(train_step: TrainStep, task: Task, plan: Plan, position: Position, log_folder: Path) -> None:
    """Trains from `position` to the end of the plan. Ctrl-C and SIGTERM save before they stop it.

    The machines of a distribution all go by the chief's clock, so they validate, save and stop at the same steps.
    """
    distribution = train_step.distribution
    add_scalars = (
        TensorBoardLog(log_folder, position.step).add if distribution.is_chief else lambda _step, _scalars: None
    )
    losses: dict[str, list[float]] = defaultdict(list)
    started, saved_at = time.monotonic() - position.seconds, position.seconds
    done = plan.share_done(position)
    bar_format = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with (
        progress(None, "Training", total=1, initial=done, bar_format=bar_format) as bar,
        signals_held() as stop,  # weights are inconsistent in the middle of a step
    ):
        for batch in parallel_map(task.batch, itertools.count(position.step), workers=1):
            rate = plan.rate_at(position)
            terms = train_step.run(batch, rate, done)
            if not math.isfinite(loss := sum(terms.values())):
                raise RoadmarkError(
                    f"the loss became {loss} at step {position.step + 1}. The last good checkpoint is kept; "
                    "lower the learning rate or set gradient_clipping_by_norm"
                )
            clocks, stops = zip(*distribution.exchange([time.monotonic() - started, stop.is_set()]), strict=True)
            position.step, position.seconds = position.step + 1, clocks[0]
            before, done = done, plan.share_done(position)
            for name, value in {"total": loss, **terms}.items():
                losses[f"loss/{name}"].append(value)
            if position.step % _STEPS_BETWEEN_SUMMARIES == 0 or done == 1:
                means = {name: fmean(values) for name, values in losses.items()}
                add_scalars(position.step, means | {"learning_rate": rate})
                bar.set_postfix_str(f"step {position.step}, loss {means['loss/total']:.3f}", refresh=False)
                losses.clear()
            bar.update(done - bar.n)
            if validating := int(done * plan.validations) > int(before * plan.validations):
                add_scalars(position.step, task.validate(position))
            save_due = plan.save_every and position.step % plan.save_every == 0
            if validating or save_due or any(stops) or position.seconds - saved_at > _SECONDS_BETWEEN_SAVES:
                task.save(position)
                saved_at = position.seconds
            if done == 1:
                return
            if any(stops):
                raise KeyboardInterrupt
