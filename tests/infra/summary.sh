#!/bin/bash
# The closing table names the bottleneck; the progress bar shows only on a terminal; the monitor's memory is flat.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
act=$CLIMSEG_BUILD/tests/infra/acted_run

ok "$act" --fault slow-data
expect_stdout 'Bottleneck +Waiting for data takes [0-9]+% of a step'
expect_not_in_file "$STDOUT" 'Acting'
# Each step sleeps for 0.2 s.
expect_number "$(awk '/Throughput/ { print $2 }' "$STDOUT")" '<=' 5

ok_ranks 2 "$act" --fault slow-rank --faulty-rank 1
expect_stdout "Slowest rank +1 on $(hostname)"
expect_stdout 'Bottleneck +Waiting for rank 1 takes'

# One rank fewer leaves no log of the other behind.
expect_file time_logger_output/1
ok "$act"
expect_no_file time_logger_output/1

ln -sf /dev/full time_logger_output/0
run "$act" --steps 100
expect_status 1
expect_stderr 'error: cannot write .*time_logger_output/0: No space left'
expect_equal "$(grep -c 'warning: .*time_logger_output/0: No space left' "$STDERR")" 1
rm time_logger_output/0

# The sanitizer's own bookkeeping does grow.
if ! sanitized; then
    peak() {
        ok "$act" --timeline --steps "$1"
        awk '/Peak memory/ { print $3 }' "$STDOUT"
    }
    short=$(peak 200)
    long=$(peak 20000)
    expect_number "$long" '<=' "$short + 0.003"
fi

need_command script
TERM=xterm ok script --quiet --return --command "'$act' --fault slow-data" /dev/null
expect_stdout 'Acting \[#{10}-{10}\] 2/4, [0-9]:[0-9]{2} left, a note'
