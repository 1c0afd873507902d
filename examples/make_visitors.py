"""Write a made-up museum recording to try `trajorg analyse` on.

    python examples/make_visitors.py visitors.csv

Sixty pairs visit a 20 m by 10 m room, in one of three planted ways: side by side, one after the
other along the same route, or each in their own half.
"""

import sys

import numpy as np
import pandas as pd

ROOM = np.array([20.0, 10.0])  # metres
SECONDS = 240
STYLES = ["together", "following", "apart"]


def route(rng: np.random.Generator, low: float, high: float, seconds: int) -> np.ndarray:
    """(seconds, 2): a walk between exhibits whose x is from `low` to `high`."""
    stops = rng.uniform([low, 0.5], [high, ROOM[1] - 0.5], size=(seconds // 20 + 1, 2))
    when = np.linspace(0, seconds, len(stops))
    return np.column_stack([np.interp(np.arange(seconds), when, axis) for axis in stops.T])


def visit(rng: np.random.Generator, style: str) -> list[np.ndarray]:
    if style == "apart":
        return [route(rng, 0.5, 9, SECONDS), route(rng, 11, 19.5, SECONDS)]
    lag = 60 if style == "following" else 1
    shared = route(rng, 0.5, 19.5, SECONDS + lag)
    return [shared[lag:], shared[:-lag]]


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
