"""What an analysis hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

REPORT_FILE = "report.html"
RUNS_FILE = "runs.csv"
CLUSTERS_FILE = "clusters.json"
FIGURE_FOLDER = "figures"


@dataclass(frozen=True)
class Summary:
    lines: list[str]  # the finding in plain words, for the terminal; not markup
    report: Path
    runs: pd.DataFrame = field(repr=False)  # as in runs.csv
    analyses: list[dict[str, Any]] = field(default_factory=list, repr=False)  # as in clusters.json
