# shellcheck shell=bash disable=SC2154,SC2016
# Every format that people save or edit, in every form that they, Windows and spreadsheets give it.

# FOLDER/FILE KINDS COMMAND. Each file is of the kind `text` too.
formats() {
  cat <<'END'
replay/sacct.psv                 output,table,history simulate --out out
jobs/jobs.psv                    output,table,history,figures simulate jobs.psv --out out
jobs/closed.psv                  output simulate closed.psv --out out
jobs/fixed.txt                   output,fixed simulate fixed.txt --out out
jobs/bare.psv                    output simulate bare.psv --fields JobID,Submit,Elapsed,NCPUS --out out
jobs/jobs.json                   output simulate jobs.json --out out
jobs/trace.swf                   output simulate trace.swf --out out
jobs/plan.events                 edited simulate plan.events --out out
jobs/maui.trace                  output simulate maui.trace --out out
jobs/sacctmgr-event.psv          output,table simulate --out out
jobs/sacctmgr-reservation.psv    output,table simulate --out out
jobs/scenario.txt                edited simulate jobs.psv --scenario scenario.txt --out out
queue/slurm.conf                 edited,keys sprio --csv
queue/nodes.conf                 edited,keys sprio --csv
queue/topology.conf              edited,keys sbatch --test-only -N 2 --uid root -t 1
queue/job.sh                     edited sbatch --test-only --uid root job.sh
queue/capture.json               text sprio --csv
queue/scontrol-job.txt           output sprio --csv
queue/sshare.psv                 output,table,figures sprio --csv
queue/sprio.psv                  output,table,figures sprio --csv
queue/sacctmgr-assoc-wide.psv    output,table sprio --csv
queue/sacctmgr-qos.psv           output,table,figures sprio --csv
shown/scontrol-config.txt        output sshare -a --csv
shown/scontrol-node.txt          output sinfo -s
shown/scontrol-partition.txt     output sinfo -s
shown/assoc_mgr.txt              output sshare -a --csv
dump/sacctmgr-dump.cfg           edited,keys sshare -a --csv
dump/sshare.txt                  output,fixed sshare -a --csv
replay/sacctmgr-commands.txt     edited,keys simulate --out out
nesi/allocations.csv             output,csv projects --csv
nesi/sshare.psv                  output,table,figures projects --csv
atlas/maui.cfg                   edited,keys simulate --out out
atlas/nodes                      edited,keys simulate --out out
atlas/accounting.log             output simulate --out out
gsi/lsb.params                   output,edited,keys simulate --out out
gsi/lsb.queues                   output,edited,keys simulate --out out
gsi/lsb.users                    output,edited,keys simulate --out out
gsi/lsb.hosts                    output,edited,keys simulate --out out
gsi/lsb.acct                     output simulate --out out
saved/bqueues.txt                output bqueues -l
tiers/tiers.toml                 edited simulate --out out
END
}

