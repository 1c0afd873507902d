"""The same two individuals, as each tool writes them."""

import numpy as np
import pandas as pd
import pytest

from trajorg_analysis import InputError, read_scene

# The second is lost at time 1.
MEMBERS = [[[0, 1, 2], [1, 3, 4]], [[0, 5, 6]]]
DEEPLABCUT = """scorer,net,net,net,net,net,net,net,net,net,net,net,net
individuals,m1,m1,m1,m1,m1,m1,m2,m2,m2,single,single,single
bodyparts,nose,nose,nose,tail,tail,tail,nose,nose,nose,corner,corner,corner
coords,x,y,likelihood,x,y,likelihood,x,y,likelihood,x,y,likelihood
0,0,1,1.0,2,3,0.9,5,6,1.0,9,9,1.0
1,3,4,1.0,80,80,0.01,-1,-1,-1,9,9,1.0
"""
FILES = {
    "obsmat": "  0.0e+00 1.0e+00 1 0 2 9 0 9\n  0.0e+00 2.0e+00 5 0 6 9 0 9\n 1 1 3 0 4 9 0 9\n",
    "juelich": "# framerate: 25 fps\n\n# id frame x/cm y/cm z/cm\n"
    "1 0 1 2 170\n1 1 3 4 170\n\n2 0 5 6 180\n",
    "juelich simulator": "#count: 0\n#ID\tFR\tX\tY\tZ\tA\n1\t0\t1\t2\t0\t7\n1\t1\t3\t4\t0\t7\n"
    "2\t0\t5\t6\t0\t7\n",
    "trackmate": "LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_T,FRAME\n"
    "Label,Spot ID,Track ID,X,Y,T,Frame\nLabel,Spot ID,Track ID,X,Y,T,Frame\n"
    ",,,(micron),(micron),(sec),\nID7,7,0,3,4,0.5,1\nID8,8,0,1,2,0,0\nID9,9,1,5,6,0,0\n"
    "ID3,3,,8,8,0,0\n",
    "trackmate 6": " ,Label,ID,TRACK_ID,POSITION_X,POSITION_Y,FRAME\n"
    "1,ID7,7,0,3,4,1\n2,ID8,8,0,1,2,0\n3,ID9,9,1,5,6,0\n4,ID3,3,None,8,8,0\n",
    "trackpy": "frame,y,x,mass,frame,particle\n0,2,1,9,0,0.0\n0,6,5,8,0,1.0\n1,4,3,7,1,0.0\n",
    "idtracker": "X1\tY1\tProbId1\tX2\tY2\tProbId2\t\n1\t2\tNaN\t5\t6\tNaN\n"
    "3\t4\tNaN\tNaN\tNaN\tNaN\n",
    "idtrackerai": "seconds,x1,y1,x2,y2\n0.000,1,2,5,6\n1.000,3,4,nan,nan\n",
    "wide with time": "time,x1,y1,x2,y2\n0.000,1,2,5,6\n1.000,3,4,nan,nan\n",
    "deeplabcut": DEEPLABCUT,
    "sleap": "track,frame_idx,instance.score,head.x,head.y,head.score,tail.x,tail.y,tail.score\n"
    "f,0,0.9,0,1,1.1,2,3,0.3\nm,0,,5,6,,,,\nf,1,0.9,3,4,0.8,,,\n,1,0.2,9,9,0.3,,,\n",
    "sleap by point": "frame_idx,node,x,y,track,score\n0,head,0,1,f,1\n0,tail,2,3,f,1\n"
    "0,head,5,6,m,1\n1,head,3,4,f,1\n1,tail,,,f,\n",
    "animalta": "Frame;Time;X_Arena0_Ind0;Y_Arena0_Ind0;X_Arena0_Ind1;Y_Arena0_Ind1\n"
    "0;0;1;2;5;6\n1;0.03;3;4;NA;NA\n",
}


