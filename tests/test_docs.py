import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
follow = runpy.run_path(str(ROOT / "docs/follow.py"))["follow"]


@pytest.mark.parametrize("script", ["make_settings.py", "make_reference.py"])
def test_a_reference_matches_the_declarations(script):
    maker = runpy.run_path(str(ROOT / "docs" / script))
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), f"run docs/{script}"


@pytest.mark.parametrize(
    ("tutorial", "overrides"),
    [
        ("study", "seeds=2 ppo.episodes=40 test.episodes=10 test.rounds=0"),
        ("arena", "seeds=1 ppo.episodes=40 test.episodes=2 test.rounds=0"),
        ("recordings", ""),
    ],
)
def test_a_tutorial_runs_and_draws_its_pictures(tutorial, overrides, tmp_path):
    page = ROOT / "docs" / f"tutorial-{tutorial}.md"
    follow(page, tmp_path, f"{overrides} --cpus 1")
    shown = re.findall(r"\(pictures/(.+)\)", page.read_text("utf-8"))
    assert sorted(path.name for path in tmp_path.glob("*.png")) == sorted(shown)
    assert list(tmp_path.glob("*/report.html"))


def test_the_python_of_the_analysis_page_finds_its_two_groups(tmp_path):
    names = follow(ROOT / "docs/analysis.md", tmp_path, languages=["python"])
    assert names["summary"].runs["cluster"].tolist() == [1, 2] * 10


def test_every_link_in_the_docs_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(`+).*?\1", "", page.read_text("utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\(([^)#]+)[^)]*\)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
