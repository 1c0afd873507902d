"""The known formats, and the usual names of columns."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

LONGITUDE = "locationlong longitude lon lng long decimallongitude gpslongitude gpslon londeg"
LATITUDE = "locationlat latitude lat decimallatitude gpslatitude gpslat latdeg"
FRAMES = "frame frameidx frameid framenumber frameindex fr"
CLOCKS = "time seconds timestamp datetime trialtime recordingtime"

# A role's usual column names, best first, as `key` spells them.
ROLES = {
    "pair": "pair pairid dyad dyadid",
    "episode": "episode period periodid",
    "id": "trackid id individual individuals track particle persid personid person pedid "
    "pedestrian animalid animal agentid agent subjectid subject identity member ind "
    "individuallocalidentifier taglocalidentifier",
    "t": f"t {FRAMES} {CLOCKS}",
    "date": "date",
    "part": "node bodypart keypoint keypoints",
    "x": f"x posx positionx xpos xposition utmeasting easting {LONGITUDE}",
    "y": f"y posy positiony ypos yposition utmnorthing northing {LATITUDE}",
    "z": "z posz positionz zpos zposition",
    "confidence": "confidence conf likelihood probability",
}
# Columns that are carried as conditions, and that also tell samples apart.
ARENA = re.compile(r"(arena|well|dish|tank|chamber)(id|name|number|no)?")
TRIAL = re.compile(r"(trial|session|recording|video|file)(id|name|number|no)?")
GROUP = re.compile(r"(group|shoal|school|flock|herd|swarm|colony)(id|name|number|no)?")

_UNITS = {
    "m": "m|met(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "mm": "mm|millimet(er|re)s?",
    "µm": "[uµμ]m|microns?|micromet(er|re)s?",
    "px": "px|pixels?",
    "s": "s|secs?|seconds?",
    "ms": "ms|milliseconds?",
    "frames": "frames?",
}
UNIT = re.compile(r"\s*[(\[](.*)[)\]]$|[/_ ](m|cm|mm|um|[µμ]m|px|pixels?|s|sec|ms)$", re.IGNORECASE)

_AXIS = "(?P<axis>[xyz]|p|probid|prob|conf|confidence|likelihood|score)"
NUMBERED = rf"{_AXIS}[_ .]?(?P<id>\d+|[ab])"
_POSE = rf"((?P<id>[^:]+):)?(?P<part>.+)\.{_AXIS}"


@dataclass(frozen=True)
class Format:
    """A long format has an id column; in a wide one the ids are part of the column names."""

    header: str = ""  # recognised by a key in its header for each of these patterns,
    file_name: str = ""  # or by this pattern of file name,
    comment: str = ""  # or by this pattern in the lines above the data
    columns: str = ""  # in their order, where the format has no header
    roles: Mapping[str, str] = field(default_factory=dict)  # column keys, in place of `ROLES`
    points: tuple[str, ...] = ()  # patterns of column names, with axis and id, part or pair
    min_confidence: float = 0.0
    void: Mapping[str, str] = field(default_factory=dict)  # a column's value that voids its row
    axes: str | None = None  # what to do with a z; by default the user is asked
    carries: bool = False  # whether other columns may describe the sample


FORMATS = {
    "trackmate": Format(header="trackid positionx positiony frame", roles={"t": "frame"}),
    "trackpy": Format(header="particle frame x y", roles={"id": "particle"}, carries=True),
    "sleap": Format(
        header="track frameidx",
        roles={"pair": "videopath videoidx video", "id": "track", "confidence": "score"},
        points=(rf"(?!instance\.)(?P<part>.+)\.{_AXIS}",),
    ),
    "deeplabcut": Format(comment=r"^\W*bodyparts\b", points=(_POSE,), min_confidence=0.6),
    "idtracker": Format(header="x1 y1 probid1", points=(NUMBERED,)),
    "idtrackerai": Format(header="x1 y1 seconds", points=(NUMBERED,), carries=True),
    "umatracker": Format(header="position x0 y0", roles={"t": "position"}, points=(NUMBERED,)),
    "animalta": Format(
        header=r"xarena\d+.+",
        points=(
            r"(?P<axis>[xy])[_ ](?P<pair>arena\d+)[_ ](?P<id>.+?)"
            r"([_ ](?P<part>head|tail|part\d+))?",
        ),
    ),
    "trex": Format(header="xwcentroid frame", roles={"x": "xwcentroid", "y": "ywcentroid"}),
    "ethovision": Format(
        header="xcent(er|re) (trial|recording)time",
        roles={"x": "xcenter xcentre", "y": "ycenter ycentre"},
    ),
    "anymaze": Format(
        header="cent(er|re)positionx",
        roles={"x": "centrepositionx centerpositionx", "y": "centrepositiony centerpositiony"},
    ),
    "simba": Format(header=r".+\dx .+\dp", points=(rf"(?P<part>.+)[_ ](?P<id>\d+)[_ ]{_AXIS}",)),
    "movebank": Format(header="locationlong locationlat", void={"visible": "false"}, carries=True),
    "obsmat": Format(file_name=r"obsmat.*\.txt", columns="frame id x z y vx vz vy", axes="xy"),
    "juelich": Format(
        comment=r"^#\s*(pers)?id\s+(frame|fr)\s+x\b", columns="id frame x y", axes="xy"
    ),
    "mot": Format(columns="frame id x y width height conf", void={"conf": "0", "id": "-1"}),
    "poses": Format(points=(_POSE,), axes="xyz"),
    "plain": Format(header="x y", carries=True),
    "wide": Format(
        points=(NUMBERED, rf"{_AXIS}[_ .](?P<id>.+)", rf"(?P<id>.+)[_ .]{_AXIS}"), carries=True
    ),
}


def key(name: str) -> str:
    """`Track ID` is `trackid`, and `X (cm)` is `x`."""
    name = unicodedata.normalize("NFKC", name).strip()
    return re.sub(r"[\W_]", "", UNIT.sub("", name)).casefold()


def unit_in(name: str) -> str:
    """The unit of a column such as `X (cm)` or `x_px`, or nothing."""
    match = UNIT.search(name)
    return plain_unit(match[1] or match[2] or "") if match else ""


def plain_unit(text: str) -> str:
    """`(micron)` is `µm`, and `in metres` is `m`."""
    text = text.strip("()[] ").removeprefix("in ")
    return next((unit for unit, names in _UNITS.items() if re.fullmatch(names, text, re.I)), text)
