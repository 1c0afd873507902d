"""Draw the pictures of the README and of results.md from finished studies.

python docs/make_pictures.py FOLDER     # which holds paper, everything and flock
"""

import json
import sys
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from trajorg_analysis import read_study
from trajorg_analysis.figures.gallery import GREY, STYLE, colour, marker
from trajorg_analysis.strategies import DESCRIPTIONS
from trajorg_analysis.systems.flock import MEASURES, TESTED, TIME_COURSE

PICTURES = Path(__file__).with_name("pictures")
EPISODES = 15


def save(figure, name):
    figure.savefig(path := PICTURES / f"{name}.png", dpi=130)
    Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


def strategies(study):
    """For each strategy's name, the run nearest the centre of the largest cluster that has it."""
    analyses = json.loads((study / "clusters.json").read_text())
    clusters = sorted((c for each in analyses for c in each["clusters"]), key=lambda c: c["size"])
    largest = {cluster["strategy"]: cluster for cluster in clusters}
    names = [name for name in DESCRIPTIONS if name in largest]
    runs = {run.name: run for run in read_study(study).runs}
    figure = Figure(figsize=(8, 2.45), layout="constrained")
    for ax, strategy in zip(figure.subplots(1, len(names)), names, strict=True):
        run = runs[largest[strategy]["typical"]]
        targets, points = (
            run.table(name).query(f"episode < {EPISODES}") for name in ("targets", "trajectories")
        )
        ax.scatter(targets.x, targets.y, 3, color=GREY, alpha=0.5, linewidths=0)
        for (_, agent), track in points.groupby(["episode", "id"]):
            ax.plot(track.x, track.y, color=colour(agent), linewidth=0.8, alpha=0.6)
        ax.plot(0.5, 1, "o", color=colour(2), markersize=9, clip_on=False)
        ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect=1)
        ax.set_xlabel(f"{strategy}\n{run.params['arena.layout']}, {run.params['arena.mode']}")
        ax.spines[:].set(visible=True, color=GREY)
    save(figure, "strategies")


def index_space(analysis):
    runs = pd.read_csv(analysis / "runs.csv").dropna(subset="cluster")
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for ax, index in zip(figure.subplots(1, 2), ["overlap", "coverage"], strict=True):
        for number, (scene, rows) in enumerate(runs.groupby("scene", sort=False)):
            style = {"color": colour(number), "marker": marker(number), "linewidths": 0}
            ax.scatter(rows[index], rows.spreading, 9, label=scene, alpha=0.75, **style)
        ax.set(xlabel=index, ylabel="spreading (L)")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right upper", markerscale=1.6)
    save(figure, "index-space")


def flock(study):
    courses = read_study(study).runs[0].table(TIME_COURSE)
    figure = Figure(figsize=(8, 2.3), layout="constrained")
    shown = ["opacity", "largest_cluster", "touching"]
    for ax, measure in zip(figure.subplots(1, 3), shown, strict=True):
        for policy, rows in courses.groupby("policy", sort=False):
            ax.plot(rows.groupby("t")[measure].mean(), label=policy.replace(TESTED, "trained"))
        ax.set(xlabel="step", ylabel=MEASURES[measure])
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    save(figure, "flock")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    PICTURES.mkdir(exist_ok=True)
    with mpl.rc_context(STYLE):
        strategies(folder / "paper")
        index_space(folder / "everything")
        flock(folder / "flock")
