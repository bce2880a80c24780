# shellcheck shell=bash
# Runs the stages of run.sh within its time. OUT is whole after each, since a run may be killed at any moment.
OUT=${OUT:-results} LIMIT_S=${LIMIT_S:-560}
mkdir -p "$OUT" && OUT=$(readlink -f "$OUT") && work=$(mktemp -d) && : >"$OUT/summary.txt" || exit 1
logs=$work/logs current_stage=start
mkdir "$logs"

record() {
    tee -a "$OUT/summary.txt"
}

note() {
    printf '%-4s  %-32s %s\n' "$@" | record
}

save_results() {
    "$PYTHON" "${here:?}/peer/compare.py" "$logs" >"$OUT/comparison.txt"
    tar --create --gzip --warning=no-file-changed --file "$work/logs.tar.gz" --directory "$work" logs
    mv "$work/logs.tar.gz" "$OUT"
}

trap 'jobs -p | xargs -r kill 2>/dev/null; wait; save_results; rm -rf "$work"' EXIT
trap 'note FAIL "$current_stage" "cut off by a signal"; exit 1' HUP INT TERM

# start_limited SECONDS LOG COMMAND...: in the background, for no longer than that nor past the whole run's end.
start_limited() {
    local left=$((LIMIT_S - SECONDS)) seconds=$1 log=$2
    shift 2
    if ((left > 0)); then
        timeout --kill-after=3 $((seconds < left ? seconds : left)) "$@" </dev/null >"$log" 2>&1 &
    else
        (exit 124) &
    fi
}

# stage NAME SECONDS COMMAND...: sets stage_status.
stage() {
    local started=${EPOCHREALTIME/[.,]/} log=$logs/$1.log
    current_stage=$1 stage_status=0
    start_limited "$2" "$log" "${@:3}"
    wait $! || stage_status=$?
    local tenths=$(((${EPOCHREALTIME/[.,]/} - started) / 100000))
    case $stage_status in
    0) note ok "$1" "$((tenths / 10)).$((tenths % 10)) s" ;;
    77) note skip "$1" "$(tail -n 1 "$log")" ;;
    124 | 137) note FAIL "$1" "out of time" ;;
    *) note FAIL "$1" "status $stage_status" && grep -E 'FAIL|ERROR|rror:' "$log" | head -n 8 | sed 's/^/      /' | record ;;
    esac
    # With no time left, nothing has changed and the remaining stages must pass quickly.
    [[ ! -f $log ]] || save_results
}
