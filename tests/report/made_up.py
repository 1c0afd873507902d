"""Studies and scenes of each kind that the report has to serve. Studies need no MLflow here."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from analysis.made_up import BOWS, learning_curve, scene, walk
from trajorg_analysis import Region, Scene, prepare, sample_from_arrays
from trajorg_analysis.data.tables import table_from_sample
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_analysis.systems.flock import MEASURES, TIME_COURSE, VIEW

QUICK = {"subsets": 10, "null_draws": 99}
HOSTILE = "<img src=x onerror=\"window.hacked=1\"></script><b>$\\x$ & 'so'"


def stored(folder, name, system, swept, tables, metrics=None, settings=None, **tags):
    files = folder / f"run{len(list(folder.glob('run*')))}"
    files.mkdir(parents=True)
    for table, content in tables.items():
        content.to_parquet(files / f"{table}.parquet")
    params = {"system": system, "seed": 7} | (settings or {}) | swept
    status = "FAILED" if "error" in tags else "FINISHED"
    tags = {f"trajorg.{key}": value for key, value in tags.items()}
    return StoredRun(
        files.name,
        name,
        status,
        {key: str(value) for key, value in params.items()},
        metrics or {},
        tags | {names.SWEPT_TAG: json.dumps(swept)},
        lambda file: files / file if (files / file).exists() else None,
    )


def capture_run(folder, name, kind, swept, rng, rewards=None, size=(4, 30)):
    """Those that go "apart" divide the territory, and those that go "straight" race."""
    episodes = size[0]
    captors = [-1, -1] if kind == "straight" else [0, 1]
    targets = {"episode": np.repeat(range(episodes), 2), "captor": captors * episodes}
    targets |= {"x": [0.15, 0.85] * episodes, "y": rng.uniform(0.3, 0.7, 2 * episodes)}
    rewards = learning_curve(rng) if rewards is None else rewards
    rounds = {"episodes": [0, 2000, 4000, 6000], "coverage": [0.1, 0.15, 0.2, 0.2]}
    rounds |= {"overlap": [0.9, 0.6, 0.35, 0.3], "spreading": 0.2}
    tables = {
        names.TRAJECTORIES: table_from_sample(sample_from_arrays("", *walk(kind, rng, *size))),
        names.TARGETS: pd.DataFrame(targets),
        names.TRAINING_REWARDS: pd.DataFrame(rewards, columns=["reward_0", "reward_1"]),
        names.EMERGENCE: pd.DataFrame(rounds),
    }
    metrics = {"exit_rate": 1.0, "targets": 2.0 * (kind != "straight"), "reward": rng.normal()}
    metrics["capture_asymmetry"] = BOWS[kind][2]
    settings = {"arena.exit": [0.5, 0.95], "arena.exit_radius": 0.05, "ppo.episodes": 6000}
    return stored(folder, name, "capture", swept, tables, metrics, settings, region="[0, 0, 1, 1]")


def capture_study(folder, seeds=3):
    """A sweep over two keys, with a run that is dropped, one that is not judged and one failed."""
    rng, runs = np.random.default_rng(0), []
    for mode, length, seed in product(["cooperative", "competitive"], [30, 100], range(seeds)):
        kind = "apart" if mode == "cooperative" else "straight"
        swept = {"arena.mode": mode, "arena.episode_length": length}
        name = f"episode_length={length},mode={mode},run={seed}"
        runs.append(capture_run(folder, name, kind, swept, rng))
    ramp = np.linspace([-9, -9], [0, 0], 6000)
    runs.append(capture_run(folder, "ramp", "apart", swept, rng, ramp))
    runs.append(capture_run(folder, HOSTILE, "straight", swept, rng, ramp[:50]))
    runs.append(stored(folder, "blown up", "capture", swept, {}, error="the loss is <b>NaN</b>"))
    return Study("made-up capture", runs, {"system": "capture", "ppo": {"episodes": 6000}})


def trackless_study(folder):
    """An arena of the user's own that does not say where its agents are."""
    rng, runs = np.random.default_rng(0), []
    for rate, seed in product([0.0001, 0.001, 0.01, 0.1], range(3)):
        rewards = pd.DataFrame(learning_curve(rng, 500), columns=["reward_0", "reward_1"])
        metrics = {"reward": np.log10(rate) + rng.normal(0, 0.1), "bumps": rng.random()}
        tables = {names.TRAINING_REWARDS: rewards}
        runs.append(
            stored(folder, f"lr={rate},{seed}", "my:Env", {"ppo.lr": rate}, tables, metrics)
        )
    return Study("own arena", runs)


