#!/bin/bash
# climseg-events recovers the tracks along which climseg-data synth moved its storms.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

ok climseg-data synth --output data --samples 60 --grid 96 144 --seed 4 --tracks truth.csv
ok_ranks 2 climseg-events --datadir data --output storms --min-pixels 1 --min-steps 1

"$PYTHON" - <<'END'
import collections

import numpy as np
from scenes import RADIUS_KM, direction, rows


def tracks(path):
    found = collections.defaultdict(dict)
    for row in rows(path):
        found[row["class"], row["id"]][row["time"]] = direction(float(row["lat"]), float(row["lon"]))
    return found


truth, found = tracks("truth.csv"), tracks("storms/tracks.csv")
assert len(found) == len(truth) > 12, (len(found), len(truth))
for (kind, number), known in truth.items():
    same_times = [track for (other, _), track in found.items() if other == kind and track.keys() == known.keys()]
    miss_km = min(max(np.linalg.norm(track[t] - known[t]) for t in known) for track in same_times) * RADIUS_KM
    print(kind, number, len(known), miss_km)
    # Half a pixel for a cyclone; a river bends, so its centroid lies beside its centre.
    assert miss_km < (140 if kind == "1" else 600), (kind, number, miss_km)
END
