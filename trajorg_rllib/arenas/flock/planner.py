"""Charlesworth and Turner's tree planner: keep as many different future views open as possible.

Each agent expands its own moves while the others fly straight, and drops a branch from where it
would touch one of them.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.arrays import Floats
from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.flock.moves import ACTIONS, move_table
from trajorg_rllib.arenas.flock.retina import Retina, look, make_retina
from trajorg_rllib.arenas.flock.settings import FlockArenaSettings


class Tree(NamedTuple):
    """The tree of moves, by rising depth from the root, in the agent's own frame.

    Sequences that end in one pose (slow then fast; straight twice) share a node, and so one view.
    """

    poses: Floats  # (nodes, 3): ahead, left, turned
    depths: NDArray[np.int64]  # (nodes,)
    children: NDArray[np.int64]  # (nodes with children, ACTIONS)
    words: NDArray[np.uint64]  # (sensors,) random; a view's key is the sum over sensors that are on


@cache
def _grow_tree(settings: FlockArenaSettings, depth: int) -> Tree:
    nodes = {(0, 0.0, 0.0, 0.0): 0}
    poses, depths, children = [(0.0, 0.0, 0.0)], [0], []
    for (ahead, left, turned), level in zip(poses, depths, strict=True):  # both grow meanwhile
        if level == depth:
            break
        for turn, distance in move_table(settings).tolist():
            heading = turned + turn
            pose = (
                ahead + distance * math.cos(heading),
                left + distance * math.sin(heading),
                heading,
            )
            key = level + 1, round(pose[0], 9), round(pose[1], 9), round(heading, 9)
            if key not in nodes:
                nodes[key] = len(poses)
                poses.append(pose)
                depths.append(level + 1)
            children.append(nodes[key])
    words = np.random.default_rng(0).integers(2**64, size=settings.sensors, dtype=np.uint64)
    table = np.reshape(children, (-1, ACTIONS))
    return Tree(np.array(poses), np.array(depths), table, words)


def count_futures(
    settings: FlockArenaSettings, positions: Floats, headings: Floats, depth: int
) -> NDArray[np.float32]:
    """(agents, ACTIONS): the distinct views within `depth` moves that each first move leads to."""
    tree, retina = _grow_tree(settings, depth), make_retina(len(headings), settings.sensors)
    flown = settings.speed * np.arange(depth + 1)[:, None]
    xs, ys = positions[:, 0] + flown * np.cos(headings), positions[:, 1] + flown * np.sin(headings)
    return _count_futures(tree, retina, xs, ys, np.array(headings))


@kernel
def _count_futures(
    tree: Tree, retina: Retina, xs: Floats, ys: Floats, headings: Floats
) -> NDArray[np.float32]:
    """`xs` and `ys` are (depth + 1, agents). A set of first moves has a bit for each."""
    distinct = np.zeros((len(headings), ACTIONS), np.float32)
    view, nodes = np.empty(len(tree.words), np.float32), len(tree.depths)
    for agent, heading in enumerate(headings):
        reached_by = np.zeros(nodes, np.int64)
        keys, seen_by = np.zeros(4 * nodes, np.uint64), np.zeros(4 * nodes, np.int64)
        for action in range(ACTIONS):
            reached_by[tree.children[0, action]] |= 1 << action
        cos, sin = math.cos(heading), math.sin(heading)
        for node in range(1, nodes):
            ahead, left, level = tree.poses[node, 0], tree.poses[node, 1], tree.depths[node]
            x, y = xs[0, agent] + ahead * cos - left * sin, ys[0, agent] + ahead * sin + left * cos
            facing, moves = heading + tree.poses[node, 2], reached_by[node]
            if not moves or look(retina, xs[level], ys[level], agent, x, y, facing, view):
                continue
            slot = _file_view(view, tree.words, keys)
            for action in range(ACTIONS):
                distinct[agent, action] += (moves & ~seen_by[slot]) >> action & 1
                if node < len(tree.children):
                    reached_by[tree.children[node, action]] |= moves
            seen_by[slot] |= moves
    return distinct


@kernel(_nrt=False)
def _file_view(view: NDArray[np.float32], words: NDArray[np.uint64], keys: NDArray) -> int:
    """The view's slot in the hash table `keys`, where 0 marks a free one."""
    key = np.uint64(0)
    for sensor in range(len(view)):
        key += words[sensor] if view[sensor] else np.uint64(0)
    key |= np.uint64(1)
    slot = int(key >> np.uint64(32)) % len(keys)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) % len(keys)
    keys[slot] = key
    return slot
