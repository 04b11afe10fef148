"""A rig: all that stays the same during a drive. The vehicle is on the left until the finished frame is flipped."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Points, box_around
from roadmark.retroreflection.simulation.shapes import rounded_box, turned


@dataclass(frozen=True)
class Body:
    edge: float  # its x at the plate's height; at 0 or below it is out of view
    slant: float
    bulge: float
    reflectance: float
    gloss: float  # the share of the road and plate that it mirrors
    squeeze: float  # how much narrower they look in it
    seams: tuple[float, ...]  # the y of each gap between panels


@dataclass(frozen=True)
class Plate:
    outline: Points
    reflectance: float
    frame_width: float  # of a dark border, as a share of the plate
    arm_width: float
    arm_reflectance: float


@dataclass(frozen=True)
class Optics:
    blur: float  # lengths are shares of the frame's width
    motion_blur: float
    noise: float  # relative to the signal, in good light
    vignetting: float
    flips: tuple[int, int]  # the step through rows and through columns


@dataclass(frozen=True)
class Rig:
    body: Body
    plate: Plate
    optics: Optics
    line_width: float
    line_slant: float
    perspective: float  # how much wider the road looks at the bottom than at the top


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_rig(rng: Generator) -> Rig:
    def sometimes(chance: float, low: float, high: float) -> float:
        return rng.uniform(low, high) if rng.random() < chance else 0.0

    body = Body(
        edge=rng.uniform(0.05, 0.3) if rng.random() < 0.85 else -0.1,
        slant=rng.normal(0, 0.06),
        bulge=sometimes(0.5, -0.25, 0.1),
        reflectance=log_uniform(0.015, 0.7, rng),
        gloss=sometimes(0.85, 0.1, 0.85),
        squeeze=rng.uniform(0.9, 1.8),
        seams=tuple(rng.uniform(0, 1, rng.integers(3))),
    )
    radii = np.array([log_uniform(0.025, 0.11, rng), log_uniform(0.035, 0.16, rng)])
    shape = box_around(rounded_box(2)) if rng.random() < 0.55 else rounded_box(rng.choice([1.2, 2, 2, 4, 8]))
    shape = shape * np.column_stack([1 + sometimes(0.4, -0.25, 0.25) * shape[:, 1], np.ones(len(shape))])
    shape = turned(shape * radii, sometimes(0.6, -0.25, 0.25))
    reach = np.abs(shape).max(axis=0)
    gap = rng.uniform(0.003, 0.12) if body.edge > 0 else rng.uniform(0.12, 0.4)
    centre = np.array([body.edge + gap + reach[0], rng.uniform(reach[1] + 0.06, 0.94 - reach[1])])
    plate = Plate(
        outline=shape + centre,
        reflectance=log_uniform(0.16, 0.95, rng),
        frame_width=sometimes(0.4, 0.05, 0.25),
        arm_width=sometimes(0.65, 0.01, 0.05),
        arm_reflectance=log_uniform(0.02, 0.35, rng),
    )
    optics = Optics(
        blur=rng.uniform(0.3, 2.4) / 640,
        motion_blur=sometimes(0.7, 0, 22) / 640,
        noise=log_uniform(0.004, 0.05, rng),
        vignetting=sometimes(0.6, 0, 0.25),
        flips=(int(rng.choice([1, -1])), int(rng.choice([1, -1]))),
    )
    return Rig(body, plate, optics, log_uniform(0.022, 0.12, rng), rng.normal(0, 0.1), sometimes(0.6, 0, 0.6))
