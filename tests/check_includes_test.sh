#!/usr/bin/env bash
# Plants includes in an empty tree, to see what scripts/check-includes says of them.
set -uo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# plant FILE HEADER
plant() {
  mkdir -p "$(dirname "$1")"
  echo "#include $2" >"$1"
}

# refused REASON FILE HEADER
refused() {
  plant "$2" "$3"
  if "$root/scripts/check-includes" . >findings; then false; fi
  grep -q "^$2:1: .*$1" findings
  rm "$2"
}

test_includes_that_point_down_pass() {
  plant apps/cli/lsf/a.cpp '"scheduler/lsf/a.hpp"'
  plant host/formats/lsf/a.cpp '"host/formats/slurm/values.hpp"'
  plant kernels/cuda/device/a.cu '<cuda_runtime.h>'
  "$root/scripts/check-includes" .
}

test_includes_that_point_up_or_across_fail() {
  refused 'host is not below kernels' kernels/cpu/a.cpp '"host/a.hpp"'
  refused 'apps/cli/slurm is not below apps/cli/lsf' apps/cli/lsf/a.cpp '"apps/cli/slurm/a.hpp"'
  refused 'another policy' scheduler/lsf/a.cpp '"scheduler/maui/a.hpp"'
  refused 'the reference' kernels/reference/a.cpp '"kernels/cpu/a.hpp"'
  refused 'inside a back end' scheduler/slurm/a.cpp '"kernels/cpu/a.hpp"'
  refused 'from the root' host/a.cpp '"../apps/main.hpp"'
  refused 'give this folder a layer' apps/cli/new/a.cpp '<vector>'
}

test_cuda_stays_out_of_other_headers() {
  refused toolkit kernels/cuda/device/a.hpp '<cuda_runtime.h>'
  refused 'only CUDA sources' kernels/cuda/a.hpp '"kernels/cuda/grid.cuh"'
  refused 'the public header' apps/library/include/a.h '"kernels/backend.hpp"'
}

# shellcheck source=/dev/null
. "$root/tests/run_tests.sh"
run_tests "$scratch"
