"""How often conventions and changes are claimed, and how often the loss's interval holds the truth.

python benchmarks/evaluation_verdicts.py [conventions|changes] [DATA_SETS]

The cases are in tests/evaluation/verdicts.py, of which the tests run a few seeds.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from analysis.calibration import count_claims
from evaluation.verdicts import CASES, TRUE_LOSS
from trajorg_analysis.inference.partners import loss_interval

FIRST_SEED = 10_000  # the tests use seeds below 1,000


def print_coverage():
    print("| interval holds the true loss | of 5 runs | of 8 | of 16 |\n|---|---|---|---|")
    for make, loss in TRUE_LOSS.items():
        shares = []
        for runs in (5, 8, 16):
            rng = np.random.default_rng(FIRST_SEED)
            _, low, high = np.array([loss_interval(make(runs, rng)) for _ in range(2000)]).T
            shares.append(f"{np.mean((low <= loss) & (loss <= high)):.1%}")
        print(f"| {make.__name__.replace('_', ' ')} | {' | '.join(shares)} |")


if __name__ == "__main__":
    verdicts = [word for word in sys.argv[1:] if word in CASES] or list(CASES)
    data_sets = next((int(word) for word in sys.argv[1:] if word.isdecimal()), 200)
    if "conventions" in verdicts:
        print_coverage()
    for verdict in verdicts:
        print(f"\n| {verdict} | is there | claimed |\n|---|---|---|")
        for name, (is_there, claim) in CASES[verdict].items():
            count = data_sets // 4 if is_there else data_sets
            claims = count_claims(claim, np.arange(count) + FIRST_SEED)
            print(f"| {name} | {'yes' if is_there else 'no'} | {claims} of {count} |", flush=True)