# NAME KIND FILTER. A form is tried on every file of its kind.
forms() {
  cat <<'END'
unended          text     head -c -1
utf-16           text     sed '1s/^/\xef\xbb\xbf/; s/$/\r/' | iconv -f UTF-8 -t UTF-16LE
blank-rows       text     sed '/^#!/!s/^/\n/; $s/$/\n \t\n/'
trailing-blanks  text     sed 's/$/ \t/'
no-break-spaces  text     sed 's/ /\xc2\xa0/g'
prompts          text     { echo 'root@head:~# cat saved | head'; cat; printf '[ann@login1 ~]$ '; }
title-1252       output   sed '1s/^/Z\xfcrich \x96 week 10\n/'
comment-1252     edited   sed '1s/$/\n# Z\xfcrich \x96 week 10/'
small-keys       keys     sed -E 's/\w+ ?[=[]|^[A-Z_]+ |^(Begin|End) .*/\L&/g'
capital-keys     keys     sed -E 's/\w+ ?=|^(Begin|End) .*/\U&/g'
commas           table    cells ,
semicolons       table    cells ';'
tabs             table    cells '\t'
sep-line         table    cells ';' | sed '1s/^/sep=;\n/'
quoted           table    cells , '"'
unicode-text     table    cells '\t' | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' | iconv -f UTF-8 -t UTF-16LE
closed           table    sed 's/$/|/'
empty-columns    table    sed 's/^/|/; s/|/||/2; s/$/||/' | cells ,
separator-rows   table    sed 'h; s/[^|]//g; G' | cells ';'
title-row        table    sed '1{h; s/[^|]//g; s/^/Week 10/; G}' | cells ,
padded           table    sed 's/|/ | /g'
small-header     table    sed '1s/.*/\L&/'
capital-header   table    sed '1s/.*/\U&/'
repeated-header  table    sed '1h; 2G'
joined-files     table    sed '1{s/^/\xef\xbb\xbf/; h}; 2G'
prompt-between   table    sed '1h; 2{s/$/\n[ann@login1 ~]$ cat more.psv/; G}'
repeated-ruler   fixed    sed '1h; 2H; 3G'
small-header     fixed    sed '1s/.*/\L&/'
trimmed          fixed    sed 's/ *$//'
decimal-commas   figures  figures '' , | cells ';'
thousands        figures  figures , . | cells ,
thin-thousands   figures  figures '\342\200\257' , | cells ';'
thousands-1252   figures  figures '\240' , | cells '\t'
small-states     history  sed -E 's/\|[A-Z]{6,}\|/\L&/'
spaced-dates     history  dates '\1-\2-\3 '
dotted-dates     history  dates '\3.\2.\1 ' | cells ';'
day-first        history  dates '\3\/\2\/\1 ' | cells ,
month-first      history  dates '\2\/\3\/\1 ' | sed -E 's/ 0?([0-9]+:..:..)/ \1 AM/g' | cells ,
worded-days      history  sed -E 's/\|([0-9])-(..:..:..)/|\1 days \2/g; s/\|0(.:..:..)/|\1/g'
semicolons       csv      sed -E 's/"([0-9]+),([0-9]+)"/\1 \2/; s/,/;/g; 1s/^/sep=;\n/'
tabs             csv      sed -E 's/"([0-9]+),([0-9]+)"/\1\xa0\2/; s/,/\t/g'
capitals         csv      tr a-z A-Z
empty-columns    csv      sed 's/^/,/; s/$/,,\n,,,,,,,,/'
dotted-dates     csv      sed -E 's/(2026)-(..)-(..)/\3.\2.\1/g'
month-first      csv      sed -E 's/(2026)-0?([0-9]+)-0?([0-9]+)/\2\/\3\/\1/g'
END
}

# cells SEPARATOR [QUOTE]: as a spreadsheet saves a table with bars.
cells() {
  LC_ALL=C awk -F '|' -v OFS="$1" -v quote="${2:-}" '{
    for (i = 1; i <= NF; ++i) $i = quote || index($i, OFS) ? "\"" $i "\"" : $i; print }'
}

# figures THOUSANDS DECIMALS
figures() {
  LC_ALL=C awk -F '|' -v OFS='|' -v thousands="$1" -v decimals="$2" '{
    for (i = 2; i <= NF; ++i) if ($i ~ /^-?[0-9.]+$/) {
      if (sub(/\./, decimals, $i) || thousands == "") continue
      while (match($i, /[0-9][0-9][0-9][0-9]+/)) {
        $i = substr($i, 1, RSTART + RLENGTH - 4) thousands substr($i, RSTART + RLENGTH - 3)
      }
    }
    print }'
}

dates() { sed -E "s/(2026)-(..)-(..)T/$1/g"; }

