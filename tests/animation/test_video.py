import shutil
import subprocess
import weakref

import numpy as np
import pytest
from PIL import Image, ImageSequence

from trajorg_analysis.animation.canvas import BLUE, FRAME_SIZE, WHITE
from trajorg_analysis.animation.video import write_video
from trajorg_analysis.errors import InputError

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
ENDINGS = [".gif", pytest.param(".mp4", marks=needs_ffmpeg)]


def square(step):
    frame = Image.new("RGB", FRAME_SIZE, WHITE)
    frame.paste(BLUE, (100 * step, 100, 100 * step + 50, 150))
    return frame


def test_a_gif_shows_each_frame_holds_the_last_and_loops(tmp_path):
    out = tmp_path / "new folder" / "film.GIF"
    write_video(map(square, range(3)), out)
    with Image.open(out) as gif:
        assert gif.info["loop"] == 0
        shown = [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]
    assert [duration for _, duration in shown] == [50, 50, 50, 1000]
    for (pixels, _), step in zip(shown, [0, 1, 2, 2], strict=True):
        assert (pixels == np.array(square(step))).all()
    assert list(out.parent.iterdir()) == [out]


@needs_ffmpeg
def test_an_mp4_shows_each_frame_and_holds_the_last(tmp_path):
    write_video(map(square, range(3)), out := tmp_path / "-a:b %d.mp4")
    decode = ["ffmpeg", "-v", "error", "-i", out, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.run(decode, capture_output=True, check=True).stdout
    shown = np.frombuffer(raw, np.uint8).reshape(-1, *FRAME_SIZE[::-1], 3)
    for pixels, step in zip(shown, [0, 1] + [2] * 21, strict=True):
        np.testing.assert_allclose(pixels[125, 100 * step + 25], BLUE, atol=6)


@pytest.mark.parametrize("ending", ENDINGS)
def test_frames_are_not_kept(tmp_path, ending):
    made, alive = [], []

    def frames():
        for step in range(6):
            made.append(weakref.ref(frame := square(step)))
            alive.append(sum(earlier() is not None for earlier in made))
            yield frame

    write_video(frames(), tmp_path / f"film{ending}")
    assert max(alive) <= 2


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_interruption_leaves_the_earlier_file_and_nothing_else(tmp_path, ending):
    def frames():
        yield square(0)
        raise KeyboardInterrupt

    out = tmp_path / f"film{ending}"
    out.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_video(frames(), out)
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("film.avi", "must end in .gif or .mp4"),
        ("film", "must end in .gif or .mp4"),
        ("film.mp4", "MP4 needs ffmpeg"),
        ("folder.gif", "is a folder"),
        ("file/film.gif", "Cannot write"),
    ],
)
def test_unusable_targets_are_refused(tmp_path, monkeypatch, name, cause):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "folder.gif").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=cause):
        write_video([square(0)], tmp_path / name)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "folder.gif"]


def test_a_failing_ffmpeg_is_quoted(tmp_path, monkeypatch):
    ffmpeg = tmp_path / "ffmpeg"
    ffmpeg.write_text("#!/bin/sh\necho Unknown encoder >&2\nexit 1\n")
    ffmpeg.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Unknown encoder"):
        write_video(map(square, range(3)), tmp_path / "film.mp4")
    assert list(tmp_path.iterdir()) == [ffmpeg]
