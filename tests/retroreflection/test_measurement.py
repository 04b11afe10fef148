"""The ratio, its guards and its calibration, on frames whose answer is known."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadmark import RoadmarkError, calibrate_rl, read_fit
from roadmark.retroreflection.measurement import Reading, measure

CROP = slice(144, 336)


def scene(line_width=30, light=1000.0):
    plate, line = np.zeros((2, 480, 640), bool)
    plate[200:280, 150:230] = line[:, 400 : 400 + line_width] = True
    sharp = light * np.where(plate, 0.5, np.where(line, 0.7, 0.1)).astype(np.float32)
    noise = np.random.default_rng(0).normal(1, 0.01, sharp.shape).astype(np.float32)
    return cv2.GaussianBlur(sharp, (0, 0), 1.5) * noise, plate, line


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(14, 120), st.floats(10, 100_000))
def test_the_ratio_is_of_means_whatever_the_width_and_light(width, light):
    reading = measure(*scene(width, light), CROP)
    assert reading.ratio == pytest.approx(1.4, rel=0.004)
    assert reading.plate_luminance == pytest.approx(0.5 * light, rel=0.002)


def test_masks_that_are_a_little_off_do_not_matter():
    luminance, plate, line = scene()
    assert measure(luminance, np.roll(plate, 3, 0), np.roll(line, -3, 1), CROP).ratio == pytest.approx(1.4, rel=0.003)


@pytest.mark.parametrize(
    ("target", "where", "value", "status"),
    [
        ("plate", np.s_[:], False, "no_plate"),
        ("plate", np.s_[200:280, 40:100], True, "two_plates"),  # its reflection
        ("line", np.s_[:], False, "no_line"),
        ("line", np.s_[215:], False, "not_level"),
        ("line", np.s_[150:190, 370:460], True, "other_marking"),  # an arrow's head
        ("line", np.s_[:, 500:530], True, "two_lines"),
        ("line", np.s_[:, 403:], False, "too_few_pixels"),
        ("luminance", np.s_[240, 410], np.nan, "non_finite"),
        ("luminance", np.s_[240, 180], np.inf, "non_finite"),
        ("luminance", np.s_[240, 410], 65535, "saturated"),
        ("luminance", np.s_[230:236, 180:186], 5000, "saturated"),
        ("luminance", np.s_[230:250, 170:190], 0, "non_finite"),
        ("luminance", np.s_[200:280, 150:230], 0, "too_dark"),
    ],
)
def test_an_unsound_frame_gets_a_reason_and_no_number(target, where, value, status):
    parts = dict(zip(("luminance", "plate", "line"), scene(), strict=True))
    parts[target][where] = value
    assert measure(**parts, crop=CROP) == Reading(status)


def test_a_shadow_on_part_of_the_line_or_plate_is_refused_but_wear_is_not():
    def darkened(where):
        luminance, plate, line = scene()
        luminance[where] *= 0.6
        return measure(luminance, plate, line, CROP).status

    assert [darkened(np.s_[:190]), darkened(np.s_[:, :190]), darkened(np.s_[:190, 400:430])] == [
        "shadow",
        "shadow",
        "ok",
    ]


def test_bad_pixels_elsewhere_do_not_matter():
    luminance, plate, line = scene()
    luminance[:50, :50], luminance[-50:, :50] = np.nan, 65535
    assert measure(luminance, plate, line, CROP).ratio == pytest.approx(1.4, rel=0.002)


def test_clipping_is_found_without_its_level_and_by_it():
    luminance, plate, line = scene()
    clipped = luminance.clip(0, 705)
    clipped[200, 5] = 9000  # a hot pixel
    assert measure(clipped, plate, line, CROP).status == "saturated"
    assert measure(luminance, plate, line, CROP, saturation=705).status == "saturated"
    assert measure(np.round(luminance / 10), plate, line, CROP).status == "ok"  # coarse steps are not clipping


def pairs(tmp_path, rows, header="ratio,rl"):
    (path := tmp_path / "pairs.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


def test_calibration_recovers_the_line_and_gives_no_rl_outside_its_range(tmp_path):
    ratios = np.linspace(0.5, 1.5, 12)
    readings = 300 * ratios - 50 + np.resize([6, -6, -6, 6], 12)
    calibrate_rl(pairs(tmp_path, [f"{x},{y}" for x, y in zip(ratios, readings, strict=True)]), tmp_path / "c.json")
    fit = read_fit(tmp_path / "c.json")
    left_out = [
        np.polyval(np.polyfit(np.delete(ratios, n), np.delete(readings, n), 1), ratios[n]) - readings[n]
        for n in range(12)
    ]
    assert fit.error == pytest.approx(np.sqrt(np.mean(np.square(left_out))))
    assert [fit.rl(ratio) for ratio in (0.49, 1, 1.51)] == [None, pytest.approx(250), None]


def test_each_colour_has_its_own_fit_and_must_be_chosen(tmp_path):
    rows = [f"{colour};{n},5;{gain * (n + 0.5)}" for n in range(9) for colour, gain in (("White", 40), (" yellow", 20))]
    result = calibrate_rl(
        pairs(tmp_path, [*rows, "red;1;1"], "Color;Ratio;RL (mcd/m²/lx)"), file := tmp_path / "c.json"
    )
    assert "red paint: 1 sites are too few" in result.refused[0]
    assert [read_fit(file, colour).rl(2) for colour in ("WHITE", "yellow")] == pytest.approx([80, 40])
    with pytest.raises(RoadmarkError, match="white paint; yellow paint"):
        read_fit(file)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 2}))
    with pytest.raises(RoadmarkError, match="newer"):
        read_fit(file)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([f"{1 + n / 10},{100 + 8 * n + 150 * (n % 2)}" for n in range(12)], "too poor"),
        ([f"{1 + n / 10},{300 - 9 * n}" for n in range(12)], "does not rise"),
        (["1,100", "2,200"] * 10, "2 sites are too few"),
        (["1,5,100"], "line 2: it has more cells"),
        (["1,high"], "line 2: rl is 'high'"),
    ],
)
def test_a_poor_calibration_is_refused(tmp_path, rows, cause):
    with pytest.raises(RoadmarkError, match=cause):
        calibrate_rl(pairs(tmp_path, rows), tmp_path / "c.json")
    assert not (tmp_path / "c.json").exists()


@pytest.mark.parametrize(("title", "is_merged"), [("site", True), ("Site ID", False), ("Location", True)])
def test_rows_of_one_site_count_once_however_it_is_written(tmp_path, title, is_merged):
    rows = [
        f"{'' if is_merged and n else site},{site + n / 100},{100 * site + n}"
        for site in (1, 2, 3, 4)
        for n in range(3)
    ]
    with pytest.raises(RoadmarkError, match="4 sites are too few"):
        calibrate_rl(pairs(tmp_path, rows, f"{title},ratio,rl"), tmp_path / "c.json")


def test_one_empty_site_is_not_guessed(tmp_path):
    rows = [f"s{n},{n},{50 * n}" for n in range(1, 9)] + [",9,450"]
    with pytest.raises(RoadmarkError, match="line 10: the site is empty"):
        calibrate_rl(pairs(tmp_path, rows, "site,ratio,rl"), tmp_path / "c.json")


def test_a_merged_colour_and_ratio_hold_for_the_rows_below(tmp_path):
    rows = [row for n in range(1, 9) for row in (f"{'white' * (n == 1)},s{n},{n},{50 * n - 9}", f",,,{50 * n + 9}")]
    (fit,) = calibrate_rl(pairs(tmp_path, rows, "colour,site,ratio,rl"), tmp_path / "c.json").fits
    assert (fit.colour, fit.sites, fit.rl(2)) == ("white", 8, pytest.approx(100))
