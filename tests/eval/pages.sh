#!/bin/bash
# The report and the events' page render in a real browser, with no other file, and file names stay text.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4 PIL
need_command chromium

export NAME="=<img src=x id='mine'>&amp;\"é,"
"$PYTHON" - <<'END'
import os
import struct

import numpy as np
from scenes import global_grid, weather, write

write(f"data/{os.environ['NAME']}.nc", *global_grid(33, 48), 24 * np.arange(20), **weather(1, 20, 33, 48))
line = struct.pack("<i4d3i6d", 3, 0, 0, 0, 0, 1, 3, 0, -20, 0, 20, 30, 60, 0)
with open("coast.shp", "wb") as file:
    file.write(struct.pack(">i96x2i", 9994, 1, len(line) // 2) + line)
END
train_tiny run --datadir data
ok climseg-eval --model run/model.h5 --datadir data --report report --maps 1 --coastlines coast.shp
ok climseg-predict --model run/model.h5 --datadir data --output masks --probabilities
ok_ranks 2 climseg-eval --predictions masks --datadir data --report saved --maps 1 --coastlines coast.shp --metrics run/metrics.csv
cmp <(sed '/<dl>/,/<\/dl>/d' report/index.html) <(sed '/<dl>/,/<\/dl>/d' saved/index.html)
ok climseg-events --datadir "data/$NAME.nc" --output events --min-pixels 4 --min-steps 2 --coastlines coast.shp

for page in report events; do
    mkdir "$page-alone"
    cp "$page/index.html" "$page-alone"
    # The sandbox cannot start as root or in most containers, and the page is our own.
    HOME=$SCRATCH DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled: \
        ok chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync --no-proxy-server \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$SCRATCH/profile" --enable-logging=stderr \
        --window-size=1200,7200 --screenshot="$page.png" --dump-dom "file://$SCRATCH/$page-alone/index.html"
    expect_not_in_file "$STDERR" 'CONSOLE'
    cp "$STDOUT" "$page.dom"
done

"$PYTHON" - <<'END'
import collections
import html.parser
import json
import os

import numpy as np
from PIL import Image
from scenes import rows


class Page(html.parser.HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.kinds, self.text = collections.Counter(), ""
        self.feed(open(f"{name}.dom", encoding="utf-8").read())
        self.pixels = np.array(Image.open(f"{name}.png").convert("RGB")).astype(int)

    def handle_starttag(self, tag, attributes):
        self.kinds[tag] += 1
        for name, value in attributes:
            self.kinds[value] += name == "class"
            assert name not in ("src", "href") or value.startswith("data:image/png"), value
            assert "nan" not in value.lower() or name == "href", value

    def handle_data(self, data):
        self.text += data

    def painted(self, *colour):
        return (np.abs(self.pixels - colour).max(2) < 12).sum()


name, report, events = os.environ["NAME"], Page("report"), Page("events")
for page in (report, events):
    assert name in page.text and not page.kinds["img"] and not page.kinds["script"]
    assert page.kinds["coast"] == page.kinds["map"]
    assert page.painted(0xC2, 0x18, 0x5B) > 5000 and page.painted(150, 202, 224) > 5000
assert [report.kinds[kind] for kind in ("chart", "map", "best", "worst", "label")] == [4, 2, 1, 1, 4]
assert report.kinds["prediction"] and report.painted(0xE6, 0x9F, 0x00) > 5000
assert [events.kinds[kind] for kind in ("chart", "frequency", "season", "basins", "genesis", "tracks")] == [12, 2, 2, 2, 2, 2]
assert events.kinds["track"] == len(rows("events/events.csv"))

scores, samples = json.load(open("report/scores.json")), rows("report/samples.csv")
assert all(f"{iou:.4f}" in report.text for iou in scores["iou"]) and "average precision" in report.text
assert samples[0]["file"] == f"'{name}.nc"
order = np.argsort([float(row["iou_TC"]) + float(row["iou_AR"]) for row in samples])
assert report.text.index(f".nc[{order[-1]}]") < report.text.index("Worst samples") < report.text.index(f".nc[{order[0]}]")
END
