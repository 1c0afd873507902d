"""Write a made-up museum recording to try `trajorg analyse` on.

    python examples/make_visitors.py visitors.csv

Sixty pairs tour a 20 m by 10 m room, in one of three planted ways: side by side, one some way
behind the other, or each around their own half.
"""

import sys

import numpy as np
import pandas as pd

ROOM = np.array([20.0, 10.0])  # metres
SECONDS = 240
STYLES = ["together", "following", "apart"]


def tour(rng: np.random.Generator, left: float, right: float) -> np.ndarray:
    """(SECONDS, 2): once around the exhibits on the walls between `left` and `right`."""
    corners = np.array([[left, 1], [right, 1], [right, 9], [left, 9]]) + rng.normal(0, 0.3, (4, 2))
    when = np.linspace(0, SECONDS, 4, endpoint=False) + rng.uniform(0, SECONDS)
    seconds = np.arange(SECONDS)
    return np.column_stack([np.interp(seconds, when, axis, period=SECONDS) for axis in corners.T])


def visit(rng: np.random.Generator, style: str) -> list[np.ndarray]:
    if style == "apart":
        return [tour(rng, 1, 7), tour(rng, 13, 19)]
    path = tour(rng, 1, 19)
    lag = rng.integers(25, 35) if style == "following" else rng.integers(1, 4)
    return [path, np.roll(path, lag, axis=0)]


def visitors(pairs: int = 60, seed: int = 0) -> pd.DataFrame:
    rng, tracks = np.random.default_rng(seed), []
    for number in range(pairs):
        style = STYLES[number % len(STYLES)]
        for member, path in zip("ab", visit(rng, style), strict=True):
            x, y = np.clip(path + rng.normal(0, 0.2, path.shape), 0, ROOM).round(2).T
            track = {"pair": f"p{number:02}", "id": member, "t": range(SECONDS), "x": x, "y": y}
            tracks.append(pd.DataFrame(track | {"style": style}))
    return pd.concat(tracks)


if __name__ == "__main__":
    visitors().to_csv(sys.argv[1] if len(sys.argv) > 1 else "visitors.csv", index=False)