def flock_run(folder, name, swept, sizes):
    """Ten agents, whose tests end with largest clusters of those sizes."""
    rng, steps = np.random.default_rng(len(name)), 12
    course = []
    for policy, (simulation, size) in product(["tested", "straight", "random"], enumerate(sizes)):
        values = dict.fromkeys(MEASURES, 0.5) | {"order": 0.9}
        values["largest_cluster"] = np.linspace(10, size if policy == "tested" else 1, steps)
        where = {"policy": policy, "simulation": simulation, "t": range(steps)}
        course.append(pd.DataFrame(where | values))
    flight = rng.uniform(0, 20, (10, 1, 2)) + np.arange(steps)[:, None] * [10, 0]
    flight[sizes[0] :, :, 1] += 100 * np.arange(1, 11 - sizes[0])[:, None]
    tables = {
        TIME_COURSE: pd.concat(course),
        names.TRAJECTORIES: table_from_sample(sample_from_arrays("", *flight)).assign(heading=0.0),
        VIEW: pd.DataFrame({"id": 0, "sensor": range(8), "on": [True, False] * 4}),
        names.CURVES: pd.DataFrame({"step": range(5), "reward": rng.random(5), "loss": 1.0}),
    }
    arena = {"agents": 10, "episode_length": steps - 1, "box": "drawn", "speed": 10, "turn": 0.2}
    arena |= {"speed_change": 2, "sensors": 8}
    settings = {f"arena.{key}": value for key, value in arena.items()}
    settings |= {"test.link": 25, "test.policy": "learned", "dqn.simulations": 5}
    metrics = {"reward": 0.5, "largest_cluster": float(np.mean(sizes)), "touching": 0.5}
    return stored(folder, name, "flock", swept, tables, metrics, settings, kind="flock")


def flock_study(folder):
    sizes = {1: [8, 10, 2, 5], 2: [3, 2, 2, 1]}
    runs = [flock_run(folder, f"memory={n}", {"arena.memory": n}, sizes[n]) for n in sizes]
    return Study("made-up flock", runs)


def dishes(pairs=8):
    """Pairs in round dishes of 9 cm, of two treatments. One has a jump, and one many gaps."""
    rng, samples = np.random.default_rng(0), []
    for treatment, number in product(["control", HOSTILE], range(pairs)):
        apart = (0.4 if treatment == "control" else 2.0) + rng.normal(0, 0.1)
        angles = rng.normal(0.05, 0.02, 200).cumsum() + np.array([[0], [apart]])
        tracks = rng.uniform(3, 3.6) * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        if not samples:
            tracks[0, 80] = -3, 3
        if len(samples) == 1:
            tracks[1, 20:80] = np.nan
        columns = {"treatment": treatment, "age": rng.uniform(1, 9), "note": f"n{len(samples)}"}
        samples.append(sample_from_arrays(f"{treatment} {number}", *tracks, columns=columns))
    samples[1] = replace(samples[1], results={"missing_share": 0.15})
    raw = Scene("dishes", Region.circle(0, 0, 4.5), samples, length_unit="cm", time_unit="s")
    return prepare(replace(raw, left_out={"dish 17": "it has one member"}))


def walkers(kinds, name="room"):
    """Of equal length, so that none needs a common footing."""
    rng = np.random.default_rng(0)
    samples = [
        sample_from_arrays(f"{name} {number}", *walk(kind, rng, 1, 40), columns={"kind": kind})
        for number, kind in enumerate(kinds)
    ]
    return replace(scene(name, []), samples=samples)


def shoals(count=9):
    """Groups of five in a periodic box."""
    rng = np.random.default_rng(0)
    tracks = rng.normal(0, 0.4, (count, 5, 60, 3)).cumsum(axis=2) + rng.uniform(
        0, 9, (count, 5, 1, 3)
    )
    samples = [sample_from_arrays(f"shoal {n}", *own) for n, own in enumerate(tracks)]
    return Scene("tank", Region.box(0, 0, 0, 9, 9, 9, periodic=True), samples)
