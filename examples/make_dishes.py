"""Write a made-up experiment to try `trajorg analyse --recordings` on.

    python examples/make_dishes.py dishes

Sixteen pairs of insects are filmed in a round dish, 9 cm wide. In the controls one follows the
other, and in the treated pairs each goes its own way. As in a real lab, the videos differ in zoom,
in where the dish lay, in frame rate and in length, and the tracker makes mistakes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

RADIUS = 4.5  # cm
SPEED = 0.8  # cm/s
TURNING = 0.8  # radians per square root of a second
DELAY = 2  # seconds by which a follower trails


def walk(rng: np.random.Generator, frames: int, fps: int) -> np.ndarray:
    """(frames, 2) in cm, from the centre of the dish."""
    path, position, heading = [], 0j, rng.uniform(0, 2 * np.pi)
    for turn in rng.normal(0, TURNING / np.sqrt(fps), frames):
        heading += turn
        step = SPEED / fps * np.exp(1j * heading)
        if abs(position + step) > RADIUS:  # it turns back at the wall
            heading = np.angle(-position) + rng.uniform(-1.3, 1.3)
        else:
            position += step
        path.append((position.real, position.imag))
    return np.array(path)


def film(rng: np.random.Generator, condition: str, fps: int, cm_per_pixel: float) -> pd.DataFrame:
    """What the tracker writes: both insects' pixels in each frame."""
    frames, delay = int(rng.uniform(200, 400) * fps), DELAY * fps
    leader = walk(rng, frames + delay, fps)
    other = leader[:-delay] if condition == "control" else walk(rng, frames, fps)
    dish_centre = rng.uniform(500, 900, 2)
    pixels = dish_centre + np.stack([leader[delay:], other], axis=1) / cm_per_pixel
    start = rng.integers(frames)
    pixels[start : start + fps] = pixels[start : start + fps, ::-1].copy()  # it swaps them,
    pixels[rng.random((frames, 2)) < 0.005] = 0  # and writes 0, 0 when it loses one
    table = pd.DataFrame(pixels.reshape(frames, 4).round(1), columns=["x1", "y1", "x2", "y2"])
    return table.rename_axis("frame")


def write_experiment(folder: Path, pairs: int = 16, seed: int = 0) -> None:
    rng, recordings = np.random.default_rng(seed), []
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(pairs):
        condition = "control" if number % 2 else "treated"
        fps, scale = int(rng.choice([5, 10, 25])), round(rng.uniform(0.01, 0.02), 4)
        name = f"dish{number:02}.csv"
        film(rng, condition, fps, scale).to_csv(folder / name)
        recordings.append((name, condition, fps, scale))
    table = pd.DataFrame(recordings, columns=["file", "condition", "fps", "scale (cm/px)"])
    table.to_csv(folder / "recordings.csv", index=False)


if __name__ == "__main__":
    write_experiment(Path(sys.argv[1] if len(sys.argv) > 1 else "dishes"))
