"""Write the settings reference from the declarations: `python docs/make_settings.py`."""

import json
from pathlib import Path
from textwrap import fill

from trajorg_analysis.plugins import find
from trajorg_analysis.settings.declare import declarations
from trajorg_rllib.study.config import StudySettings
from trajorg_rllib.study.explain import source
from trajorg_rllib.study.system import BUILT_IN

PAGE = Path(__file__).with_name("settings.md")
LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<", "max_length": "items ≤"}
OPENING = """# Settings

Every key of a config, written from its declaration by `python docs/make_settings.py`.
*From* says whether the default is the source paper's or ours, where the paper gives none.
`trajorg configs NAME` prints the same for one preset, as a config to edit.
An [arena of your own](extending.md) has the `algorithm`, `ppo`, `dqn` and `test` keys of
`pettingzoo`, and its own `arena` keys.

Configs and the values after `KEY=` are YAML 1.2, in which `3e-4` is a number. Keys may be nested or
dotted, and in any letter case. The entries of a setting that is a dict are your own names, and keep
their case.

| for a dict | |
|---|---|
| `"arena.options={N: 3}"` | replaces the whole dict |
| `arena.options.N=4` | sets one entry, and keeps the others |
| `"sweep.arena.options.N=[3, 4]"` | sweeps one entry |
| `"sweep.arena.options=[{N: 3}, {N: 4, max_cycles: 50}]"` | sweeps whole dicts |
"""


def allowed(field):
    if choices := [each for each in getattr(field.annotation, "__args__", ()) if type(each) is str]:
        return ", ".join(choices)
    return ", ".join(
        f"{sign} {getattr(limit, name):,.10g}"
        for limit in field.metadata
        for name, sign in LIMITS.items()
        if hasattr(limit, name)
    )


def rows(model):
    """By key, its line of a table."""
    lines = {}
    for key, field in declarations(model):
        default = json.dumps(field.get_default(call_default_factory=True))
        cells = f"`{key}`", f"`{default}`", allowed(field), source(field), field.description
        lines[key] = f"| {' | '.join(cells)} |"
    return lines


def section(title, model, first_shown_in):
    """A line that an earlier system has too is only named."""
    yield f"## {title}\n"
    shared, own = {}, []
    for key, line in rows(model).items():
        earlier = first_shown_in.setdefault(line, title)
        if earlier == title:
            own.append(line)
        else:
            shared.setdefault(earlier, []).append(f"`{key}`")
    for earlier, keys in shared.items():
        yield fill(f"As for {earlier}: {', '.join(keys)}.", 100) + "\n"
    yield from ["| key | default | allowed | from | meaning |", "|---|---|---|---|---|", *own, ""]


def page():
    models = {"Every system": StudySettings}
    models |= {f"`system: {name}`": find(name, BUILT_IN).settings for name in BUILT_IN}
    first_shown_in = {}
    sections = [line for item in models.items() for line in section(*item, first_shown_in)]
    return "\n".join([OPENING, *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
