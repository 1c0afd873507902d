"""One share of a study's runs, for a task of a job array."""

import re
from dataclasses import dataclass
from typing import Self

from trajorg_analysis.errors import InputError
from trajorg_rllib.study.config import MAX_RUNS, Run


@dataclass(frozen=True)
class Shard:
    number: int  # from 1
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text))
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= MAX_RUNS:
            raise InputError(
                f"--shard should be I/N with I from 1 to N, as in 2/8, and N at most {MAX_RUNS:,};"
                f" but it is {text!r}"
            )
        return cls(int(match[1]), int(match[2]))

    def share(self, runs: list[Run]) -> list[Run]:
        """Every Nth run. A config lists them index by index, so more seeds move none of them."""
        return runs[self.number - 1 :: self.count]

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"
