"""The files of an output folder, which the page links to."""

REPORT_FILE = "report.html"
FIGURE_FOLDER = "figures"
RUNS_FILE = "runs.csv"
COMPARISONS_FILE = "comparisons.csv"
VARIANTS_FILE = "variants.csv"
CROSS_PLAY_FILE = "cross_play.csv"
CHANGES_FILE = "changes.csv"
