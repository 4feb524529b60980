#!/usr/bin/env bash
# Runs tests/lab/plugins against Debian's Slurm, whose source it fetches first.
#
# usage: plugins_test.sh LIBFAIRWARP [OPTION...]
#   FAIRWARP_REQUIRE_LAB   if set, the lack of Slurm or of root is a failure, not a skip
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/lab/require_lab.sh
. "$here/require_lab.sh"

"$here/build-slurm" --source-only bookworm "$here/../../build/slurm-22.05"
exec "$here/plugins" "$1" "$here/../../build/slurm-22.05/source" "${@:2}"
