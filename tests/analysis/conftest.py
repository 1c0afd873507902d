import numpy as np
import pytest

from analysis.made_up import StudyWriter


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """Twelve good runs of two kinds, and one of each kind of bad run. Copy it to change it."""
    settings = {"clusters": 2, "subsets": 10, "null_draws": 99}
    writer = StudyWriter(tmp_path_factory.mktemp("made") / "study", settings)
    writer.add("apart", name="<script>alert(1)</script>")
    writer.add("apart", name="=1+1")
    for kind in ["apart"] * 4 + ["straight"] * 6:
        writer.add(kind)
    writer.add("apart", name="ramp", rewards=np.linspace([-9, -9], [0, 0], 6000))
    writer.add("apart", name="blown up", status="FAILED", error="the loss is <b>NaN</b>")
    writer.add("apart", name="cut short", status="RUNNING")
    (writer.add("apart", name="torn") / "trajectories.parquet").write_bytes(b"PAR1")
    return writer.folder
