#!/bin/bash
# Runs the linters on the given files, or on all that git tracks. clang-tidy takes its flags from build/.
# Prints "PASS: NAME" or "FAIL: NAME" for each linter that had files to check.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

if (($#)); then
    mapfile -t files < <(realpath --relative-to="$TREE" "$@")
else
    mapfile -t files < <(git -C "$TREE" ls-files)
fi
cd "$TREE"
if use_python_tools; then
    PATH=$PATH:$TOOLS/python/bin
fi

status=0

# lint NAME PATTERN UNLESS COMMAND...: appends the matching files to the command.
lint() {
    local name=$1 chosen
    mapfile -t chosen < <(printf '%s\n' "${files[@]}" | grep -E "$2" | grep -Ev "$3")
    shift 3
    ((${#chosen[@]} > 0)) || return 0
    if "$@" "${chosen[@]}"; then
        echo "PASS: $name"
    else
        echo "FAIL: $name"
        status=1
    fi
}

# shellcheck disable=SC2317 # called through lint
tidy() {
    local flags
    read -ra flags < <(make --silent --no-print-directory -C build print-lint-flags | tail -n 1) || return
    # The analyser's default depth of search takes three times as long.
    flags+=(-Xclang -analyzer-config -Xclang max-nodes=40000)
    printf '%s\n' "$@" | xargs -P "$JOBS" -I FILE clang-tidy --quiet FILE -- "${flags[@]}" 2>&1 |
        { grep -Ev '^[0-9 ]*warnings? generated' || true; }
}

# A layer includes only itself and lower ones: core, then cpu, gpu and io, then src, then data-tools and api.
# shellcheck disable=SC2317 # called through lint
layers() {
    awk -F '["/]' '
        BEGIN { rank["core"] = 1; rank["cpu"] = rank["gpu"] = rank["io"] = 2; rank["src"] = 3
                rank["data-tools"] = rank["api"] = 4; rank["tests"] = 5 }
        FNR == 1 { split(FILENAME, path, "/"); own = path[1] }
        /^#include "[^"]*\// && $2 != own && !($2 in rank && rank[$2] < rank[own]) {
            print FILENAME ":" FNR ": " own " may not include " $2; broken = 1 }
        END { exit broken }' "$@"
}

# A module is x.c with x.h. A circle shows only in all the files together, so this ignores its arguments.
# shellcheck disable=SC2317 # called through lint
circles() {
    grep -r --include='*.c' --include='*.h' --include='*.cu' '^#include "[^"]*/' core cpu gpu io src data-tools api |
        sed -E 's/\.[a-z]+:#include "([^"]*)\.[a-z]+".*/ \1/' | tsort >/dev/null
}

none='^$'
needs_cuda=$none
grep -qs '^#define HAVE_CUDA ' build/config.h || needs_cuda='^(tests/)?gpu/'

lint clang-format '\.(c|h|cu|cc|cpp)$' "$none" clang-format --dry-run --Werror
lint layers '\.(c|h|cu)$' "$none" layers
lint circles '\.(c|h|cu)$' "$none" circles
lint shellcheck '\.sh$|^\.ci/run$' "$none" shellcheck --external-sources
lint ruff '\.py$' "$none" ruff check --quiet
lint mypy '\.py$' '^tests/' mypy --ignore-missing-imports --scripts-are-modules --no-error-summary
lint clang-tidy '\.c$' "$needs_cuda" tidy
exit "$status"
