"""The analysis on plain arrays, without files, Ray or torch.

python examples/analyse_arrays.py [REPORT_FOLDER]
"""

import sys

import numpy as np

import trajorg_analysis as ta

rng = np.random.default_rng(0)
region = ta.Region.rectangle(0, 0, 1, 1)


def walk():
    """(episodes, times, 2): random walks that the walls reflect."""
    steps = rng.normal(0, 0.03, (10, 200, 2))
    return abs((rng.uniform(0, 2, (10, 1, 2)) + steps.cumsum(axis=1)) % 2 - 1)


samples = []
for number in range(30):  # every other pair keeps together
    first = walk()
    second = walk() if number % 2 else (first + rng.normal(0, 0.05, first.shape)).clip(0, 1)
    columns = {"kin": number % 2 == 0}
    samples.append(ta.sample_from_arrays(f"pair {number}", first, second, columns=columns))

scene = ta.Scene("walks", region, samples)
table = ta.measure(scene, indices=["coverage", "overlap", "spreading", "alignment"])
clustering = ta.find_clusters(table)
print(f"k = {clustering.k}, clear: {clustering.clear}, labels: {clustering.labels}")
print(ta.compare(table, by="kin")[["index", "difference", "effect", "p_value", "differs"]])

if len(sys.argv) > 1:
    print(*ta.analyse(scene, sys.argv[1]).lines, sep="\n")
