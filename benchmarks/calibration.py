"""How often each verdict is claimed where there is nothing, and found where it was planted.

python benchmarks/calibration.py [groups|dependence|conditions|confounds] [DATA_SETS]

The cases are in tests/analysis/calibration.py, of which the tests run a few seeds.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from analysis.calibration import CASES, count_claims

FIRST_SEED = 10_000  # the methods were developed, and are tested, on seeds below 1,000

if __name__ == "__main__":
    verdicts = [word for word in sys.argv[1:] if word in CASES] or list(CASES)
    data_sets = next((int(word) for word in sys.argv[1:] if word.isdecimal()), 200)
    for verdict in verdicts:
        print(f"\n| {verdict} | is there | claimed |\n|---|---|---|")
        for name, (is_there, claim) in CASES[verdict].items():
            count = data_sets // 4 if is_there else data_sets
            claims = count_claims(claim, np.arange(count) + FIRST_SEED)
            print(f"| {name} | {'yes' if is_there else 'no'} | {claims} of {count} |", flush=True)
