import os
from fractions import Fraction

import av
import numpy as np
import pytest
from filming import film, number_of

from roadmark import RoadmarkError
from roadmark.io.video import VIDEO_SUFFIXES
from roadmark.io.video.reading import Video
from roadmark.io.video.writing import writing_video


def read_whole(path):
    """Each frame's time in tenths of a second, and its number."""
    video = Video(path)
    frames = [(round(10 * frame.seconds, 1), number_of(frame)) for frame in video.frames()]
    video.require_whole()
    return frames


def steady(count):
    return [(index, index) for index in range(count)]


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".ts", ".m2ts", ".3gp", ".flv"])
def test_frames_come_in_order_with_times_from_zero(tmp_path, suffix):
    path = film(tmp_path / f"clip{suffix}", 25)
    assert suffix in VIDEO_SUFFIXES
    assert read_whole(path) == steady(25)
    assert Video(path).seconds == pytest.approx(2.5, abs=0.01)


def test_av1_is_read(tmp_path):
    assert [time for time, _ in read_whole(film(tmp_path / "a.mp4", 5, size=(64, 64), codec="libsvtav1"))] == [
        *range(5)
    ]


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times = [0, 1, 2, 7, 8, 30, 31]
    assert read_whole(film(tmp_path / "a.mkv", 7, times=times)) == list(zip(times, range(7), strict=True))


@pytest.mark.parametrize("suffix", [".ts", ".mkv", ".mp4", ".flv"])
def test_sound_that_goes_on_is_no_damage_and_no_length(tmp_path, suffix):
    path = film(tmp_path / f"a{suffix}", 20, sound=5)
    assert [number for _, number in read_whole(path)] == [*range(20)]
    assert Video(path).seconds == pytest.approx(2, abs=0.15)


def test_a_clock_that_restarts_goes_on(tmp_path):
    (path := tmp_path / "joined.ts").write_bytes(film(tmp_path / "a.ts", 20).read_bytes() * 3)
    assert read_whole(path) == [(index, index % 20) for index in range(60)]
    assert Video(path).seconds == pytest.approx(6)
    assert [number_of(frame) for frame in Video(path).frames(start=4.5)] == [*range(5, 20)]


def test_a_file_that_states_no_length_is_measured(tmp_path):
    path = film(tmp_path / "a.mkv", 25, muxing={"live": "1"})
    with av.open(str(path)) as container:
        assert container.duration is None
    assert Video(path).seconds == pytest.approx(2.5)


def test_a_clip_that_was_trimmed_without_encoding_is_whole(tmp_path):
    with av.open(str(film(tmp_path / "a.mp4", 25))) as whole, av.open(str(path := tmp_path / "b.mp4"), "w") as cut:
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for packet in (packet for packet in whole.demux() if packet.size):
            early = round(0.7 / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - early, packet.dts - early, stream
            cut.mux(packet)
    assert read_whole(path) == [(index, index + 7) for index in range(18)]
    assert Video(path).seconds == pytest.approx(1.8)


def test_pixels_are_made_square_and_upright(tmp_path):
    def squeezed(stream):
        stream.cctx.sample_aspect_ratio = Fraction(3, 2)

    assert next(Video(film(tmp_path / "a.mp4", 2, prepare=squeezed)).frames()).pixels.shape == (48, 96, 3)
    frame = next(Video(film(tmp_path / "b.mp4", 2, prepare=lambda stream: stream.set_display_rotation(90))).frames())
    assert frame.size == (48, 64)
    assert frame.pixels[40:].std() < 3 < frame.pixels[:24].std()  # turned left, so the plain half is below
    assert (frame.read((12, 20)).pixels.shape, frame.read((12, 20)).size) == ((32, 24, 3), (48, 64))


@pytest.mark.parametrize("size", [(200, 120), (202, 122)])
def test_a_reduced_frame_has_the_whole_ones_colours(tmp_path, size):
    def high_definition(stream):
        stream.cctx.colorspace, stream.cctx.color_range = 1, 2  # BT.709, with all 256 levels

    picture = np.full((size[1], size[0], 3), (200, 40, 90), np.uint8)
    frame = next(Video(film(tmp_path / "a.mp4", [picture], prepare=high_definition)).frames())
    for needed in ((100, 60), (25, 15)):
        reduced = frame.read(needed).pixels
        assert needed[0] <= reduced.shape[1] <= needed[0] + 1
        assert reduced.mean(axis=(0, 1)) == pytest.approx(frame.pixels.mean(axis=(0, 1)), abs=3)


@pytest.mark.parametrize("turns", range(4))
def test_a_mirrored_video_is_shown_as_a_player_shows_it(tmp_path, turns):
    stored = next(Video(film(tmp_path / "a.mp4", 2)).frames()).pixels
    mirrored = film(tmp_path / "b.mp4", 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=True))
    assert np.array_equal(next(Video(mirrored).frames()).pixels, np.fliplr(np.rot90(stored, turns)))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
def test_reading_goes_on_past_damage_and_names_it(tmp_path, suffix):
    content = bytearray((path := film(tmp_path / f"a{suffix}", 70)).read_bytes())
    start, end = len(content) * 35 // 100, len(content) * 50 // 100
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    video = Video(path)
    frames = [(round(10 * frame.seconds), number_of(frame)) for frame in video.frames()]
    assert frames[:15] == steady(15) and frames[-10:] == steady(70)[-10:]
    with pytest.raises(RoadmarkError, match=rf"a\{suffix}: damaged or cut off from [12]\.\d to [345]\.\d s"):
        video.require_whole()


@pytest.mark.parametrize(("suffix", "muxing"), [(".mp4", {"movflags": "faststart"}), (".mkv", {}), (".avi", {})])
def test_a_file_that_was_cut_off_keeps_its_length_and_says_so(tmp_path, suffix, muxing):
    content = (path := film(tmp_path / f"a{suffix}", 60, muxing=muxing)).read_bytes()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(RoadmarkError, match=r"cut off from [23]\.\d to 6\.0 s"):
        read_whole(path)
    assert Video(path).seconds == pytest.approx(6)


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".avi"])
def test_choosing_frames_gives_the_same_ones_as_reading_all(tmp_path, suffix):
    video, rng = Video(film(tmp_path / f"a{suffix}", 300)), np.random.default_rng(0)
    for chosen in (sorted(rng.choice(300, count, replace=False).tolist()) for count in (1, 7, 100)):
        frames = video.frames(lambda begin, _, chosen=chosen: round(10 * begin) in chosen)
        assert [number_of(frame) for frame in frames] == [index % 70 for index in chosen]
        video.require_whole()
    bursts = [[number_of(frame) for frame in burst] for burst in video.bursts([0.45, 3.0, 21.45, 29.75], 0.29)]
    assert bursts == [[5, 6, 7], [30, 31, 32], [5, 6, 7], [18, 19]]
    assert [round(frame.seconds) for frame in video.sample(3)] == [0, 10, 20]


def test_a_playlist_under_a_videos_name_opens_nothing(tmp_path):
    film(tmp_path / "other.mp4", 3)
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(RoadmarkError, match=r"list\.mp4: not a video"):
        Video(path)


def test_any_file_name_is_written_and_read(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9 %d: a.mp4")
    with writing_video(path, 10) as add_frame:
        for time in (0, 0.1, 0.5):
            add_frame(np.full((45, 65, 3), 50, np.uint8), time)
    assert read_whole(path) == [(0, 10), (1, 10), (5, 10)]
