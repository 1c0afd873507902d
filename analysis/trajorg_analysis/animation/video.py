"""Write frames to a GIF or an MP4 one at a time, so that memory does not grow with the film."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from trajorg_analysis.animation.canvas import (
    BLUE,
    FRAME_SIZE,
    GREEN,
    GREY,
    INK,
    MEMBER_COLOURS,
    ORANGE,
    WHITE,
    tint,
)
from trajorg_analysis.errors import InputError

FRAME_RATE = 20
HOLD = FRAME_RATE  # frames for which the end stays up
_UNCHANGED = 255  # the GIF's transparent index

Writer = Callable[[Iterable[Image.Image], Path], None]


def choose_writer(out: Path) -> Writer:
    """The writer for the ending of `out`, if it can run here."""
    ending = out.suffix.lower()
    if ending not in (".gif", ".mp4"):
        raise InputError(f"{out} must end in .gif or .mp4.")
    if os.path.isdir(out):  # noqa: PTH112 (Path.is_dir raises where it may not look)
        raise InputError(f"{out} is a folder.")
    if ending == ".mp4" and not shutil.which("ffmpeg"):
        raise InputError("MP4 needs ffmpeg, which is not on the PATH: install it, or write a GIF.")
    return _write_gif if ending == ".gif" else _write_mp4


def write_video(frames: Iterable[Image.Image], out: Path) -> None:
    """`out` appears, or is replaced, only once the film is complete."""
    write = choose_writer(out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".trajorg-", dir=out.parent) as scratch:
            draft = Path(scratch).absolute() / "draft"
            write(frames, draft)
            draft.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}") from error


def _write_gif(frames: Iterable[Image.Image], path: Path) -> None:
    # Pillow's `save_all` would hold every frame until the end.
    palette, shown, delay = _palette(), None, 1000 // FRAME_RATE
    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(palette.resize(FRAME_SIZE), info={"loop": 0})[0])

        def add(indices: np.ndarray, **options: Any) -> None:
            file.writelines(GifImagePlugin.getdata(Image.fromarray(indices), disposal=1, **options))

        for frame in frames:
            indices = np.asarray(frame.quantize(palette=palette, dither=Image.Dither.NONE))
            if shown is None:
                add(indices, duration=delay)
            else:
                changes = np.where(indices == shown, np.uint8(_UNCHANGED), indices)
                add(changes, duration=delay, transparency=_UNCHANGED)
            shown = indices
        add(np.full((1, 1), _UNCHANGED, np.uint8), duration=HOLD * delay, transparency=_UNCHANGED)
        file.write(b";")


def _palette() -> Image.Image:
    """The drawing colours' tints and blends. Being fixed, it cannot flicker between frames."""
    inks = (BLUE, ORANGE, GREEN, INK, GREY)
    # Pillow matches colours in steps of 4, so a tint too near white would take white's place.
    shares = np.linspace(0.07, 1, 22)
    colours = [WHITE, *(tint(ink, s) for ink in (*inks, *MEMBER_COLOURS[2:]) for s in shares)]
    colours += [tint(a, n / 8, b) for a, b in combinations(inks, 2) for n in range(1, 8)]
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for colour in colours for level in colour])
    return palette


def _write_mp4(frames: Iterable[Image.Image], path: Path) -> None:
    width, height = FRAME_SIZE
    options = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FRAME_RATE} -i - "
        f"-vf tpad=stop_mode=clone:stop={HOLD} -c:v libx264 -preset veryfast -crf 20 "
        "-pix_fmt yuv420p -movflags +faststart -f mp4"
    )
    command = ["ffmpeg", *options.split(), str(path)]
    with TemporaryFile("w+", errors="replace") as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        with suppress(BrokenPipeError), ffmpeg:  # it stopped early, and its log says why
            assert ffmpeg.stdin
            for frame in frames:
                ffmpeg.stdin.write(frame.tobytes())
        if ffmpeg.wait():
            log.seek(0)
            cause = log.readline().strip() or f"exit status {ffmpeg.returncode}"
            raise InputError(f"ffmpeg failed ({cause}). A GIF needs no ffmpeg.")
