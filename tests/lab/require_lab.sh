# shellcheck shell=bash
# A test against a real controller sources this, and so becomes root or is skipped.

skip() {
  echo "Not run: $1"
  [[ -z ${FAIRWARP_REQUIRE_LAB:-} ]] || exit 1
  exit 77
}

[[ -x /usr/sbin/slurmctld-wlm && -x /usr/sbin/slurmdbd && -x /usr/sbin/mariadbd ]] ||
  skip "Slurm is not installed; see scripts/install-packages lab"
if ((EUID != 0)); then
  sudo -n true 2>/dev/null || skip "a Slurm controller needs root"
  exec sudo -n --preserve-env=FAIRWARP_LAB_PORT "$0" "$@"
fi