small_histories() {
  site 'NodeName=n[1-4] CPUs=1024'
  cat >jobs.psv <<'END'
JobID|User|Account|State|Submit|Elapsed|Timelimit|NCPUS|TimelimitSeconds
1|u1|a|COMPLETED|2026-03-02T08:00:00|1-02:00:00|2-00:00:00|4096|172800
2|u2|a|TIMEOUT|2026-03-02T08:01:05|01:00:00|01:00:00|2048|3600
3|u3|b|COMPLETED|2026-03-13T09:30:00|7260|03:00:00|16|10800
END
  cp jobs.psv sacct.psv
  sed 's/$/|/' jobs.psv >closed.psv
  cut -d '|' -f 1,5,6,8 jobs.psv | tail -n +2 >bare.psv
  awk -F '|' '{ printf "%-8s %6s %19s %10s %5s \n", $1, $2, $5, $6, $8 }
    NR == 1 { print "-------- ------ ------------------- ---------- ----- " }' jobs.psv >fixed.txt
  printf '%s\n' '{"jobs": [{"job_id": 9, "user": "u1", "account": "a", "state": {"current": "FAILED"},' \
    '"time": {"submission": 1767571300, "eligible": 1767571300, "start": 1767571320, "end": 1767571380,' \
    '"elapsed": 60, "limit": 5}, "tres": {"requested": [{"type": "cpu", "count": 4}]}}]}' >jobs.json
  printf '%s\n' '; MaxProcs: 8' {1,2}' 10 0 60 8 -1 -1 8 90 -1 1 7 3 -1 1 1 -1 -1' >trace.swf
  printf '%s\n' '-dt '{0,5}' -e submit_batch_job | -sim-walltime 60 --uid=u1 -t 5 -N 3 a.job' >plan.events
  printf '%s\n' {1,2}" 2 2 u1 g1 600 Completed [p:1] 100 100 101 200$(printf ' 1%.0s' {1..32})" >maui.trace
  printf '%s\n' 'NodeName|TimeStart|TimeEnd|State|Reason' \
    n{1,2}'|2026-03-02T07:00:00|2026-03-02T12:00:00|DOWN|bad fan' >sacctmgr-event.psv
  printf '%s\n' 'Name|TimeStart|TimeEnd|Flags|NodeName' \
    {'class|2026-03-02','test|2026-03-13'}'T07:00:00|2026-03-14T12:00:00|MAINT|n3' >sacctmgr-reservation.psv
  printf '%s\n' 'load = 2' 'time_limit>=1d: run_time=1h' >scenario.txt
}

make_sites() {
  local golden=$root/tests/data/golden saved=$root/tests/data/forms
  cp -r "$root"/data/sites/{nesi,atlas,gsi,tiers} .
  cp -r "$golden/workload-whole-node" replay
  cp -r "$golden/multifactor-all" queue
  mkdir jobs shown dump
  (cd jobs && small_histories)
  cp "$saved"/{scontrol-*,assoc_mgr.txt} shown
  cp "$saved"/{sacctmgr-dump.cfg,sshare.txt} dump
  grep NodeName queue/slurm.conf >queue/nodes.conf
  sed -i '1s/.*/Include nodes.conf\nTopologyPlugin=topology\/tree/; 2,3d' queue/slurm.conf
  printf '%s\n' 'SwitchName=s1 Nodes=n[1,3,5,7]' 'SwitchName=s2 Nodes=n[2,4,6,8]' \
    'SwitchName=top Switches=s[1-2]' >queue/topology.conf
  printf '%s\n' '#!/bin/bash' '#SBATCH -N 2 --time=10' '#SBATCH -p gpu' 'srun a.out' >queue/job.sh
  "$fairwarp" bqueues -l --site gsi --at 2026-03-02T18:00 >bqueues.txt
  mkdir saved && mv bqueues.txt saved
}

# result COMMAND...: the schedule if it writes one, else what it prints.
result() {
  if [[ $1 == simulate ]]; then
    "$fairwarp" "$@" --site . >/dev/null && cat out/jobs.csv && grep -A 9 '"records"' out/summary.json
  elif [[ $1 == sbatch ]]; then
    "$fairwarp" "$@" --site . 2>&1 | grep 'to start'
  else
    "$fairwarp" "$@" --site .
  fi
}

test_every_form_gives_the_clean_result() {
  set +x
  local path kinds command form kind filter clean tried=0 failed=0
  make_sites
  while read -r path kinds command; do
    read -ra command <<<"$command"
    mv "$path" clean
    cp clean "$path"
    clean=$(cd "${path%/*}" && result "${command[@]}")
    while read -r form kind filter; do
      [[ ,text,$kinds, == *,$kind,* ]] || continue
      eval "$filter" <clean >"$path"
      cmp -s clean "$path" && continue
      ((++tried))
      [[ $(cd "${path%/*}" && result "${command[@]}" 2>../notices) == "$clean" ]] && continue
      ((++failed))
      echo "$path, $form: $(tail -n 1 notices)"
    done < <(forms)
    mv clean "$path"
  done < <(formats)
  echo "$tried forms tried, $failed failed"
  ((tried > 0 && failed == 0))
}

