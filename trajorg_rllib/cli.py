"""The `trajorg` command: the analysis's commands, and those that run studies."""

from trajorg_analysis.cli import COMMANDS, command_line, execute
from trajorg_rllib.commands.configs import configs
from trajorg_rllib.commands.evaluate import evaluate
from trajorg_rllib.commands.run import run
from trajorg_rllib.commands.ui import ui

app = command_line(
    run,
    evaluate,
    *COMMANDS,
    ui,
    configs,
    about="Train agents, and sort groups of trajectories into strategies.",
)


def main() -> None:
    execute(app)
