# shellcheck shell=bash disable=SC2154 # run.sh sets fairwarp and root.
# What release 0.1.0 stored still opens. tests/data/released/README.md describes the files.

# shellcheck source=tests/apps/queue/fake_cluster.sh
. "$root/tests/apps/queue/fake_cluster.sh"
released=$root/tests/data/released

test_the_site_replays_all_its_jobs() {
  "$fairwarp" simulate --site "$released/site" --out out
  diff <(cut -d , -f 1 "$released/slurm/jobs.csv" | sort) <(cut -d , -f 1 out/jobs.csv | sort)
  (($(wc -l <out/jobs.csv) == 301))
}

test_the_runs_give_the_same_comparison() {
  cp -r "$released"/{slurm,easy} .
  "$fairwarp" compare slurm easy --csv | diff "$released/comparison.csv" -
}

test_the_list_of_a_run_tells_its_files_from_an_edited_one() {
  local site=$released/site
  cp -r "$released/slurm" intact
  "$fairwarp" simulate --site "$site" --policy fcfs --out intact
  grep '"fcfs"' intact/summary.json
  cp -r "$released/slurm" edited
  echo mine >>edited/accounts.csv
  fails 2 edited/accounts.csv simulate --out edited
}

test_the_list_of_a_site_lets_it_be_generated_again() {
  cp -r "$released/site" .
  "$fairwarp" generate --nodes 16 --jobs 200 --days 1 --out site
  (($(wc -l <site/sacct.psv) == 201))
}

test_steered_jobs_get_their_own_site_factors_back() {
  local id
  cluster
  cp -r "$released/offload" out
  # Only one process on a host may steer a cluster, so each test's has a name of its own.
  cp out/steered-sample.csv "out/steered-$(sed -n 's/ClusterName=//p' slurm.conf).csv"
  for id in 1 2 3 4; do
    job "$id" Priority=3000
    echo "$id|p|3000|2000|1000" >>priorities
  done
  "$fairwarp" offload --release --rate 1000 --out out
  printf 'JobId=%s SiteFactor=%s\n' 2 70 3 0 4 -25 | diff - sent

  # A round may replace the forecast only if the folder's list has it.
  "$fairwarp" offload --once --out out
  grep '^fairwarp_offload_steered_jobs 0$' out/metrics.prom
}
