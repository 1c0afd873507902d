"""trajorg beside its peers, as medians of alternating rounds. `make benchmark` runs it.

python benchmarks/speed.py REJAX_PYTHON [ROUNDS]
"""

import sys
from pathlib import Path

import pandas as pd

from timing import TRAJORG, timed, timed_study

PEERS = Path(__file__).with_name("peers")
SWEEP = "capture", "seeds=4"  # cooperative, at the defaults
TINY = "capture", "ppo.episodes=1"  # one buffer, and all the tests
MORE_TRIALS = 20


def one_round(rejax_python):
    def peer(script, *arguments, python=sys.executable):
        return float(timed(python, PEERS / script, *arguments).output.split()[-1])

    stock = peer("stock_rllib.py", "capture")
    ours = timed_study(*SWEEP)
    rejax = peer("rejax_ppo.py", python=rejax_python)
    on_two = timed_study(*SWEEP, cores=2)
    sb3 = peer("sb3_ppo.py")
    flock = timed_study("flock", "dqn.simulations=600")
    stock_flock = peer("stock_rllib.py", "flock")
    # From six runs on, the report is the full one.
    few, more = (timed_study(*TINY, f"seeds={6 + extra}") for extra in (0, MORE_TRIALS))
    trained = more.runs["train_seconds"].sum() - few.runs["train_seconds"].sum()
    refusal = "run", "capture", "ppo.lrr=1", "--out", "never"
    return {
        "capture steps/s, whole command": ours.rate,
        "capture steps/s, while training": ours.training_rate,
        "stock RLlib PPO steps/s": stock,
        "Stable-Baselines3 steps/s, halved": sb3,
        "rejax steps/s, halved": rejax,
        "capture / stock RLlib, whole command": ours.rate / stock,
        "capture / stock RLlib, while training": ours.training_rate / stock,
        "capture / Stable-Baselines3, whole command": ours.rate / sb3,
        "capture / Stable-Baselines3, while training": ours.training_rate / sb3,
        "capture / rejax, whole command": ours.rate / rejax,
        "capture / rejax, while training": ours.training_rate / rejax,
        "capture worker, peak MB": ours.child_memory,
        "flock steps/s, whole command": flock.rate,
        "flock steps/s, while training": flock.training_rate,
        "stock RLlib DQN steps/s": stock_flock,
        "flock / stock RLlib, whole command": flock.rate / stock_flock,
        "flock / stock RLlib, while training": flock.training_rate / stock_flock,
        "2 cores / 1, whole command": on_two.rate / ours.rate,
        "2 cores / 1, while training": 2 * on_two.training_rate / ours.training_rate,
        "one more trial beyond its training, s": (more.seconds - few.seconds - trained)
        / MORE_TRIALS,
        "--help, s": timed(TRAJORG, "--help").seconds,
        "refusing a config, s": timed(TRAJORG, *refusal, status=2).seconds,
    }


def main(rejax_python, rounds=3):
    timed_study(*TINY)  # fills Numba's cache
    timed_study("flock", "dqn.simulations=1")
    results = []
    for number in range(int(rounds)):
        results.append(one_round(rejax_python))
        print(f"round {number + 1}: {results[-1]}", file=sys.stderr, flush=True)
    print(pd.DataFrame(results).agg(["median", "min", "max"]).T.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
