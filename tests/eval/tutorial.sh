#!/bin/bash
# The tutorial's commands run as they are printed, and give what it promises.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"

awk '/^```/ { inside = /^```sh$/; next } inside' "$CLIMSEG_SOURCE/doc/tutorial.md" >commands.sh
ok bash -e commands.sh
[[ ! -s $STDERR ]] || fail "the tutorial's commands wrote to stderr"

expect_file run/best.h5 report/index.html storms/{index.html,tracks.csv}
expect_number "$(jq '.iou | min' report/scores.json)" '>' 0.8
expect_equal "$(find masks -name '*.png' | wc -l)" 64
expect_stdout '^id,class,start,end,steps,.*,min_pressure_Pa,max_wind_m_per_s,.*,rain_m3,wind_level$'
expect_stdout '^WNP,2010,[1-9][0-9]*,TC,[0-9.]+,[0-9.]+$'
expect_in_file storms/index.html "class='frequency'"
expect_in_file storms/events.csv '^[0-9]+,1,2010-08-.*,TC,'
expect_in_file storms/events.csv '^[0-9]+,2,2010-08-.*,AR,'
