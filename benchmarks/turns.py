"""Time commands that take turns on one core. Needs Linux.

A virtual machine's speed can change twofold within a minute. Commands that run one after another
then meet different machines; with short turns they meet much the same.
"""

import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile

import psutil

from timing import output_of, start_pinned

TURN_SECONDS = 0.5


class Contestant:
    """A command. Once it has run, it has the `seconds` of its turns, and its `output`."""

    def __init__(self, command, environment):
        self.command, self.environment = command, environment
        self.process, self.seconds, self.output = None, 0.0, None
        self.paused = []

    def take_turn(self, is_alone):
        start = time.perf_counter()
        if self.process is None:
            self.files = TemporaryFile("w+"), TemporaryFile("w+")  # noqa: SIM115
            self.process = start_pinned(self.command, 1, *self.files, self.environment)
        self.resume()
        try:
            self.process.wait(None if is_alone else TURN_SECONDS)
        except subprocess.TimeoutExpired:
            self._pause()
        self.seconds += time.perf_counter() - start
        if self.process.returncode is not None:
            self.output = output_of(self.process, *self.files)

    def resume(self):
        while self.paused:
            with suppress(psutil.NoSuchProcess):
                self.paused.pop().resume()

    def _pause(self):
        parent = psutil.Process(self.process.pid)
        self.paused = [parent, *parent.children(recursive=True)]
        for process in self.paused:
            with suppress(psutil.NoSuchProcess):
                process.suspend()


def in_turns(*contestants):
    """Run them all to their ends."""
    try:
        while running := [each for each in contestants if each.output is None]:
            for contestant in running:
                contestant.take_turn(is_alone=len(running) == 1)
    finally:  # after a failure or Ctrl-C, none should stay paused
        for contestant in contestants:
            contestant.resume()
            if contestant.process:
                contestant.process.terminate()
