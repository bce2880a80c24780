"""Counts the true cyclone tracks of `climseg-data synth --tracks` that a tracks.csv has whole and unswapped."""

import collections

import numpy as np
from scenes import direction, rows


def cyclones(path):
    found = collections.defaultdict(dict)
    for row in rows(path):
        if row["class"] == "1":
            found[row["id"]][row["time"]] = direction(float(row["lat"]), float(row["lon"]))
    return list(found.values())


def whole(truth_path, found_path):
    """A track is whole if one event has just its times, within 3 degrees always and within 1.5 at both ends."""
    truth, found = cyclones(truth_path), cyclones(found_path)
    by_times = collections.defaultdict(list)
    for track in found:
        by_times[tuple(track)].append(np.array(list(track.values())))
    count = 0
    for known in truth:
        misses = [np.degrees(np.linalg.norm(other - list(known.values()), axis=1)) for other in by_times[tuple(known)]]
        count += any(miss.max() < 3 and max(miss[0], miss[-1]) < 1.5 for miss in misses)
    return count, len(truth), len(found)
