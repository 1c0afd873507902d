"""Indices of the members' velocities: how fast they go, and how ordered their motion is."""

import numpy as np

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.indices.motion import (
    Motion,
    Scales,
    mean_defined,
    squared_distance,
    unit_vectors,
)
from trajorg_analysis.indices.pairwise import neighbour_distance
from trajorg_analysis.jit import kernel

LONGEST_LAG = 0.25  # of an episode
MIN_CORRELATED = 8  # members, for a correlation length
CORRELATION_BINS = 2000  # each half as wide as the distance between neighbours


def speed(motion: Motion, scales: Scales) -> Floats:
    return motion.mean_of_points(np.linalg.norm(motion.velocities, axis=1))


def polarisation(motion: Motion, scales: Scales) -> Floats:
    mean_direction = motion.frame_means(motion.directions, least=2)
    return motion.mean_of_frames(np.linalg.norm(mean_direction, axis=1))


def milling(motion: Motion, scales: Scales) -> Floats:
    turning = np.cross(unit_vectors(_from_centre(motion)), motion.directions)
    return motion.mean_of_frames(np.linalg.norm(motion.frame_means(turning, least=2), axis=1))


def _from_centre(motion: Motion) -> Floats:
    """(points, 3): each one's place relative to its frame's centre of mass."""
    offsets = motion.xyz.T.copy()
    if motion.region.periodic:
        # Take each member at its image nearest to the group's circular mean.
        for axis, side in enumerate(motion.region.sides):
            angle = 2 * np.pi * offsets[:, axis] / side
            cosine, sine = motion.frame_means(np.column_stack([np.cos(angle), np.sin(angle)])).T
            offsets[:, axis] -= side * np.arctan2(sine, cosine)[motion.frame] / (2 * np.pi)
            offsets[:, axis] -= side * np.round(offsets[:, axis] / side)
    return offsets - motion.frame_means(offsets)[motion.frame]


def lag(motion: Motion, scales: Scales) -> Floats:
    return np.array([_episode_lag(motion, episode) for episode in range(motion.episodes)])


def _episode_lag(motion: Motion, episode: int) -> float:
    """The alignment at every delay is a cross-correlation of directions, taken by FFT."""
    from scipy.fft import irfft, next_fast_len, rfft

    spans = zip(motion.starts[episode], motion.stops[episode], strict=True)
    rows = np.concatenate([np.arange(start, stop) for start, stop in spans])
    rows = rows[~np.isnan(motion.directions[rows, 0])]
    if len(rows) < 2:
        return np.nan
    t = motion.t[rows] - motion.t[rows].min()
    # Bursts of fixes must not make the clock's ticks far more than the points.
    tick = max(motion.interval, t.max() / (10 * len(rows)))
    ticks = np.rint(t / tick).astype(int)
    directions = np.zeros((motion.members, 3, ticks.max() + 1))
    directions[motion.member[rows], :, ticks] = motion.directions[rows]
    is_known = directions.any(axis=1)

    longest = int(LONGEST_LAG * is_known.shape[1])
    delays = np.array(sorted(range(-longest, longest + 1), key=abs))
    size = next_fast_len(is_known.shape[1] + longest, real=True)
    direction_spectra, known_spectra = rfft(directions, size), rfft(is_known, size)
    lags = []
    for own in range(motion.members - 1):
        products = (direction_spectra[own].conj() * direction_spectra[own + 1 :]).sum(axis=1)
        cosines = irfft(products, size)[:, delays]  # summed: (later members, delays)
        steps = irfft(known_spectra[own].conj() * known_spectra[own + 1 :], size)[:, delays].round()
        # A delay at which few steps meet could win by chance.
        is_usable = steps >= np.maximum(steps.max(axis=1, keepdims=True) / 2, 1)
        alignment = np.where(is_usable, cosines / steps.clip(1), -np.inf)
        best = alignment.round(9).argmax(axis=1)  # of equals, the shortest delay comes first
        lags.append(np.where(is_usable.any(axis=1), np.abs(delays[best]) * tick, np.nan))
    return mean_defined(np.concatenate(lags))


def correlation_length(motion: Motion, scales: Scales) -> Floats:
    lengths = np.full(motion.episodes, np.nan)
    mean_velocity = motion.frame_means(motion.velocities, least=MIN_CORRELATED)[motion.frame]
    fluctuations = motion.velocities - mean_velocity
    # Each frame's fluctuations are scaled so that the correlation is 1 at distance 0.
    variance = motion.frame_means(np.square(fluctuations).sum(axis=1, keepdims=True))[motion.frame]
    is_noise = variance <= 1e-18 * np.square(mean_velocity).sum(axis=1, keepdims=True)
    fluctuations /= np.sqrt(np.where(is_noise, np.nan, variance))

    xyz = motion.xyz.take(motion.by_time, axis=1)
    fluctuations, weights = fluctuations[motion.by_time], motion.weights[motion.by_time]
    for episode, spacing in enumerate(neighbour_distance(motion, scales)):
        if spacing > 0:
            first, stop = motion.first_frames[episode : episode + 2]
            edges = motion.frame_edges[first : stop + 1]
            bins = _bin_pairs(xyz, fluctuations, weights, edges, motion.periods, spacing / 2)
            time, distance, correlation = bins[bins[:, 0] > 0].T
            lengths[episode] = _first_zero(distance / time, correlation / time)
    return lengths


def _first_zero(distances: Floats, correlations: Floats) -> float:
    distances, correlations = np.r_[0, distances], np.r_[1, correlations]
    after = np.argmax(correlations <= 0)
    if after == 0:
        return np.nan
    return float(np.interp(0, correlations[[after, after - 1]], distances[[after, after - 1]]))


@kernel
def _bin_pairs(
    xyz: Floats, fluctuations: Floats, weights: Floats, edges: Ints, periods: Floats, width: float
) -> Floats:
    """(bins, 3): the summed weight, distance and product of the pairs in each bin of distance."""
    bins = np.zeros((CORRELATION_BINS, 3))
    for frame in range(len(edges) - 1):
        for a in range(edges[frame], edges[frame + 1]):
            for b in range(a + 1, edges[frame + 1]):
                product = 0.0
                for axis in range(3):
                    product += fluctuations[a, axis] * fluctuations[b, axis]
                distance = np.sqrt(squared_distance(xyz, a, b, periods))
                number = int(distance / width + 0.5)
                if number < CORRELATION_BINS and not np.isnan(product):
                    bins[number, 0] += weights[a]
                    bins[number, 1] += weights[a] * distance
                    bins[number, 2] += weights[a] * product
    return bins
