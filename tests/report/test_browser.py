"""The pages in a real browser. The `visit` fixture fails on any request or script error."""

from pathlib import Path

import numpy as np
import pytest

from report import made_up
from report.made_up import HOSTILE, QUICK
from trajorg_analysis import analyse
from trajorg_analysis.studies.stored import Study

LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text("utf-8")
A4_TEXT_WIDTH = 672  # pixels, within the margins of style.css
FIRST_MARKER = ".plot[data-axes] >> nth=2 >> use[style*='fill: #8e5bd0']"  # of group 1


def column(page, name):
    place = page.locator("#table th").all_inner_texts().index(name)
    return page.locator(f"#table tbody td:nth-child({place + 1})").all_inner_texts()


def middle_of(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize(
    "kind",
    [
        *("capture", "flock", "dishes"),
        *(
            pytest.param(kind, marks=pytest.mark.long)
            for kind in ("trackless", "shoals", "several")
        ),
    ],
)
def test_nothing_overlaps_or_is_cut_off_on_a_phone_a_desktop_or_paper(reports, visit, kind):
    page = visit(reports(kind))
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert page.evaluate(LAYOUT_FAULTS) == []
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(LAYOUT_FAULTS) == []
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(LAYOUT_FAULTS) == []


def test_the_check_of_the_layout_sees_faults(reports, visit):
    page = visit(reports("dishes"), 390)
    page.add_style_tag(content="figcaption { margin-top: -40px } table { min-width: 600px }")
    faults = " ".join(page.evaluate(LAYOUT_FAULTS))
    assert "lies on FIGCAPTION" in faults and "is cut off" in faults


def test_the_first_screen_has_the_answer_and_a_picture(reports, visit):
    page = visit(reports("capture"))
    assert page.locator(".answer p").first.inner_text().startswith(reports("capture").lines[0])
    picture = page.locator(".card svg").first.bounding_box()
    assert picture["y"] + picture["height"] < 800


@pytest.mark.parametrize("width", [390, 1280])
def test_a_point_shows_its_own_name_and_tracks(reports, visit, width):
    summary = reports("capture")
    page, runs = visit(summary, width), summary.runs
    # Matplotlib draws a group's markers in the order of the table.
    third = runs[runs["cluster"] == 1].iloc[2]
    place = middle_of(page.locator(FIRST_MARKER).nth(2))
    page.mouse.move(*place)
    assert page.locator(".tip:visible").inner_text() == third["run"]

    page.mouse.click(*place)
    assert page.locator(".picked h3").inner_text() == third["run"]
    assert "Territorial Division" in page.locator(".picked dl").inner_text()
    assert page.locator(".picked .sketch path[stroke]").count() == 2
    ring = middle_of(page.locator(".ring").nth(2))
    assert ring == pytest.approx(middle_of(page.locator(FIRST_MARKER).nth(2)), abs=1)


def test_the_table_sorts_filters_and_opens_a_row(reports, visit):
    summary = reports("capture")
    page, runs = visit(summary), summary.runs
    for ascending in (True, False):
        page.get_by_role("button", name="spreading").click()
        assert (
            column(page, "run")
            == runs.sort_values("spreading", ascending=ascending)["run"].tolist()
        )

    search = page.get_by_role("searchbox")
    search.fill("race arena.episode_length<50")
    assert column(page, "strategy") == ["Race"] * 3
    search.fill("dropped")
    assert column(page, "run") == ["ramp"]
    page.get_by_role("button", name="ramp").click()
    assert "no plateau" in page.locator(".opened").inner_text()
    assert page.locator(".opened .sketch").is_visible()

    search.fill("group=1")
    page.get_by_label("all columns").check()
    assert column(page, "seed") == ["7"] * 6
    assert page.locator(".count").inner_text() == "Shown: 6 of the 6 that match, of 14."


@pytest.mark.parametrize("kind", ["capture", "dishes"])
def test_a_name_with_html_stays_text(reports, visit, kind):
    page = visit(reports(kind))
    page.get_by_role("searchbox").fill("onerror")
    page.locator("#table td button").first.click()
    assert HOSTILE in page.locator(".opened h3").inner_text()
    assert page.locator("img, b").count() == 0
    assert page.evaluate("window.hacked") is None


def test_without_scripts_the_page_is_whole(reports, visit):
    summary = reports("capture")
    page = visit(summary, java_script_enabled=False)
    assert column(page, "run") == summary.runs["run"].tolist()
    page.get_by_text("The tracks of all 14 runs").click()
    assert page.locator(".sheet .sketch:visible").count() == 14
    assert page.locator("button, input").count() == 0


def test_in_dark_mode_the_figures_text_is_light_and_on_paper_it_is_dark(reports, visit):
    page = visit(reports("dishes"), color_scheme="dark")
    ink = "getComputedStyle(document.querySelector('.plot text')).fill"
    assert page.evaluate(ink) == page.evaluate("getComputedStyle(document.body).color")
    assert page.evaluate(ink) == "rgb(228, 232, 236)"
    page.emulate_media(media="print")
    assert page.evaluate(ink) == "rgb(27, 31, 36)"


def seconds_to_open(page):
    return page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd") / 1000


@pytest.mark.long
def test_the_report_of_360_runs_is_small_and_has_every_runs_tracks(visit, tmp_path):
    rng, runs = np.random.default_rng(0), []
    for number, kind in enumerate(["apart", "together", "straight"] * 120):
        swept = {"arena.mode": kind, "arena.episode_length": 30 + 10 * (number % 4)}
        runs.append(
            made_up.capture_run(tmp_path, f"run={number}", kind, swept, rng, size=(20, 101))
        )
    summary = analyse(Study("large", runs), tmp_path / "out", QUICK)
    assert summary.report.stat().st_size < 10e6
    page = visit(summary)
    print(f"{summary.report.stat().st_size / 1e6:.1f} MB, open in {seconds_to_open(page):.2f} s")
    page.get_by_role("searchbox").fill("run=359")
    page.locator("#table td button").click()
    assert page.locator(".opened .sketch").is_visible()


@pytest.mark.long
def test_the_report_of_20000_pairs_can_be_explored(visit, tmp_path):
    summary = analyse(made_up.walkers(["apart", "straight"] * 10_000), tmp_path, QUICK)
    assert summary.report.stat().st_size < 10e6
    page = visit(summary)
    print(f"{summary.report.stat().st_size / 1e6:.1f} MB, open in {seconds_to_open(page):.2f} s")
    for _ in range(2):
        page.get_by_role("button", name="spreading").click()
    assert column(page, "pair")[0] == summary.runs["pair"][summary.runs["spreading"].idxmax()]
    page.get_by_role("searchbox").fill("19999")
    assert column(page, "pair") == ["room 19999"]
