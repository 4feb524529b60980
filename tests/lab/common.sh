# shellcheck shell=bash
# What the tests against a real controller share. A script that is given the path of fairwarp
# sources it first. It becomes root or skips, and stops the lab when the script ends.

here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/lab/require_lab.sh
. "$here/require_lab.sh"

scratch=$(mktemp -d /tmp/fairwarp-lab-XXXXXX)
readonly slurm_lab=$here/slurm-lab.sh lab=$scratch/lab fairwarp=$scratch/fairwarp
trap '"$slurm_lab" down "$lab"; rm -rf "$scratch"' EXIT
# The lab's users must be able to run it, wherever it was built.
chmod 755 "$scratch"
install "$1" "$fairwarp" || exit

as() {
  setpriv --reuid="$1" --regid=labusers --clear-groups "${@:2}"
}

# eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline))
    sleep 0.2
  done
}

has_jobs() { (($(squeue --all --noheader --states="$1" | wc -l) == $2)); }

# has FILE PATTERN...: one line matches them all.
has() {
  if (($# == 1)); then grep -q . "$1"; else has <(grep -E -- "$2" "$1") "${@:3}"; fi
}

lacks() { ! grep -rE -- "$2" "$1"; }

# shellcheck source=/dev/null
. "$here/../run_tests.sh"
