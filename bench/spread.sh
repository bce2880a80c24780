# shellcheck shell=bash
# spread FILE COLUMN [DIVISOR_COLUMN]: prints "median (lowest to highest)" of a column, or of two columns' ratio.
spread() {
    awk -v top="$2" -v bottom="${3:-0}" '{ print $top / (bottom ? $bottom : 1) }' "$1" | sort -g |
        awk '{ value[NR] = $1 }
            END { median = (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2
                  printf "%.4g (%.4g to %.4g)\n", median, value[1], value[NR] }'
}
