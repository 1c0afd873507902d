"""Write the settings reference from the declarations: `python docs/make_settings.py`."""

import json
from pathlib import Path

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


def table(title, model):
    yield f"## {title}\n\n| key | default | allowed | from | meaning |\n|---|---|---|---|---|"
    for key, field in declarations(model):
        cells = f"`{key}`", f"`{json.dumps(field.default)}`", allowed(field), source(field)
        yield f"| {' | '.join(cells)} | {field.description} |"
    yield ""


def page():
    models = {"Every system": StudySettings}
    models |= {f"`system: {name}`": find(name, BUILT_IN).settings for name in BUILT_IN}
    return "\n".join([OPENING, *(line for item in models.items() for line in table(*item))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
