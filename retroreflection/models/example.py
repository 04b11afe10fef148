"""What a network's targets are made from."""

from dataclasses import dataclass

from roadmark.retroreflection.scene import Plane, Scene, Status


@dataclass(frozen=True)
class Example:
    view: Scene
    status: Status
    plate_known: bool
    line_known: Plane  # 1 where the line's mask is labelled
