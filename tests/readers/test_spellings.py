"""One table, saved the ways that people and spreadsheets save it."""

import re

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trajorg_analysis import InputError, read_scene

CLEAN = """pair,id,t,x,y
Zoë,a,0,1.5,2.25
Zoë,b,0,0.125,-3
Zoë,a,1,1234.5,2
Zoë,b,1,7,8.75
"""
POINTS = {"Zoë": [[[0, 1.5, 2.25], [1, 1234.5, 2]], [[0, 0.125, -3], [1, 7, 8.75]]]}
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces and decimal commas": EUROPEAN.replace(";", "  "),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "capitals and units": "Pair,ID,Time (s),X [m],Y [m]\n" + BODY,
    "title": "Positions x, y of 2 visitors\nSize,640,480\n\n" + CLEAN,
    "padded title": "Visitors;;;;\n;;;;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "commented header": "# " + CLEAN,
    "units row": f"{HEADER}\n,,s,m,m\n{BODY}",
    "empty rows": CLEAN.replace("-3\n", "-3\n\n,,,,\n  \n") + ",,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("-3\n", f"-3\n{HEADER}\n"),
    "totals": CLEAN + "Total,,2,1243.125,10\n",
    "footer": CLEAN + "Exported by Tracker 2.1\n",
    "rows twice": CLEAN + BODY,
    "R row numbers": "X," + CLEAN.replace("\nZ", "\n1,Z"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308", 1),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(way, save, points):
    assert points(save(SAVED[way])) == POINTS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, save, points):
    assert points(save(EUROPEAN, encoding=encoding)) == POINTS


@pytest.mark.parametrize("lost", ["", "NaN", "NA", "inf", "-Inf", "#N/A", "#DIV/0!", "None", "-"])
def test_a_missing_point_is_left_out(lost, save):
    sample = read_scene(save(CLEAN.replace("1234.5", lost))).samples[0]
    assert sample.members[0].positions.tolist() == [[1.5, 2.25]]
    assert sample.results["missing_share"] == 0.25


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2024-01-31T23:59:59Z", "2024-02-01T02:00:00.5+02:00"),
        ("31/01/2024 23:59:59.0", "01/02/2024 00:00:00.5"),
        ("01/02/2024 10:00:00.0", "01/02/2024 10:00:01.5"),
        ("9:59:59", "10:00:00.5"),
    ],
)
def test_dates_and_clock_times_become_seconds(first, second, save):
    text = f"id,time,x,y\na,{second},1,1\na,{first},0,0\nb,{first},2,2\n"
    t = read_scene(save(text)).samples[0].members[0].t
    assert t[1] - t[0] == 1.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        ("PK\3\4\0\0\0\0", "damaged workbook"),
        ("PAR1 and no more", "damaged Parquet"),
        (BODY, "has no header.*`columns"),
        (CLEAN.replace("1234.5", "far"), "line 4, column x: 'far' is not a number"),
        (CLEAN.replace("1234.5", "1234,5"), "line 4 has more cells"),
        (CLEAN + BODY * 100 + "Zoë,a,2,1,5,2,5\n", "line 406"),
        (EUROPEAN.replace("1234,5", "1.234"), "line 4.*decimal or a thousands mark"),
        ('id,t,x,y\na,0,"1,234",5\nb,0,987,6\n', "line 2.*decimal or a thousands mark"),
        ("id,t,x,y\na,01/02/2024,1,1\nb,02/02/2024,1,1\n", "day or the month first"),
        (CLEAN.replace("x,y", "u,v"), "no x and y.*`columns"),
        (CLEAN.replace(",t,", ",when,"), "no time column"),
        (CLEAN.replace(",id,", ",who,"), "no identities"),
        ("id,t,x (m),x (px),y\na,0,1,2,3\n", "several x columns"),
    ],
    ids=range(15),
)
def test_a_refusal_names_the_file_and_the_cause(text, cause, save):
    with pytest.raises(InputError, match=f"tracks.csv: .*{cause}"):
        read_scene(save(text))


REUSED = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
QUICK = settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=REUSED)


@QUICK
@given(
    st.lists(st.integers(-(10**7), 10**7), min_size=12, max_size=12),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " ."]),
    st.permutations(range(6)),
)
def test_any_numbers_in_any_row_order_survive_a_round_trip(save, points, numbers, marks, order):
    rows = [["ab"[n // 3], n % 3, numbers[n] / 1000, numbers[n + 6] / 1000] for n in range(6)]
    table = pd.DataFrame(rows, columns=["id", "t", "x", "y"]).iloc[list(order)]
    path = save(table.to_csv(sep=marks[0], decimal=marks[1], index=False))
    expected = [[row[1:] for row in rows[:3]], [row[1:] for row in rows[3:]]]
    assert sorted(points(path)["tracks"]) == sorted(expected)


@QUICK
@given(st.integers(0, len(CLEAN)), st.text(',;\t "\n#.:-x0é\0', max_size=4), st.integers(0, 9))
def test_a_damaged_table_is_read_or_refused_but_never_crashes(save, place, noise, cut):
    try:
        scene = read_scene(save(CLEAN[:place] + noise + CLEAN[place + cut :]))
    except InputError as error:
        assert "tracks" in str(error)
    else:
        assert scene.samples
