"""Write the Python reference from the docstrings: `python docs/make_reference.py`."""

import inspect
import re
import textwrap
from pathlib import Path

import trajorg_analysis
import trajorg_rllib

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Python reference

Every public name, written from its docstring by `python docs/make_reference.py`. The examples
assume `import numpy as np`, `import pandas as pd` and the package's own names.
[Settings](settings.md) lists the fields of the settings' classes.
"""
LISTS = {"Parameters", "Attributes"}  # sections that hold names, each with its meaning below it


def call(name, thing):
    """How it is called, without the types, which an editor shows."""
    if inspect.isclass(thing) and not is_ours(thing.__init__) and not is_ours(thing.__new__):
        return name
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(thing).parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    # RLlib marks a default that changes nothing with an object of its own.
    return name + re.sub(r"<ray\.[^>]*>", "...", str(inspect.Signature(parameters)))


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("trajorg")


def as_markdown(docstring):
    """From NumPy's style."""
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    yield summary.strip()
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title in LISTS:
            entries = re.findall(r"^(\S.*)\n((?: +.*\n?)+)", text, flags=re.MULTILINE)
            yield "\n".join(f"- `{names}`: {' '.join(about.split())}" for names, about in entries)
        elif title == "Examples":
            yield f"```pycon\n{text.strip()}\n```"
        else:
            yield f"**{title}:** {textwrap.dedent(text).strip()}"


def methods(kind):
    for name, member in list(vars(kind).items()):
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function) and function.__doc__ and not name.startswith("_"):
            summary = " ".join(inspect.getdoc(function).partition("\n\n")[0].split())
            yield f"- `{call(name, getattr(kind, name))}`: {summary}"


def entry(name, thing):
    yield f"### `{name}`"
    if (signature := call(name, thing)) != name:
        yield "```text\n" + textwrap.fill(signature, 100, subsequent_indent="    ") + "\n```"
    yield from as_markdown(inspect.cleandoc(thing.__doc__))
    if inspect.isclass(thing) and (lines := list(methods(thing))):
        yield "Methods:\n\n" + "\n".join(lines)


def page():
    parts, shown = [OPENING.strip()], []
    for package in (trajorg_analysis, trajorg_rllib):
        parts += [f"## `{package.__name__}`", package.__doc__]
        for name in sorted(package.__all__, key=str.lower):
            if (thing := getattr(package, name)) not in shown:
                parts += entry(name, thing)
                shown.append(thing)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
