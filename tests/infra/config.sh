#!/bin/bash
# A configuration as an editor on Windows saves it trains, and the saved params.yaml repeats the run.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
need_command h5diff

printf '\xEF\xBB\xBF' >typed.yaml
printf '%s\r\n' '# first try' 'datadir: data' 'backend: CPU' 'preset: Small' 'stem: 4' 'growth: 4' 'blocks:' '  - 1' \
    '  - 2' 'channels: [TMQ, PSL]' 'lr: 3e-4  # was 1e-4' 'use_batchnorm: yes' 'epochs: 9' >>typed.yaml
ok climseg-train --epochs 1 --config typed.yaml --output first
for line in 'lr: 0.0003' 'blocks: \[1, 2\]' 'channels: \[TMQ, PSL\]' 'use-batchnorm: true' 'epochs: 1'; do
    expect_in_file first/params.yaml "^$line$"
done

ok climseg-train --config first/params.yaml --output second
ok h5diff first/model.h5 second/model.h5 /weights
expect_equal "$(diff first/params.yaml second/params.yaml | grep '^>')" '> output: second'

printf 'epochs: 2\ndropuot: 0\n' >typo.yaml
run_ranks 2 climseg-train "${TINY[@]}" --datadir data --config typo.yaml
expect_error 2 "typo.yaml, line 2: unknown key 'dropuot'; did you mean dropout\?"
