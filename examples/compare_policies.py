"""Compares scheduling policies on one trace in pandas, and plots their waits.

usage: compare_policies.py TRACE PICTURE.png
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

import fairwarp

trace, picture = sys.argv[1:]
runs = {
    "fcfs": fairwarp.simulate(trace, policy="fcfs"),
    "easy": fairwarp.simulate(trace, policy="easy"),
    "easy, shortest first": fairwarp.simulate(trace, policy="easy", order="-limit"),
    "conservative": fairwarp.simulate(trace, policy="conservative"),
    "slurm": fairwarp.simulate(trace, policy="slurm"),
}

summaries = pd.DataFrame([run.summary for run in runs.values()], index=list(runs))
figures = ["mean_wait_s", "max_wait_s", "mean_bounded_slowdown", "utilization"]
print(summaries[figures].round(2).to_string())

for name, run in runs.items():
    jobs = pd.DataFrame(run.jobs, copy=False)
    plt.ecdf((jobs.start - jobs.submit).dropna() / 3600, label=name)
plt.xscale("symlog", linthresh=0.1)
plt.xlim(left=0)
plt.xlabel("Wait in hours")
plt.ylabel("Share of the jobs that wait no longer")
plt.legend()
plt.savefig(picture)
