#!/usr/bin/env bash
# Times a row sum at each split count and prints the fastest count for each length. Flags go to `splitplan sweep`.
set -euo pipefail

splitplan sweep --op sum --dim "${LENGTHS:-64k:16M:*4}" --splits "${SPLITS:-1:256:*2}" "$@" |
    jq --slurp --raw-output '
        group_by(.plan.split.length)[] | min_by(.time_us) |
        "length \(.plan.split.length): \(.plan.split.splits) splits, \(.time_us) us"'
