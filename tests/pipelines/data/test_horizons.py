from types import SimpleNamespace

import numpy as np
import pytest
from helpers import lane_line, marking

from roadmark.core.markings import Annotation
from roadmark.pipelines.data.horizons import Horizon, thumbnail_example
from roadmark.pipelines.models.horizon.outlook import ROWS, Outlook

SIZE = (640, 360)


def test_lane_lines_give_the_horizon_and_a_marking_only_a_range():
    lines = [lane_line([120, 344], [280, 184]), lane_line([360, 184], [520, 344])]
    exact = Horizon.of(Annotation([], lines=lines), SIZE)
    assert (exact.highest, exact.lowest, *exact.vanishing_point) == pytest.approx((0.4, 0.4, 0.5, 0.4))
    near = Annotation([marking("SA", 300, 324, 330, 350)])
    assert 0.7 < Horizon.of(near, SIZE).highest < Horizon.of(near, SIZE).lowest < 0.9
    assert Horizon.of(near, SIZE, usual_top=0.5).lowest < 0.5 and Horizon.of(Annotation([]), SIZE) is None


@pytest.mark.parametrize("seed", range(25))
def test_a_thumbnails_label_lies_on_its_horizon_however_it_was_cropped(seed):
    frame = np.full((360, 640, 3), (200, 40, 40), np.uint8)
    frame[216:] = 40, 40, 200
    example = thumbnail_example(frame, Horizon(0.6, 0.6), "rain", np.random.default_rng(seed))
    red, _, blue = example["thumbnails"][:, 48].T.astype(int)
    assert example["rows"][:, 0].argmax() == pytest.approx(np.argmax(blue > red) / 2, abs=1.5)
    assert example["blinded"].tolist() in ([0, 1, 0], [1, -1, -1])


@pytest.mark.parametrize(("size", "has_bars"), [((1920, 1080), False), ((1080, 1920), True)])
def test_the_band_runs_from_just_above_the_horizon_to_the_pictures_end(size, has_bars):
    rows = np.zeros((ROWS, 2), np.float32)
    rows[32, 0] = rows[55, 1] = 20
    runtime = SimpleNamespace(run=lambda *_: {"rows": rows, "blinded": np.array([-3, -3, 1.0])})
    outlook = Outlook.of(np.zeros((*size[::-1], 3), np.uint8), runtime)
    (left, top), _, (_, bottom), _ = outlook.band(size, (640, 192)).footprint
    assert 0.47 < top < 0.5 and bottom == pytest.approx(56 / ROWS) and (left < -0.01) == has_bars and outlook.is_blinded
