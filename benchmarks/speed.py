"""trajorg beside stock RLlib and Stable-Baselines3, as medians of alternating rounds.

python benchmarks/speed.py [ROUNDS]

`make benchmark-peers` installs Stable-Baselines3 and runs this.
"""

import sys
from pathlib import Path

import pandas as pd

from timing import TRAJORG, timed, timed_study

PEERS = Path(__file__).with_name("peers")
SWEEP = "capture", "seeds=4"  # cooperative, at the defaults
TINY = "capture", "ppo.episodes=1"  # one buffer, and all the tests
TINY_SWEEP = *TINY, "seeds=4"
FLOCK, TINY_FLOCK = ("flock", "dqn.simulations=600"), ("flock", "dqn.simulations=1")
MORE_TRIALS = 20


def one_round():
    def peer(script, *arguments):
        return float(timed(sys.executable, PEERS / script, *arguments).output.split()[-1])

    def ours(study, empty, cores=1):
        """The peers' start-up is left out, so ours is too: the time of a study with no work."""
        timing = timed_study(*study, cores=cores)
        net = timing.rate(timed_study(*empty, cores=cores).seconds)
        return pd.Series({"less start-up": net, "whole command": timing.rate()}), timing

    stock = peer("stock_rllib.py", "capture")
    capture, sweep = ours(SWEEP, TINY_SWEEP)
    on_two, _ = ours(SWEEP, TINY_SWEEP, cores=2)
    sb3 = peer("sb3_ppo.py")
    flock, _ = ours(FLOCK, TINY_FLOCK)
    stock_flock = peer("stock_rllib.py", "flock")
    # From six runs on, the report is the full one.
    few, more = (timed_study(*TINY, f"seeds={6 + extra}") for extra in (0, MORE_TRIALS))
    trained = more.runs["train_seconds"].sum() - few.runs["train_seconds"].sum()
    refusal = "run", "capture", "ppo.lrr=1", "--out", "never"
    both_ways = {
        "capture steps/s": capture,
        "capture / stock RLlib": capture / stock,
        "capture / Stable-Baselines3": capture / sb3,
        "flock steps/s": flock,
        "flock / stock RLlib": flock / stock_flock,
        "2 cores / 1": on_two / capture,
    }
    return {f"{name}, {way}": x for name, both in both_ways.items() for way, x in both.items()} | {
        "stock RLlib PPO steps/s": stock,
        "Stable-Baselines3 steps/s, halved": sb3,
        "stock RLlib DQN steps/s": stock_flock,
        "capture worker, peak MB": sweep.child_memory,
        "one more trial beyond its training, s": (more.seconds - few.seconds - trained)
        / MORE_TRIALS,
        "--help, s": timed(TRAJORG, "--help").seconds,
        "refusing a config, s": timed(TRAJORG, *refusal, status=2).seconds,
    }


def main(rounds=3):
    timed_study(*TINY)  # fills Numba's cache
    timed_study(*TINY_FLOCK)
    results = []
    for number in range(int(rounds)):
        results.append(one_round())
        print(f"round {number + 1}: {results[-1]}", file=sys.stderr, flush=True)
    print(pd.DataFrame(results).agg(["median", "min", "max"]).T.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
