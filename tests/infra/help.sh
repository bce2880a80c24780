#!/bin/bash
# Every program answers --help and --version once, and the reference page is that of today's options.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
for program in climseg-{train,eval,predict,events,data,model}; do
    ok "$program" --version
    expect_stdout "^$program [0-9]+\.[0-9]+\.[0-9]+$"
    ok_ranks 2 "$program" --help
    expect_equal "$(grep -c '^Usage:' "$STDOUT")" 1
done

ok climseg-data synth --help
expect_stdout '^  --grid H W'
run_ranks 2 climseg-data snyth
expect_error 2 "unknown command 'snyth'; did you mean synth\?"
run climseg-data
expect_error 2 'a command must come first: .*stats'
run_ranks 2 climseg-events
expect_error 2 '--datadir is required'

ok "$CLIMSEG_SOURCE/scripts/options-page.sh" "$CLIMSEG_BUILD"
diff "$CLIMSEG_SOURCE/doc/options.md" "$STDOUT" || fail "doc/options.md is out of date; run make options-page"
