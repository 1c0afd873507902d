"""Put the sections together, and write the page. Every value is escaped."""

import re
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from trajorg_analysis.errors import InputError
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.blocks import Block, Section, Text
from trajorg_analysis.report.gallery import Gallery, house_style
from trajorg_analysis.report.glossary import with_definitions
from trajorg_analysis.report.links import FIGURE_FOLDER as FIGURE_FOLDER
from trajorg_analysis.report.links import REPORT_FILE as REPORT_FILE
from trajorg_analysis.report.sections import (
    answer,
    changes,
    conditions,
    cross_play,
    data,
    dependence,
    flock,
    groups,
    methods,
    samples,
    training,
)
from trajorg_analysis.report.words.numbers import shown
from trajorg_analysis.report.words.subject import subject, title

TEMPLATES = Path(__file__).parent / "templates"

# Each section's name for links, its title, and what makes its blocks. One with none is left out.
SECTIONS: list[tuple[str, str, Callable[[Analysis, Gallery], list[Block]]]] = [
    ("answer", "What was found", answer.blocks),
    ("changes", "What the changes do", changes.blocks),
    ("cross-play", "Can strangers work together?", cross_play.blocks),
    ("flock", "The flock's tests", flock.blocks),
    ("samples", "The {noun}s, one by one", samples.blocks),
    ("conditions", "Do the conditions matter?", conditions.blocks),
    ("groups", "Are there groups?", groups.blocks),
    ("dependence", "Do the members depend on each other?", dependence.blocks),
    ("training", "Training", training.blocks),
    ("data", "The data, and what was left out", data.blocks),
    ("methods", "Methods", methods.blocks),
]


def write_report(analysis: Analysis, out: Path) -> None:
    """Write `out`/report.html, and each figure with its numbers into `out`/figures."""
    gallery, sections = Gallery(analysis, out), []
    with house_style():
        for name, heading, make_blocks in SECTIONS:
            try:
                blocks = make_blocks(analysis, gallery)
            except InputError as error:  # a run's file that only the figures need is damaged
                blocks = [Text(f"This part could not be made. {error}")]
            if blocks:
                sections.append(Section(name, heading.format(noun=analysis.noun), blocks))

    script = (TEMPLATES / "explore.js").read_text(encoding="utf-8")
    page = _environment().get_template("report.html")
    html = page.render(
        title=title(analysis),
        subject=subject(analysis),
        sections=with_definitions(sections, analysis),
        section_names=[section.name for section in sections],
        style=Markup((TEMPLATES / "style.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    (out / REPORT_FILE).write_text(html, encoding="utf-8")


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    environment.filters["breakable"] = _breakable
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _breakable(text: str) -> Markup:
    """A run's long name may break into lines after its commas, dots and underscores."""
    return Markup(re.sub(r"([,._=])(?=[A-Za-z])", r"\1<wbr>", str(escape(text))))