@pytest.mark.parametrize("tool", FILES)
def test_a_format_is_recognised_and_read(tool, save, points):
    path = save(FILES[tool], "obsmat.txt" if tool == "obsmat" else "tracks.csv")
    assert list(points(path).values()) == [MEMBERS]
    assert f"format {tool.split()[0]}," in read_scene(path).notes[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0 1 1 2\n1 1 3 4\n0 2 5 6\n", {"columns": "frame,id,x,y"}),
        ("Run 7\n0 1 1 9 2\n1 1 3 9 4\n0 2 5 9 6\n", {"columns": "t,id,x,_,y"}),
        ("0 1 1 2\n1 1 3 4\n0 2 5 6\n", {"columns": "id=2,t=1,x=3,y=4"}),
        ("1 0 1 2 9\n1 1 3 4 9\n2 0 5 6 9\n", {"format": "Jülich"}),
        ("0,1,0,0,2,4,1\n1,1,2,2,2,4,1\n0,2,4,4,2,4,1\n1,2,7,7,2,4,0\n", {"format": "mot"}),
        ("1 2 5 6\n3 4 0 0\n", {"columns": "x1,y1,x2,y2", "missing": 0}),
        ("t,id,x,y\n0,a,1,2\n1,a,3,4\n0,b,5,6\n", {"columns": "id,t,x,y"}),
        ("n,who,u,v,x\n0,a,1,2,9\n1,a,3,4,9\n0,b,5,6,9\n", {"columns": "id=Who,t=n,x=u,y=v"}),
        ("male_x,male_y,female_x,female_y\n1,2,5,6\n3,4,,\n", {"format": "wide"}),
        ("a,b,c,d\n1,2,5,6\n3,4,,\n", {"columns": "x1=a,y1=b,x2=c,y2=d"}),
        (
            "scorer,n,n,n,n\nbodyparts,B_nose,B_nose,W_nose,W_nose\ncoords,x,y,x,y\n"
            "0,1,2,5,6\n1,3,4,,\n",
            {"individuals": ["B", "W"]},
        ),
    ],
    ids=range(11),
)
def test_options_settle_what_a_file_leaves_open(text, options, save, points):
    assert points(save(text), **options) == {"tracks": MEMBERS}
    if "t,id" not in text:
        with pytest.raises(InputError):
            points(save(text))


def test_body_parts_and_confidence_can_be_chosen(save, points):
    path = save(DEEPLABCUT)
    assert points(path, body_parts=["nose"])["tracks"][0] == [[0, 0, 1], [1, 3, 4]]
    assert points(path, min_confidence=0)["tracks"][0][1] == [1, 41.5, 42]
    with pytest.raises(InputError, match=r"no body part 'ear'\. It has nose, tail"):
        points(path, body_parts=["ear"])


def test_a_file_for_each_individual(save, points):
    header = "frame,X (cm),X#wcentroid (cm),Y#wcentroid (cm)\n"
    files = [save(header + "0,9,1,2\n1,9,3,4\n", "a.csv"), save(header + "0,9,5,6\n", "b.csv")]
    assert points(files, one_recording=True, name="tank") == {"tank": MEMBERS}
    with pytest.raises(InputError, match=r"one individual.*`one_recording=True`"):
        points(files)


def test_frames_arrays_and_parquet(tmp_path, save, points):
    rows = np.array([[1, 0, 1, 2], [1, 1, 3, 4], [2, 0, 5, 6]])
    frame = pd.DataFrame(rows, columns=["id", "t", "x", "y"])
    frame.assign(episode=0, heading=[0.1, 0.2, 0.3]).to_parquet(tmp_path / "data1.parquet")
    for source in (
        frame,
        frame.set_index(["id", "t"]),
        frame.assign(t=pd.to_datetime(frame.t, unit="s")),
        tmp_path / "data1.parquet",
        np.array([[[1, 2], [5, 6]], [[3, 4], [np.nan, np.nan]]]),
        pd.read_csv(save(DEEPLABCUT), header=[0, 1, 2, 3], index_col=0),
    ):
        assert points(source) == {"data1": MEMBERS}
    assert points({"mine": rows}, columns=["id", "t", "x", "y"]) == {"mine": MEMBERS}


def test_files_in_different_units_are_refused(save):
    files = [save(FILES["juelich"].replace("cm", unit), f"{unit}.txt") for unit in ("m", "cm")]
    with pytest.raises(InputError, match="m is in m and cm is in cm"):
        read_scene(files)
