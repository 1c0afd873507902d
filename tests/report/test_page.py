"""What the page holds, and the files beside it."""

import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

from report import made_up
from report.made_up import HOSTILE, QUICK
from trajorg_analysis import analyse
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.report.words.methods import methods_paragraph
from trajorg_analysis.sources.opening import open_sources

KINDS = ["capture", "flock", "dishes", "trackless", "shoals"]


def text_of(summary, section=None):
    page = summary.report.read_text("utf-8")
    if section:
        page = re.search(rf'<section id="{section}">.*?</section>', page, re.DOTALL)[0]
    page = re.sub(r"<(style|script|svg)\b.*?</\1>|<wbr>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure_is_saved_with_editable_text_and_every_link_leads_somewhere(reports, kind):
    summary = reports(kind)
    page, folder = summary.report.read_text("utf-8"), summary.report.parent
    links = set(re.findall(r'<a [^>]*href="([^"]*)"', page))
    assert all(f'id="{link[1:]}"' in page for link in links if link[0] == "#")
    files = {link for link in links if link[0] != "#"}
    assert all((folder / file).is_file() for file in files)
    assert {f"figures/{path.name}" for path in (folder / "figures").iterdir()} <= files
    for path in folder.glob("figures/*.svg"):
        texts = ElementTree.parse(path).findall(".//{http://www.w3.org/2000/svg}text")
        assert texts or "view" in path.name
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("kind", KINDS)
def test_the_page_says_all_that_the_terminal_does_and_nothing_undefined(reports, kind):
    summary = reports(kind)
    text = text_of(summary)
    assert not re.search(r"\b(nan|None|inf)\b|<NA>", text)
    for line in summary.lines:
        assert line.startswith((" ", "These take no part")) or line in text


def test_a_term_is_defined_once_in_the_section_where_it_first_appears(reports):
    summary = reports("capture")
    for term, section in {"valley": "answer", "Race": "answer", "ARI": "groups"}.items():
        assert summary.report.read_text("utf-8").count(f"<dt>{term}</dt>") == 1
        assert re.search(rf"\b{term}\b", text_of(summary, section))
    answer = text_of(summary, "answer")
    assert "Race both agents head straight for the exit" in answer
    assert not re.search(r"ARI|p [=<]|silhouette|Cliff", answer)


def test_runs_that_take_no_part_are_named_with_their_cause(reports):
    text = text_of(reports("capture"), "data")
    assert "ramp no plateau" in text and "blown up failed: the loss is <b>NaN</b>" in text


def test_two_swept_keys_give_maps_and_a_category_its_counts(reports):
    summary = reports("capture")
    cells = pd.read_csv(summary.report.parent / "figures/map-1.csv").set_index(["x", "y"])
    assert cells.loc[(30, "cooperative")].tolist() == [3, "Territorial Division", 3]
    assert cells.loc[(100, "competitive")].tolist() == [4, "Race", 4]
    text = text_of(summary, "conditions")
    assert "cooperative 6 6 (61 to 100%) 0 (0 to 39%) 6 Territorial Division" in text
    assert text.index("arena.mode") < text.index("arena.episode_length")


def test_one_numeric_key_gives_each_metric_against_it_even_without_tracks(reports):
    summary = reports("trackless")
    text = text_of(summary, "conditions")
    assert "Reward against ppo.lr" in text and "Bumps against ppo.lr" in text
    means = pd.read_csv(summary.report.parent / "figures/condition-1-1.csv")
    expected = summary.runs.groupby("ppo.lr")["reward"].agg(["mean", "sem"])
    assert means["mean"].tolist() == pytest.approx(expected["mean"].tolist())
    assert means["ci95"].tolist() == pytest.approx((4.302653 * expected["sem"]).tolist())


def test_repairs_and_gaps_are_told_for_each_sample_and_drawn(reports):
    summary = reports("dishes")
    text = text_of(summary, "data")
    assert re.search(r"control 0 .* member 1: 1 point left out as a jump", text)
    assert re.search(r"control 1 15% ", text) and "dish 17 it has one member" in text
    assert "#e0242f" in (summary.report.parent / "figures/repairs-1.svg").read_text("utf-8")


def test_no_column_is_passed_over_in_silence(reports):
    text = text_of(reports("dishes"), "conditions")
    assert text.index("treatment") < text.index("No difference with age")
    assert "Not compared, since few pairs share a value: note." in text


def test_the_methods_have_this_analysis_s_values(reports):
    text = text_of(reports("dishes"), "methods")
    for words in ["16 pairs", "a circle of diameter 9 cm", "up to 99 uniform", "1 point left out"]:
        assert words in text
    assert "trained" not in text.partition("We used")[2]
    assert "12 of the 13 that were long enough" in text_of(reports("capture"), "methods")


def test_the_methods_name_only_the_algorithm_that_trained(capture):
    both = {"algorithm": "ppo", "ppo.episodes": "6000", "dqn.simulations": "10000"}
    runs = [replace(run, params=run.params | both) for run in capture.runs[:2]]
    text = methods_paragraph(examine(open_sources(replace(capture, runs=runs))))
    assert "PPO for 6,000 episodes" in text and "DQN" not in text


def test_a_study_with_nothing_left_says_why(capture, tmp_path):
    for name, line in [("blown up", "No run has results"), ("ramp", "No run is left")]:
        study = replace(capture, runs=[run for run in capture.runs if run.name == name])
        summary = analyse(study, tmp_path)
        assert summary.lines[0].startswith(line) and name in text_of(summary, "data")


def test_a_damaged_file_that_only_a_figure_needs_costs_only_its_section(tmp_path):
    study = made_up.flock_study(tmp_path / "study")
    study.runs[0].artifact("view.parquet").write_bytes(b"PAR1")
    summary = analyse(study, tmp_path / "out")
    assert "could not be made. Cannot read" in text_of(summary, "flock")
    assert "A flock formed in 2 of 8 tests" in text_of(summary, "answer")


def test_the_same_data_give_the_same_page(tmp_path):
    pair = made_up.walkers(["apart"], HOSTILE)
    first, second = (analyse(pair, tmp_path / name, QUICK).report for name in "ab")
    assert first.read_bytes() == second.read_bytes()
