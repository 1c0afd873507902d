"""The figures of a flock's report."""

import math
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.patches import Circle, Wedge

from trajorg_analysis.figures.gallery import GREY, PALETTE, PANEL, Gallery, colour
from trajorg_analysis.flock.variants import Variant
from trajorg_analysis.intervals import mean_interval
from trajorg_analysis.studies.record_format import CURVES, TRAJECTORIES
from trajorg_analysis.studies.store import Run
from trajorg_analysis.systems.flock import MEASURES, VIEW

MAX_LINES = 2 * len(PALETTE)
MAX_POINTS = 300  # of a line
LEARNING = {"reward": "training reward", "loss": "Huber loss"}
VIEW_RADIUS = 60.0


def draw_courses(gallery: Gallery, name: str, variants: list[Variant]) -> None:
    """Each measure over the test simulations' time."""
    own = [variant for variant in variants if not variant.baseline]
    baselines = [variant for variant in variants if variant.baseline]
    styles = [_style(number) for number in range(len(own))][:MAX_LINES]
    styles += [{"color": GREY, "linestyle": dashes} for dashes in ("--", ":")]
    caption = "Means over time, with 95% confidence bands." + _cut_note(own)
    with gallery.figure(name, caption, (3 * PANEL[0], 2 * PANEL[1] + 0.6)) as figure:
        axes = figure.subplots(2, 3, sharex=True).ravel()
        for variant, style in zip(own[:MAX_LINES] + baselines, styles, strict=False):
            courses = variant.courses
            for number, ax in enumerate(axes):
                steps = np.arange(courses.shape[1])
                _band(ax, steps, courses[..., number], variant.name, style)
        for ax, (measure, title) in zip(axes, MEASURES.items(), strict=True):
            ax.set(title=title.capitalize(), xlabel="step")
            ax.set_ylim(0, None if "cluster" in measure else 1.02)
        _legend(figure, axes[0])


def draw_learning(gallery: Gallery, name: str, variants: list[Variant]) -> None:
    """The learning curves of the variants that were trained, if any."""
    own = [variant for variant in variants if not variant.baseline][:MAX_LINES]
    curves = [[run.table(CURVES) for run in variant.runs if run.has(CURVES)] for variant in own]
    if not any(len(table) for tables in curves for table in tables):
        return
    caption = (
        "Learning curves, with 95% confidence bands across seeds. The training reward is each "
        "variant's own, under Boltzmann exploration."
    )
    with gallery.figure(name, caption, (3 * PANEL[0], PANEL[1] + 0.6)) as figure:
        axes = figure.subplots(1, len(LEARNING))
        for ax, (column, title) in zip(axes, LEARNING.items(), strict=True):
            ax.set(title=title.capitalize(), xlabel="training simulations")
            for number, (variant, tables) in enumerate(zip(own, curves, strict=True)):
                if tables and len(tables[0]):
                    # Runs of one experiment can differ in length without a swept key to say so.
                    alike = [t[column] for t in tables if t["step"].equals(tables[0]["step"])]
                    steps = tables[0]["step"].to_numpy()
                    _band(ax, steps, np.array(alike), variant.name, _style(number))
        _legend(figure, axes[0])


def draw_view(gallery: Gallery, name: str, title: str, run: Run) -> None:
    """One agent's neighbours, the angles that they hide, and its sensors."""
    view, points = run.table(VIEW), run.table(TRAJECTORIES)
    points = points[points["episode"] == 0]
    last = points[points["t"] == points["t"].max()]
    own = (last["id"] == view["id"].iloc[0]).to_numpy()
    places, headings = (last["x"] + 1j * last["y"]).to_numpy(), last["heading"].to_numpy()
    upright = np.exp(1j * (math.pi / 2 - headings[own][0]))
    others, ways = (places[~own] - places[own]) * upright, np.exp(1j * headings[~own]) * upright
    bearings, halves = np.angle(others, deg=True), np.degrees(np.arctan2(1, abs(others)))
    radius, sector = VIEW_RADIUS, 360 / len(view)
    hidden = [
        Wedge((0, 0), radius, bearing - half, bearing + half, width=max(2, radius - abs(other)))
        for other, bearing, half in zip(others, bearings, halves, strict=True)
    ]
    ring = [
        Wedge((0, 0), 1.12 * radius, 90 + k * sector, 90 + (k + 1) * sector, width=0.1 * radius)
        for k in view["sensor"]
    ]
    near = abs(others) < radius - 3
    caption = (
        f"{title}: one agent's view at the end of a test simulation, heading up. Grey: the angles "
        f"that others hide. Green: the {view['on'].sum()} of {len(view)} sensors that are on."
    )
    with gallery.panel(name, caption, (PANEL[0], PANEL[0]), aspect="equal") as ax:
        ax.add_collection(PatchCollection(hidden, facecolor="#dfe2e6", rasterized=len(hidden) > 99))
        lights = [colour(2) if on else "white" for on in view["on"]]
        ax.add_collection(PatchCollection(ring, facecolor=lights, edgecolor=GREY, linewidth=0.5))
        discs = [(0j, 1j, colour(5))]
        discs += [(z, way, colour(0)) for z, way in zip(others[near], ways[near], strict=True)]
        for z, way, shade in discs:
            ax.add_patch(Circle((z.real, z.imag), 1, color=shade, linewidth=0))
            ax.plot([z.real, (z + 3 * way).real], [z.imag, (z + 3 * way).imag], c=shade, lw=0.6)
        ax.set(xlim=(-1.15 * radius, 1.15 * radius), ylim=(-1.15 * radius, 1.15 * radius))
        ax.set_axis_off()


def _style(number: int) -> dict[str, str]:
    return {"color": colour(number), "linestyle": "-" if number < len(PALETTE) else "-."}


def _cut_note(variants: list[Variant]) -> str:
    return f" The first {MAX_LINES} variants are drawn." if len(variants) > MAX_LINES else ""


def _band(ax: Any, steps: np.ndarray, repeats: np.ndarray, label: str, style: dict) -> None:
    kept = np.unique(np.linspace(0, len(steps) - 1, MAX_POINTS).round().astype(int))
    mean, half = mean_interval(repeats[:, kept])
    ax.plot(steps[kept], mean, label=fill(label, 48), **style)
    ax.fill_between(steps[kept], mean - half, mean + half, color=style["color"], alpha=0.13, lw=0)


def _legend(figure: Any, ax: Any) -> None:
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
