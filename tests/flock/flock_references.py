"""Slow, plain versions of the flock's kernels, and ways to set a scene."""

import numpy as np

from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.settings import FlockArenaSettings


def arena_with(positions, headings=None, **settings):
    """One arena that holds the given scene."""
    agents = len(positions)
    arena = FlockArena(FlockArenaSettings(agents=agents, **settings), 1, np.random.default_rng(0))
    arena.restart(np.ones(1, bool))
    headings = np.zeros(agents) if headings is None else headings
    arena.set_scene({"positions": positions, "headings": headings})
    return arena


def views_of(positions, headings=None, **settings):
    return arena_with(positions, headings, **settings).flocks[0].views[:, 0].astype(bool)


def silhouettes(others, position, heading):
    offsets = np.asarray(others) - position
    return np.arctan2(offsets[:, 1], offsets[:, 0]) - heading, np.arctan2(1, np.hypot(*offsets.T))


def sampled_cover(others, position, heading, sensors=40, rays=500):
    """The hidden share of each sensor, from `rays` angles in each."""
    bearings, halves = silhouettes(others, position, heading)
    angles = (np.arange(sensors * rays) + 0.5) * 2 * np.pi / (sensors * rays)
    facing = np.outer(np.cos(angles), np.cos(bearings)) + np.outer(np.sin(angles), np.sin(bearings))
    return (facing > np.cos(halves)).any(axis=1).reshape(sensors, rays).mean(axis=1)


def exact_cover(others, position, heading, sensors=40):
    """The same, from the gaps between sorted starts and sorted ends."""
    bearings, halves = silhouettes(others, position, heading)
    centres = np.concatenate([bearings % (2 * np.pi) + 2 * np.pi * turn for turn in (-1, 0, 1)])
    starts, ends = (
        np.sort(centres + side * np.tile(halves, 3)) * sensors / (2 * np.pi) for side in (-1, 1)
    )
    edges = np.arange(sensors)[:, None]
    gap_starts, gap_ends = np.append(-np.inf, ends), np.append(starts, np.inf)
    gaps = np.minimum(gap_ends, edges + 1) - np.maximum(gap_starts, edges)
    return 1 - gaps.clip(0).sum(axis=1)


def covers(cover, positions, headings, agents=None, **options):
    """`cover` for each of the first `agents` of a flock."""
    return np.array(
        [
            cover(np.delete(positions, agent, 0), positions[agent], headings[agent], **options)
            for agent in range(agents or len(positions))
        ]
    )


def random_scene(seed, agents, side):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, side, (agents, 2)), rng.uniform(-7, 7, agents)
