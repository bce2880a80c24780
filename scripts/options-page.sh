#!/bin/bash
# Prints doc/options.md: its introduction as it stands, then the options of the programs in the given folder.
# `make options-page` updates the page with it.
set -euo pipefail
sed '/^<!-- The rest is made from the option tables/q' "$(dirname "$0")/../doc/options.md"
for program in train eval predict events data model; do
    "$1/climseg-$program" --help=markdown
done
