#!/usr/bin/env bash
# Opens reports in headless Chromium: every chart draws, shows values on hover and has a table, and
# names that look like markup or formulas stay text.
#
# usage: report_test.sh FAIRWARP
set -euo pipefail
readonly fairwarp=$1
probe=$(dirname "$(realpath "$0")")/report_probe.js
site=${probe%/*}/../../data/sites/delftblue
command -v chromium >/dev/null || { echo 'skipped: no chromium' && exit 77; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# open_page FILE [WIDTH]: leaves the document, as its scripts and the probe left it, in `shown`.
open_page() {
  { echo '<script>' && cat "$probe" && echo '</script>'; } >probe.html
  sed '/^<body>$/r probe.html' "$1" >probed.html
  # Chromium opens no window as narrow as a phone, so the page itself is made so.
  [[ -z ${2:-} ]] || sed -i "s/^<body>$/<body style='width: $2px'>/" probed.html
  local flags=(--headless --disable-gpu --disable-background-networking --disable-component-update
    --user-data-dir=profile --enable-logging=stderr '--window-size=1280,900')
  ((EUID != 0)) || flags+=(--no-sandbox)
  chromium "${flags[@]}" --virtual-time-budget=5000 --dump-dom "file://$PWD/probed.html" >shown 2>log
  # Chromium exits with 0 whatever a script does.
  if grep :CONSOLE log; then return 1; fi
}

# probed: standard input is what the probe must have found.
probed() {
  diff - <(sed -n 's/^probed //p' shown)
}

# Sixty jobs of four accounts, with recorded waits.
for job in {1..60}; do
  echo "$job $((job * 100)) $((job * 7)) $((200 + job % 7 * 90)) -1 -1 -1 $((1 + job % 5)) 900 -1 1" \
    "$((job % 4)) $((job % 4)) -1 -1 -1 -1 -1"
done >trace.swf
"$fairwarp" simulate trace.swf --procs 8 --out slurm >/dev/null
"$fairwarp" simulate trace.swf --procs 8 --policy fcfs --out '<img src=x>' >/dev/null
# SWF has only numbers, so two accounts get their names here.
sed -i "s|^g1,|</script><script>console.log(1)</script>,|; s|^g2,|'=1+1,|" ./*/accounts.csv
"$fairwarp" compare slurm '<img src=x>' --out changes >/dev/null
grep -qF ",'=1+1," changes/comparison.csv

open_page slurm/report.html
probed <<'CARDS'
Utilization: chart hover table
Queue length: chart hover table
Nodes over time: chart hover table
Wait by size: chart hover table
Wait by account: chart hover table
Wait by partition: chart hover table
Wait by QOS: chart hover table
Wait by time limit: chart hover table
Delivered against entitled share: chart hover table
Fairshare over time: chart hover table
Jobs started within a wait: chart hover table
Job by job: chart hover table
CARDS

open_page changes/report.html
probed <<'CARDS'
What changed: table
Mean wait: chart hover table
Utilization: chart hover table
95th percentile: chart hover table
Bounded slowdown: chart hover table
Mean wait by size: chart hover table
Mean wait by account: chart hover table
Utilization: chart hover table
Queue length: chart hover table
CARDS
grep -qF '>&lt;/script&gt;&lt;script&gt;console.log(1)&lt;/script&gt;</td>' shown
grep -qF '>=1+1</td>' shown
grep -qF '>&lt;img src=x&gt;</th>' shown

# A change that no repeats have tested has no colour.
if grep -E '<td class="(better|worse)"' shown; then exit 1; fi

"$fairwarp" sweep trace.swf --procs 8 --policy easy --power 'idle=100, busy=300' --vary load=0.5,2,4 \
  --vary order=wait,-limit --repeat 3 --out grid >/dev/null 2>&1
open_page grid/report.html
probed <<'CARDS'
What changed: table
Mean wait against load: chart hover table
Utilization against load: chart hover table
95th percentile against load: chart hover table
Bounded slowdown against load: chart hover table
Energy, kWh against load: chart hover table
Energy against waits: chart hover table
Mean wait by size: table
Mean wait by account: table
Utilization: chart hover table
Queue length: chart hover table
CARDS
grep -q '<td class="worse"' shown

"$fairwarp" tune trace.swf --procs 8 --policy easy --order 'wait + a * nodes' --vary a=-500..500 \
  --minimize mean_wait_s --trials 14 --out tuned >/dev/null 2>&1
open_page tuned/report.html
grep -qx 'probed mean_wait_s against a: chart hover table' shown

cp -r "$site" site
sed -i 's|\bu4\b|<b>u4|g' site/*
"$fairwarp" forecast --site site --out page >/dev/null 2>&1
open_page page/forecast.html 390
probed <<'CARDS'
Find a job by its id, user, account or partition: 20 listed, 1 for 1010
Partition compute-p1: table
Partition gpu-a100: table
Partition gpu-a100-small: table
CARDS
grep -qF '<p>1010 · &lt;b&gt;u4 · ' shown

# As a build without Chart.js writes it.
sed '\|^<script>/\*!$|,\|</script>$|d' slurm/report.html >plain.html
open_page plain.html
grep -qF '<h3>Tables only</h3>' shown
(($(grep -c '^probed .*: table$' shown) == 12))
