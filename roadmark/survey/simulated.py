"""Writes a simulated drive with known markings and a known worn stretch: video, luminance frames and a GPS track."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from roadmark.core.markings import Size
from roadmark.core.progress import parallel_map, progress
from roadmark.io.files import PathLike, json_bytes, local_path
from roadmark.io.outputs import OutputFolder
from roadmark.io.video.writing import writing_video
from roadmark.retroreflection.simulation.drives import START, Shot, shuffled_kinds, write_shots
from roadmark.retroreflection.simulation.frames import Stretch
from roadmark.retroreflection.simulation.rigs import random_rig
from roadmark.retroreflection.simulation.textures import generated_textures
from roadmark.simulation.drive import Drive

VIDEO, TRACK, FRAMES, TRUTH = f"dashcam_{START:%Y%m%d_%H%M%S}Z.mp4", "track.gpx", "luminance", "truth.json"
_SOUND_PAINT, _WORN_PAINT = 0.7, 0.38  # reflectances
_LUMINANCE_RATE = 4
_GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1" version="1.1" creator="roadmark">
<trk><name>Simulated drive</name><trkseg>
{}</trkseg></trk>
</gpx>
"""


@dataclass(frozen=True)
class SimulatedDrive:
    video: Path
    track: Path
    frames: Path
    min_ratio: float  # halfway between the sound line and the worn


def write_drive(
    out: PathLike, drive: Drive, rig: int | None, size: Size = (960, 540), rate: float = 15
) -> SimulatedDrive:
    """`rig` is a number as for `retro simulate`. Without one, there are no luminance frames."""
    folder = local_path(out)
    with OutputFolder(folder, "simulate-drive").replacing([VIDEO, TRACK, TRUTH]) as output:
        _film(output.staged_path(VIDEO), drive, size, rate)
        output.write(TRACK, gpx_of(drive))
        truth = [{"class": m.label, "distance_m": m.distance, "position": drive.place_of(m)} for m in drive.markings]
        output.write(TRUTH, json_bytes({"simulated": True, "worn_m": drive.worn, "markings": truth}, indent=1))
    min_ratio = 0.0 if rig is None else write_luminance(folder / FRAMES, drive, rig)
    return SimulatedDrive(folder / VIDEO, folder / TRACK, folder / FRAMES, min_ratio)


def write_card(out: PathLike, drive: Drive, start: datetime, size: Size = (960, 540), rate: float = 15) -> Path:
    """As a dashcam that writes a GPX file beside its clip would."""
    clip, track = (f"DCIM/{start:%Y%m%d_%H%M%S}.{suffix}" for suffix in ("mp4", "gpx"))
    with OutputFolder(local_path(out), "simulate-drive").replacing([clip, track]) as output:
        _film(output.staged_path(clip), drive, size, rate)
        output.write(track, gpx_of(drive, start=start))
    return output.folder / "DCIM"


def _film(path: Path, drive: Drive, size: Size, rate: float) -> None:
    moments = np.arange(0, drive.seconds, 1 / rate)
    with writing_video(path, rate) as add_frame:
        pictures = parallel_map(lambda seconds: drive.render(seconds, size), moments.tolist(), ahead=2)
        for index, picture in enumerate(progress(pictures, "Filming", total=len(moments), unit=" frames")):
            add_frame(picture, index / rate)


def gpx_of(drive: Drive, noise: float = 1.0, start: datetime = START) -> bytes:
    points = "".join(
        f'<trkpt lat="{latitude:.7f}" lon="{longitude:.7f}"><time>'
        f"{start + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>\n"
        for seconds, (longitude, latitude) in enumerate(drive.gps_fixes(noise).tolist())
    )
    return _GPX.format(points).encode()


def write_luminance(folder: Path, drive: Drive, number: int) -> float:
    """Returns the ratio halfway between the sound line and the worn."""
    rig, rng = random_rig(np.random.default_rng(number)), np.random.default_rng([number, drive.seed, 0, 1])
    road, shots = Stretch(light=4000, road=0.1, paint=_SOUND_PAINT, wear=0.05), []
    for index, status in enumerate(shuffled_kinds(int(drive.seconds * _LUMINANCE_RATE), 0.4, rng)):
        seconds = index / _LUMINANCE_RATE
        is_worn = drive.worn[0] <= drive.distance_at(seconds) < drive.worn[1]
        paint = (_WORN_PAINT if is_worn else _SOUND_PAINT) * rng.normal(1, 0.03)
        stretch = replace(road, paint=paint, light=road.light * rng.uniform(0.5, 2))
        shots.append(
            Shot("drive", START + timedelta(seconds=seconds), rig, stretch, status, (number, drive.seed, index, 2))
        )
    write_shots(folder, shots, "npy", (320, 240), generated_textures())
    return round((_SOUND_PAINT + _WORN_PAINT) / 2 / rig.plate.reflectance, 2)
