import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_settings_reference_matches_the_declarations():
    maker = runpy.run_path(str(ROOT / "docs/make_settings.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run docs/make_settings.py"


def test_every_link_in_the_docs_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
