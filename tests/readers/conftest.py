import pytest

from trajorg_analysis import read_scene


@pytest.fixture
def save(tmp_path):
    def save(text, name="tracks.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.fixture
def points():
    """Each pair's members, as lists of [t, x, y]."""

    def points(source, **options):
        return {
            sample.name: [
                [[t, *xy] for t, xy in zip(track.t.tolist(), track.positions.tolist(), strict=True)]
                for track in sample.members
            ]
            for sample in read_scene(source, **{"as_recorded": True} | options).samples
        }

    return points
