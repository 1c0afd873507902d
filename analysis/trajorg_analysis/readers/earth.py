"""Longitude and latitude as metres on a plane that touches the earth among the points."""

from dataclasses import replace

import numpy as np

from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.points import Points


class Projection:
    """The azimuthal equidistant projection about the middle of some files' points."""

    def __init__(self, files: list[Points]) -> None:
        import pyproj

        lon, lat = (np.concatenate([points.rows[axis] for points in files]) for axis in "xy")
        seen = np.isfinite(lon) & np.isfinite(lat) & ((lon != 0) | (lat != 0))
        if not seen.any():
            raise InputError(f"{files[0].name} has no point with a longitude and a latitude.")
        lon, lat = np.radians(lon[seen]), lat[seen]
        # By sine and cosine, so that points on both sides of the date line have their middle there.
        self.lon = np.degrees(np.arctan2(np.median(np.sin(lon)), np.median(np.cos(lon))))
        self.lat = np.median(lat)
        if abs(self.lat) > 90:
            raise InputError(f"{files[0].name} has latitudes beyond 90°, so they are not degrees.")
        self._project = pyproj.Proj(proj="aeqd", lon_0=self.lon, lat_0=self.lat, ellps="WGS84")

    def points(self, points: Points) -> Points:
        lon, lat = (points.rows[axis].to_numpy() for axis in "xy")
        no_fix = (lon == 0) & (lat == 0)  # as receivers write it
        x, y = self._project(np.where(no_fix, np.nan, lon), lat)
        note = f"projected from degrees to metres about {self.lon:.5f}, {self.lat:.5f}"
        rows = points.rows.assign(x=x, y=y)
        return replace(points, rows=rows, length_unit="m", notes=[*points.notes, note])

    def region(self, region: Region) -> Region:
        """From degrees. A circle's radius is in metres already."""
        lon, lat = np.add(region.low, region.high)[:2] / 2
        if abs(lon) > 360 or abs(lat) > 90 or region.shape == "box":
            raise InputError("The points are longitude and latitude, so give `region` in degrees.")
        if region.shape == "circle":
            return Region.circle(*self._project(lon, lat), region.length / 2)
        x, y = self._project(*np.transpose(region.vertices))
        if region.shape == "polygon":
            return Region.polygon(np.column_stack([x, y]))
        return Region.rectangle(x.min(), y.min(), x.max(), y.max())