test_an_ambiguous_value_is_refused_with_its_cause() {
  local row cause
  site
  while IFS=' ' read -r row cause; do
    printf '%s\n' 'JobID;Submit;Elapsed;NCPUS' "${row//_/ }" | tr + '\n' | sed 's/E09/E+09/' >jobs.csv
    fails 2 "$cause" simulate jobs.csv
  done <<'END'
1;3/2/2026_8:00;60;1 jobs.csv:2: Submit is '3/2/2026 8:00': the day or the month may come first
1;13/2/2026_8:00;60;1+2;2/13/2026_8:00;60;1 jobs.csv:3: Submit is '2/13/2026 8:00': some dates put the day first
1;46083,33;60;1 a spreadsheet's count of days
1;1.77244E09;60;1 a spreadsheet has rounded it
1;1772438400;0,041667;1 a spreadsheet's part of a day
1;1772438400;3.600;1 Elapsed is '3.600': the dot may mark decimals or thousands
1;1772438400;60;2.048 NCPUS is '2.048': the dot may mark decimals or thousands
END
  printf '%s\n' 'Account;User;RawShares;RawUsage' 'root;;;700.000' >sshare.psv
  fails 2 "RawUsage is '700.000': the dot may mark" sshare
}

test_names_outside_ascii_stay_as_they_are() {
  local case
  site
  # The blanks before a name align it by bytes as Slurm does, by letters, or as a terminal shows it.
  for case in 4:Éléa 6:Éléa 1:李小龙 7:李小龙 4:李小龙 $'7:Zo\xeb'; do
    printf '%s\n' 'JobID       User NCPUS     Submit Elapsed' '----- ---------- ----- ---------- -------' >jobs.txt
    printf '    1 %*s%s     2 1772438400       7\n' "${case:0:1}" '' "${case:2}" >>jobs.txt
    "$fairwarp" simulate jobs.txt --procs 2 --out out >output
    LC_ALL=C grep -aq "^1,${case:2},.*,1772438407,2," out/jobs.csv
  done
}

test_all_rows_tell_how_a_table_is_aligned() {
  # By itself, the last row fits as well if it is counted in bytes, and it then loses its NCPUS.
  cat >jobs.txt <<'END'
Account       JobName ReqNodes JobID     Submit Elapsed User       NCPUS
---------- ---------- -------- ----- ---------- ------- ---------- -----
Müller            Zoë              1 1772438400 7       Сапу          16
Сапу              ann              2 1772438400 7       Éléa           2
Éléa                  1            3 1772438400 7       bob           16
ann               a b 1            4 1772438400 7       Éléa           2
END
  "$fairwarp" simulate jobs.txt --procs 64 --out out >output
  [[ $(cut -d , -f 1,2,8 out/jobs.csv | sort | paste -s) == \
    $'1,Сапу,16\t2,Éléa,2\t3,bob,16\t4,Éléa,2\tjob_id,user,procs' ]]
}

test_a_later_row_settles_the_order_of_dates() {
  printf '%s\n' 'JobID|Submit|Elapsed|NCPUS' '1|2026-02-01T08:00:00|60|1' '2|3/2/2026 8:00|60|1' \
    '3|13/2/2026 8:00|60|1' >jobs.psv
  TZ=UTC "$fairwarp" simulate jobs.psv --procs 1 --out out >output
  grep -q "^2,.*,$(date -ud '2026-02-03 8:01' +%s),1," out/jobs.csv
}

test_a_command_typed_at_a_prompt_counts() {
  site
  accounts '[root@head ~]# sacctmgr -i add account typed' 'sacctmgr: add account inside' '$ ls'
  says 'inside' sshare -a
  has_text typed
}

test_a_title_that_could_be_a_node_gets_a_notice() {
  cp "$root"/data/sites/atlas/* .
  sed -i '1i Our workers' nodes
  says "nodes:1: 'Our workers' has no np=" simulate
}
