"""Simulate a vehicle-mounted luminance camera, as a cross-check written without sight of the main simulator.

    python second_simulator.py OUT --rig N --train 100 --val 600

Scenes are drawn with the vehicle on the left, then mirrored for rigs on the other side. Road coordinates are
u (across, 0 at the line's centre) and v (along, 0 level with the plate), both in pixels at the plate's row.
"""

import argparse
import csv
from pathlib import Path

import cv2
import numpy as np

H, W, CROP = 480, 640, 192
UNUSABLE = ("no_line", "other_marking", "shadow", "not_level", "hidden_line")
X = np.arange(W, dtype=np.float32)[None, :]
Y = np.arange(H, dtype=np.float32)[:, None]


def step(distance, softness=1.0):
    """Ramp from 0 to 1 as a signed distance crosses zero."""
    return np.clip(distance / softness + 0.5, 0, 1)


def mix(under, over, alpha):
    return under + (over - under) * alpha


class Rig:
    """One camera mounting and the kind of road it drives on."""

    def __init__(self, seed):
        rng = np.random.default_rng([seed, 0])
        r = rng.uniform
        self.mirror = rng.random() < 0.5
        self.row, self.half_w, self.half_h = r(175, 305), r(24, 55), r(20, 52)
        self.edge, self.lean, self.bulge = r(70, 170), r(-0.15, 0.15), r(-25, 25)
        self.col = self.edge + r(10, 30) + self.half_w
        self.squareness, self.skew, self.rim = float(rng.choice([2, 4, 20, 20])), r(-0.2, 0.2), r(0, 5)
        self.plate, self.body, self.gloss = r(0.4, 0.9), 10 ** r(-1.5, -0.2), r(0.1, 0.65)
        self.width, self.slant, self.perspective = r(26, 70), r(-0.22, 0.22), r(0.03, 0.4)
        self.road, self.grain, self.yellow = r(0.07, 0.18), r(0.07, 0.2), r(0, 0.6)
        self.dashed, self.dash, self.wear = r(0.15, 0.7), r(260, 600), r(0.15, 1)
        self.noise, self.blur, self.motion, self.vignette = r(0.005, 0.035), r(0.5, 1.6), r(2, 14), r(0, 0.25)
        self.fields = {}
        for size in (1, 3, 12, 60):
            field = rng.standard_normal((2 * H // size, 2 * W // size), dtype=np.float32)
            field = cv2.resize(field, (2 * W, 2 * H), interpolation=cv2.INTER_CUBIC)
            self.fields[size] = field / field.std()

    def texture(self, rng, size):
        """A random unit-variance field with features about `size` pixels across."""
        top, left = rng.integers(H), rng.integers(W)
        return self.fields[size][top : top + H, left : left + W][:: rng.choice([-1, 1])]

    def plate_distance(self, col, row, squeeze=1.0):
        """Approximate signed distance to the plate's outline, positive inside."""
        distance = np.full((H, W), -99, np.float32)
        rows = slice(int(row - self.half_h - 12), int(row + self.half_h + 12))
        dy = Y[rows] - row
        a = np.clip(np.abs(X - col - self.skew * dy) / (self.half_w * squeeze), 0.1, 4)
        b = np.maximum(np.abs(dy) / self.half_h, 0.1)
        norm = (a**self.squareness + b**self.squareness) ** (1 / self.squareness)
        distance[rows] = (1 - norm) * min(self.half_w * squeeze, self.half_h)
        return distance


def pavement(rig, rng, u):
    """Reflectance of bare road: aggregate, patches, and sometimes a repair strip or a joint."""
    r = rng.uniform
    grain = rig.grain * (0.7 * rig.texture(rng, 1) + 0.6 * rig.texture(rng, 3))
    road = rig.road * r(0.8, 1.25) * np.exp(grain + 0.04 * rig.texture(rng, 12) + 0.07 * rig.texture(rng, 60))
    if rng.random() < 0.3:
        road *= mix(1, r(0.6, 1.25), step(r(3, 90) - np.abs(u - r(-200, 200)), 3))
    return road


def blemishes(rig, rng):
    """Cracks and stains that darken road and paint alike, without hiding the line."""
    r = rng.uniform
    canvas = np.full((H, W), 255, np.uint8)
    for _ in range(rng.poisson(0.7)):
        axes = (int(r(8, 35)), int(r(10, 70)))
        cv2.ellipse(canvas, (int(r(0, W)), int(r(0, H))), axes, r(-30, 30), 0, 360, r(165, 230), -1)
    canvas = cv2.blur(canvas, (13, 13))
    for _ in range(rng.poisson(1.2)):
        angle = r(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.15, 40)) + rng.normal(0, 0.5, 40)
        path = np.cumsum(r(4, 12) * np.stack([np.cos(angle), np.sin(angle)], 1), 0) + r((0, 0), (W, H))
        cv2.polylines(canvas, [path.astype(np.int32)], False, r(60, 150), int(r(1, 4)), cv2.LINE_AA)
    return canvas.astype(np.float32) / 255


def other_marking(rig, rng, u, v, half):
    """An arrow, a stop bar, a crossing, hatching or a diamond, level with the plate."""
    r = rng.uniform
    kind = rng.integers(5)
    v = (v - r(-25, 25)) * float(rng.choice([-1, 1]))
    if kind == 0:
        length, spread = r(130, 200), half + r(40, 70)
        head = step(spread * (v / length + 0.75) - np.abs(u)) * step(length / 4 - v)
        return np.maximum(head, step(0.7 * half - np.abs(u)) * step(v))
    if kind == 1:
        return step(r(30, 70) - np.abs(v + r(-0.25, 0.25) * u)) * step(u + r(60, 400))
    if kind == 2:
        period = half * r(2, 3) + 90
        return step(0.3 * period - np.abs((u + period / 2) % period - period / 2)) * step(r(110, 220) - np.abs(v))
    if kind == 3:
        period = r(120, 190)
        across = np.abs(u) if rng.random() < 0.5 else u
        return step(0.2 * period - np.abs((v + r(0.6, 1.3) * across) % period - period / 2))
    return step(r(10, 18) - np.abs(np.abs(u) + r(0.45, 0.7) * np.abs(v) - r(70, 100)))


def line_extent(rig, rng, status, row):
    """First and last image row of the line: past the plate's rows, or well clear of them for not_level."""
    r = rng.uniform
    above = rng.random() < 0.5
    if status == "not_level":
        gap = r(rig.half_h + 45, (row if above else H - row) - 45)
        return (row - gap - rig.dash, row - gap) if above else (row + gap, row + gap + rig.dash)
    if status == "hidden_line" or rng.random() > rig.dashed:
        return -H, 2 * H
    margin = rig.half_h + 25
    first = row - r(margin, rig.dash - margin)
    return first, first + rig.dash


def cover(rig, rng, road, u, row, half):
    """Hide the line beside the plate under another vehicle, or under soil, leaves or snow."""
    r = rng.uniform
    reach = r(105, 135)
    if rng.random() < 0.35:
        dx, dy = u + half + r(8, 20), reach - np.abs(Y - row)
        alpha = step(np.minimum(dx, dy) - 0.5 * np.maximum(30 - np.maximum(dx, dy), 0), 2)
        panel = 10 ** r(-1.5, -0.3) * np.exp(0.2 * rig.texture(rng, 60) + 0.2 * np.sin(u / r(12, 40)))
        return mix(road, mix(0.025, panel, step(np.minimum(dx, dy) - r(8, 22), 3)), alpha)
    inside = np.minimum(half + r(28, 50) - np.abs(u), reach - np.abs(Y - row))
    alpha = step(inside + 8 * rig.texture(rng, 60) + 4 * rig.texture(rng, 12), 4)
    tone = rig.road * (r(0.3, 0.6) if rng.random() < 0.6 else r(1.7, 3.5))
    return mix(road, tone * np.exp(r(0.15, 0.4) * rig.texture(rng, 12) + 0.15 * rig.texture(rng, 3)), alpha)


def illumination(rig, rng, status, u, row, half, plate_end):
    """Relative light. A harmless shadow covers both plate and line within the crop, or neither."""
    r = rng.uniform
    ragged = np.clip(rig.texture(rng, 60) + 0.4 * rig.texture(rng, 12), -2, 2) * r(0, 4)
    if status == "shadow":
        share = r(0.4, 0.6)  # the shadow's edge runs through the gap between plate and line
        side = share * (X - plate_end) + (1 - share) * (u + half) + 0.5 * ragged
        shade = step(side * float(rng.choice([-1, 1])), r(2, 10))
        if rng.random() < 0.5:
            shade *= step(r(120, 260) - np.abs(Y - row) + ragged, 10)
        return 1 - r(0.55, 0.85) * shade
    if rng.random() < 0.5:
        return np.float32(1)
    kind = rng.integers(3)
    tilt = r(-0.06, 0.06) * (X - W / 2)
    if kind == 0:
        inside = (Y - row) * float(rng.choice([-1, 1])) - r(130, 170) + tilt
    elif kind == 1:
        inside = r(135, 200) - np.abs(Y - row + tilt)
    else:
        inside = u - half - r(25, 80)
    return 1 - r(0.3, 0.8) * step(inside + ragged, r(2, 16))


def vehicle(rig, rng, road, col, row):
    """Lay the body, reflection, bracket and plate over the road. Return the scene, plate alpha and road alpha."""
    r = rng.uniform
    edge = rig.edge + rig.lean * (Y - row) + rig.bulge * ((Y - row) / 240) ** 2
    streaks = np.sin((X - edge) / r(10, 35) + rig.texture(rng, 60) * 0.6)
    body = rig.body * np.exp(r(0.05, 0.35) * streaks + 0.03 * rig.texture(rng, 3))
    body *= 1 - 0.7 * step(2 - np.abs(Y - (rig.row + 200) % H - 0.2 * X))
    ghost = rig.plate_distance(rig.edge - 0.7 * (col - rig.edge), row + 20 * rig.lean, 0.7)
    body += rig.plate * rig.gloss * r(0.7, 1.1) * step(ghost + rig.texture(rng, 12), 5)
    distance = rig.plate_distance(col, row)
    bracket = step(5 - np.abs(Y - row)) * (step(X - rig.edge + 4) * step(col - X))
    hull, mount, plate = step(edge - X, 2), np.maximum(bracket, step(distance + rig.rim)), step(distance)
    face = rig.plate * r(0.95, 1.05) * (1 + 0.02 * rig.texture(rng, 60) + 0.01 * rig.texture(rng, 3))
    return mix(mix(mix(road, body, hull), 0.04, mount), face, plate), plate, (1 - hull) * (1 - mount)


def render(rig, rng, status):
    """Return the frame, h, the crop's mask and the true ratio; the last two are None for unusable frames."""
    r = rng.uniform
    col, row = rig.col + r(-3, 3), rig.row + r(-12, 12)
    h = round(row - CROP / 2)
    half, plate_end = rig.width * r(0.85, 1.15) / 2, col + rig.half_w + rig.rim + abs(rig.skew) * rig.half_h
    centre = r(plate_end + half + 55, W - half - 45)
    scale = 1 + rig.perspective * (Y - row) / 240
    u = (X - centre - (rig.slant + r(-0.06, 0.06)) * (Y - row) - r(-8, 8) * ((Y - row) / 240) ** 2) / scale
    road = pavement(rig, rng, u)

    paint = np.zeros((H, W), np.float32)
    if status == "other_marking":
        paint = other_marking(rig, rng, u, (Y - row) / scale, half)
    elif status != "no_line":
        first, last = line_extent(rig, rng, status, row)
        paint = step(half - np.abs(u) + r(0.2, 1.2) * rig.texture(rng, 3)) * step(np.minimum(Y - first, last - Y))
    colour = max(r(0.3, 0.55) if rng.random() < rig.yellow else r(0.45, 0.9), 2.6 * rig.road)
    flakes = 0.7 * rig.texture(rng, 3) + 0.6 * rig.texture(rng, 12) + 0.4 * rig.texture(rng, 60)
    kept = 1 - 0.85 * step(flakes - 2.8 + 2.5 * rig.wear * r(0.2, 1), 0.8)
    road = mix(road, colour * (1 + 0.05 * rig.texture(rng, 3)), paint * kept) * blemishes(rig, rng)
    if status == "hidden_line":
        road = cover(rig, rng, road, u, row, half)

    # The vehicle moves with the camera, so only the road smears.
    scene, plate, visible = vehicle(rig, rng, road, col, row)
    smear = visible * (cv2.blur(road, (1, 1 + 2 * round(r(0, rig.motion) / 2))) - road)
    level = 10 ** r(1, 5)  # cd/m2 of a white surface in full light
    light = level * illumination(rig, rng, status, u, row, half, plate_end)
    light = light * (1 - rig.vignette * ((X - W / 2) ** 2 + (Y - H / 2) ** 2) / 400**2)

    mask = ratio = None
    if status == "ok":
        mask = np.where(plate > 0.5, 1, 2 * (paint > 0.5))[h : h + CROP].astype(np.uint8)
        sharp = (scene * light)[h : h + CROP]
        ratio = float(sharp[mask == 2].mean() / sharp[mask == 1].mean())
    frame = np.maximum(cv2.GaussianBlur((scene + smear) * light, (0, 0), rig.blur * r(0.8, 1.2)), 0)
    sigma = np.sqrt((rig.noise * frame) ** 2 + rig.noise * 0.15 * frame)
    frame = np.clip(frame + sigma * rng.standard_normal((H, W), dtype=np.float32), 0.01, 1e5).astype(np.float32)
    if rig.mirror:
        frame, mask = cv2.flip(frame, 1), None if mask is None else cv2.flip(mask, 1)
    return frame, h, mask, ratio


def write_drive(drive, rig, rng, count, usable_share):
    """Write one split in the authors' layout, with truth.csv beside it."""
    for name in ("ok", "not_ok", "npy", "labeled"):
        (drive / name).mkdir(parents=True)
    usable = round(count * usable_share)
    statuses = ["ok"] * usable + [UNUSABLE[i % len(UNUSABLE)] for i in range(count - usable)]
    rng.shuffle(statuses)
    with (drive / "truth.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["frame", "status", "ratio"])
        for index, status in enumerate(statuses):
            stem = f"{drive.parent.name}_{index:05d}"
            frame, h, mask, ratio = render(rig, rng, status)
            np.save(drive / ("ok" if status == "ok" else "not_ok") / f"{stem}.npy", frame)
            if status == "ok":
                np.save(drive / "npy" / f"{stem}.npy", h)
                (drive / "labeled" / f"{stem}.png").write_bytes(cv2.imencode(".png", mask)[1].tobytes())
            table.writerow([f"{stem}.npy", status, "" if ratio is None else f"{ratio:.6f}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="folder to write train/ and val/ into")
    parser.add_argument("--rig", type=int, default=0, help="seed that picks the rig")
    parser.add_argument("--train", type=int, default=100, help="number of training frames")
    parser.add_argument("--val", type=int, default=600, help="number of validation frames")
    args = parser.parse_args()
    if min(args.rig, args.train, args.val) < 0:
        parser.error("--rig, --train and --val must not be negative")
    if any((args.out / split / "drive").exists() for split in ("train", "val")):
        parser.error(f"{args.out} already holds a drive; choose another folder")
    cv2.setNumThreads(1)
    rig = Rig(args.rig)
    for stream, (split, count, share) in enumerate([("train", args.train, 0.4), ("val", args.val, 1 / 3)], 1):
        write_drive(args.out / split / "drive", rig, np.random.default_rng([args.rig, stream]), count, share)


if __name__ == "__main__":
    main()
