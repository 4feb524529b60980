"""Replay batch workloads under Slurm's rules or other policies, and question a cluster's queue.

    run = fairwarp.simulate("trace.swf.gz", policy="easy", order="-limit")
    run.summary["mean_wait_s"], run.jobs["start"]

Keywords are the flags of the command `fairwarp`, with `_` for `-`. True stands for a flag without a
value, a list repeats a flag, and a dict gives KEY=VALUE pairs. `from_` is `--from`.
"""

from pathlib import Path

import gymnasium

from fairwarp import _core
from fairwarp.commands import Site, Sweep, Tuning, compare, forecast, generate, sweep, tune
from fairwarp.errors import Error, InputError, Notice
from fairwarp.simulation import Order, Run, Simulation, simulate, simulate_many
from fairwarp.tables import Table
from fairwarp.workloads import Workload

__all__ = [
    "EXAMPLE_SITES",
    "Error",
    "InputError",
    "Notice",
    "Order",
    "Run",
    "Simulation",
    "Site",
    "Sweep",
    "Table",
    "Tuning",
    "Workload",
    "compare",
    "forecast",
    "generate",
    "simulate",
    "simulate_many",
    "sweep",
    "tune",
]
__version__ = _core.version

EXAMPLE_SITES = Path(__file__).parent / "sites"
"""The folder of the small sites that come with fairwarp, such as `delftblue`."""

gymnasium.register(
    "Backfill-v0",
    entry_point="fairwarp.environment:BackfillEnv",
    vector_entry_point="fairwarp.environment:BackfillVectorEnv",
)
