#!/usr/bin/env bash
# Plants lines in an empty tree, to see what scripts/check-flag-names says of them.
# shellcheck disable=SC2016 # The backticks are the planted lines'.
set -uo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# plant FILE LINE
plant() {
  mkdir -p "$(dirname "$1")"
  echo "$2" >>"$1"
}

# refused FILE LINE
refused() {
  plant "$1" "$2"
  if "$root/scripts/check-flag-names" . >findings 2>&1; then false; fi
  grep -q "^$1:1:" findings
  rm "$1"
}

test_the_source_passes() {
  "$root/scripts/check-flag-names"
}

test_our_flags_fail_below_the_command() {
  refused kernels/a.cpp 'throw Error("try --backend cpu");'
  refused scheduler/lsf/a.hpp 'notify(format("{}", name) + "--set: no job");'
  refused host/a.cpp 'format("--{} is 0", name);'
}

test_the_command_and_slurms_tools_may_have_flags() {
  plant apps/cli/a.cpp 'add("--nodes");'
  plant host/formats/slurm/queue/a.cpp 'refuse("--time-min is too long");'
  plant host/a.cpp 'reject("save it with `sacct -a --json`");'
  plant host/a.cpp 'line = "sbatch --exclusive";  // As "--exclusive".'
  plant host/a.cpp 'if (word == "#endif") --depth;'
  "$root/scripts/check-flag-names" .
}

# shellcheck source=/dev/null
. "$root/tests/run_tests.sh"
run_tests "$scratch"
