import pandas as pd

from trajorg_analysis import plot_change
from trajorg_analysis.findings.changes import Changes


def test_changes_with_long_names_can_be_told_apart():
    keys = ["test.simulations", "test.recorded", "arena.noise", "test.box"]
    values = [(4, 4, 0.001, 100), (4, 4, 0.003, 100), (4, 4, 0.003, 200)]
    names = [", ".join(f"{k}={v}" for k, v in zip(keys, row, strict=True)) for row in values]
    tested = pd.DataFrame(values, columns=keys).assign(trained_run="a", change=names, order=0.9)
    trained = pd.DataFrame([(20, 1, 0, 50)], ["a"], keys).assign(trained_with="", order=1.0)
    ax = plot_change(Changes(keys, ["order"], tested, trained, pd.DataFrame()), "order")
    assert [label.get_text() for label in ax.get_xticklabels()] == [
        "as trained",
        "noise=0.001, test.box=100",
        "noise=0.003, test.box=100",
        "noise=0.003, test.box=200",
    ]
