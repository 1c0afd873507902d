"""Each sentence of the terminal, and so of the answer, must be true of the data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.made_up import UNIT
from report import made_up
from report.made_up import QUICK, walkers
from trajorg_analysis import Scene, sample_from_arrays
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.report.terminal import summary_lines
from trajorg_analysis.report.words.numbers import digits, percent
from trajorg_analysis.sources.opening import open_sources


def said(source, **settings):
    return "\n".join(summary_lines(examine(open_sources(source, QUICK | settings))))


def still_pairs(distances, **columns):
    samples = [
        sample_from_arrays(
            f"pair {number}",
            np.full((3, 2), [0.05, 0.01 * number]),
            np.full((3, 2), [0.05 + distance, 0.01 * number]),
            columns={name: values[number] for name, values in columns.items()},
        )
        for number, distance in enumerate(distances)
    ]
    return Scene("still", UNIT, samples)


def test_groups_are_told_by_the_count_of_their_runs_own_names(reports):
    lines = reports("capture").lines
    assert lines[0] == "The 13 runs fall into 2 clear groups, of 6 and 7."
    assert lines[1].startswith("  Group 1: 6 Territorial Division. Mean coverage 0.3")
    assert lines[2].startswith("  Group 2: 7 Race.")


def test_a_cluster_does_not_lend_its_name_to_its_other_runs(capture):
    text = said(capture, clusters=1)
    assert "The 13 runs fall into 2 clear groups" in text
    assert "the strategies are 7 Race and 6 Territorial Division" in text


def test_runs_that_were_dropped_failed_or_not_judged_are_counted(reports):
    text = "\n".join(reports("capture").lines)
    for words in ["1 run trained for under 5,000", "1 of 14 runs was dropped", "1 failed run"]:
        assert words in text


def test_a_cut_that_was_set_is_not_called_groups():
    text = said(still_pairs(np.linspace(0.1, 0.8, 30)), clusters=3, indices="spreading")
    assert text.startswith("No separate groups were found among the 30 pairs.")
    assert "at 3 clusters was asked for, and only describes" in text and "clear" not in text


def test_an_outlier_is_counted_apart():
    text = said(still_pairs([*np.linspace(0.1, 0.2, 20), 0.9]), indices="spreading")
    assert text.startswith("No separate groups were found among the 21 pairs, with 1 outlier.")


@pytest.mark.parametrize(
    ("distances", "headline"),
    [
        ([0.3], "With one pair, there is nothing to sort"),
        ([0.3] * 9, "The 9 pairs are all alike."),
        ([0.1, 0.1, 0.8, 0.8], "The 4 pairs are too few to tell whether they form groups"),
    ],
)
def test_too_few_or_equal_samples_are_not_called_one_group(distances, headline):
    assert said(still_pairs(distances), indices="spreading").startswith(headline)


def test_too_few_to_tell_is_not_no_difference():
    few = said(still_pairs([0.1, 0.11, 0.8, 0.81], light="aabb"), indices="spreading")
    assert "too few pairs to tell whether light matters" in few and "No difference" not in few
    enough = said(still_pairs(np.linspace(0.1, 0.8, 16), light="abba" * 4), indices="spreading")
    assert "No difference with light was shown, which is no proof" in enough


@pytest.mark.parametrize(("sign", "verb"), [(1, "rise"), (-1, "fall")])
def test_the_strongest_association_is_told_with_its_direction(sign, verb):
    distances, rng = np.linspace(0.1, 0.8, 24), np.random.default_rng(0)
    noise = {f"noise {number}": rng.random(24) for number in range(10)}
    scene = still_pairs(distances, **noise, dose=sign * distances)
    assert f"Spreading tends to {verb} as dose rises." in said(scene, indices="spreading")


def test_a_comparison_that_was_asked_for_leads_with_its_size_in_the_users_unit(reports):
    summary = reports("dishes")
    control = summary.runs.loc[summary.runs["treatment"] == "control", "spreading_raw"].median()
    assert summary.lines[0].startswith("Spreading differs with treatment: its median is ")
    assert f"({control:.3g} cm) for control" in summary.lines[0]
    assert "Cliff's delta +1.00" in summary.lines[1]


def test_gaps_repairs_and_saturation_are_told(reports):
    text = "\n".join(reports("dishes").lines)
    assert "1 point was repaired or left out, in 1 of 16 pairs" in text
    assert "In 1 pair, more than 10% of the points are missing (up to 15%)" in text
    assert "Overlap is saturated" in text and "--window" in text


def test_what_only_duration_makes_is_named_and_not_claimed():
    rng, samples = np.random.default_rng(0), []
    for number, steps in enumerate([10] * 12 + [150] * 12):
        columns = {"camera": "short" if steps == 10 else "long"}
        samples.append(sample_from_arrays(str(number), *rng.random((2, steps, 2)), columns=columns))
    text = said(Scene("room", UNIT, samples), indices="coverage")
    assert text.startswith("No separate groups were found among the 24 pairs")
    assert "As recorded they seem to form groups, but those differ in duration" in text
    assert "seems to vary with camera, but the recordings' duration may have made that" in text
    assert "differs with" not in text and "on a common footing: over the first 10" in text


def test_dependence_is_not_called_a_response():
    paths = 0.5 + np.random.default_rng(0).normal(0, 0.01, (6, 200, 2)).cumsum(axis=1)
    samples = [sample_from_arrays(str(n), path, path + 0.01) for n, path in enumerate(paths)]
    assert "depend on each other. That is no proof" in said(Scene("room", UNIT, samples))


def test_a_flocks_tests_that_broke_up_are_counted(reports):
    lines = reports("flock").lines
    assert lines[0] == "A flock formed in 2 of 8 tests, over 2 variants."
    assert "in 2 of 4 tests, typically with 9 of the 10 agents" in lines[1]
    assert lines[1].endswith("the largest cluster held 2 to 5 of 10.")
    assert "flying straight gave one in 0 of 8" in lines[3]


def test_a_studys_notes_and_an_inferred_region_reach_the_terminal(capture):
    study = replace(capture, runs=capture.runs[:2], about={"runs": 5})
    assert "made-up capture has 2 of its 5 runs" in said(study)
    room = walkers(["apart"])
    text = said(replace(room, region=UNIT.rectangle(0, 0, 1, 0.5, inferred=True)))
    assert "The region was inferred" in text and "40 points (50%) lie outside" in text


def test_a_name_cannot_steer_the_terminal():
    scene = replace(made_up.walkers(["apart"]), left_out={"\x1b[2J\nlost": "it is empty"})
    assert "   [2J lost: it is empty" in said(scene)


@given(st.floats(-1e12, 1e12))
def test_a_number_keeps_three_digits(number):
    assert float(digits(number, 3)) == pytest.approx(number, rel=0.006, abs=1e-300)


@given(st.floats(0, 1))
def test_only_none_and_all_are_shown_as_such(share):
    assert (percent(share) in ("0%", "100%")) == (share in (0, 1))
