"""Simulations in this process: to their end, many at once, or a step at a time."""

from __future__ import annotations

import concurrent.futures
import contextlib
import copy
import dataclasses
import datetime
import functools
import json
import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairwarp import _core
from fairwarp.display import ProgressLine, framed
from fairwarp.errors import DeviceError, Error, InputError, warn_of
from fairwarp.flags import flags_of
from fairwarp.tables import Table, table_of_runs
from fairwarp.workloads import COLUMNS_FORMAT, Workload, workload_arguments

Order: TypeAlias = str | Callable[[Table], ArrayLike] | None
"""A formula, or a function from the waiting jobs' columns to their values. The highest leads."""

Time: TypeAlias = SupportsFloat | datetime.timedelta | datetime.datetime
"""Seconds, a duration, or a date that has a time zone."""

_MOST_THREADS = 4096
_MOST_STEPS = 2**63
_LAST_SECOND = 2**32 - 1


class Run:
    """A finished simulation. A notebook shows it as its report."""

    def __init__(self, session: _core.Session) -> None:
        self._session = session
        self.summary: dict[str, Any] = json.loads(session.summary())
        """The contents of summary.json."""

    @functools.cached_property
    def jobs(self) -> Table:
        """The columns of jobs.csv: a row for each run of a job, in the order in which they end."""
        return table_of_runs(self._session.ended())

    @functools.cached_property
    def report(self) -> str:
        """The text of report.html."""
        return self._session.report()

    def __repr__(self) -> str:
        figures = ("policy", "jobs", "mean_wait_s", "utilization")
        return f"Run({', '.join(f'{key}={self.summary[key]!r}' for key in figures)})"

    def __getstate__(self) -> dict[str, Any]:
        return {"summary": self.summary, "jobs": self.jobs, "report": self.report}

    def _repr_html_(self) -> str:
        return framed(self.report)


def simulate(
    workload: Workload = None, *, order: Order = None, progress: bool | None = None, **options: Any
) -> Run:
    """Replay a workload under a policy, as `fairwarp simulate` does.

    A function that is given as `order` is called with the columns job_id, user, account, wait,
    limit, nodes, procs, submit, now and fairshare. `progress` is on by default in a terminal and in
    a notebook.
    """
    with workload_arguments(workload, options) as files:
        driver = _Driver(files, options, order)
        with ProgressLine(progress) as line, contextlib.closing(driver):
            driver.advance(watch=_counter(line))
            return driver.run()


def simulate_many(
    workload: Workload = None,
    *,
    orders: Iterable[str | None] | None = None,
    scenarios: Iterable[Mapping[str, Any]] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Give the summaries of many simulations of one workload, which is read once.

    Each of `scenarios` is keywords that add to the options, or replace them. With `orders` too,
    every scenario runs under every order in turn. They run on `threads` cores, or on all.
    """
    if isinstance(orders, str) or isinstance(scenarios, Mapping):
        raise InputError("orders and scenarios are lists, with an item for each simulation")
    if threads is not None and not 1 <= threads <= _MOST_THREADS:
        raise InputError(f"threads is {threads}; expected 1 to {_MOST_THREADS}")
    by_order = [{}] if orders is None else [{"order": order} for order in orders]
    members = [
        _merged(options, {**scenario, **order, "threads": 1})
        for scenario in ([{}] if scenarios is None else scenarios)
        for order in by_order
    ]
    folders = [os.path.realpath(each["out"]) for each in members if each.get("out") is not None]
    if len(set(folders)) < len(folders):
        raise InputError("each simulation needs an `out` of its own; sweep() keeps many runs")
    with workload_arguments(workload, options) as files:
        return _summaries(files, members, threads or len(os.sched_getaffinity(0)), progress)


def _merged(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**options, **changes}
    if isinstance(options.get("set"), Mapping) and isinstance(changes.get("set"), Mapping):
        merged["set"] = {**options["set"], **changes["set"]}
    return merged


def _summaries(
    files: list[bytes], members: list[dict[str, Any]], threads: int, progress: bool | None
) -> list[dict[str, Any]]:
    workloads: dict[tuple[str, ...], _core.Workload] = {}
    drivers = []
    for member in members:
        arguments = [*flags_of(member), *files]
        key = tuple(_core.workload_flags(arguments))
        if key not in workloads:
            workloads[key] = _read(arguments)
        drivers.append(_Driver(files, member, workload=workloads[key], keeps_runs=False))

    notices: dict[str, None] = {}
    is_stopped = threading.Event()

    def stop_if_told(_: _core.Session) -> None:
        if is_stopped.is_set():
            raise concurrent.futures.CancelledError

    def summary_by(driver: _Driver) -> dict[str, Any]:
        driver.warn = lambda said: notices.update(dict.fromkeys(said))
        with contextlib.closing(driver):
            driver.advance(watch=stop_if_told)
            return driver.run().summary

    pool = concurrent.futures.ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(summary_by, driver) for driver in drivers]
        with ProgressLine(progress) as line:
            for finished, future in enumerate(futures):
                while concurrent.futures.wait([future], timeout=0.25).not_done:
                    line.count(finished, len(futures), "simulations")
                future.result()
                line.count(finished + 1, len(futures), "simulations")
    finally:
        is_stopped.set()
        pool.shutdown(cancel_futures=True)
    warn_of(notices)
    return [future.result() for future in futures]


class Simulation:
    """A simulation that is stepped, inspected, given new jobs and forked.

    It takes what simulate() takes, but for `out`. Times are in the workload's seconds.
    """

    def __init__(self, workload: Workload = None, *, order: Order = None, **options: Any) -> None:
        if options.get("out") is not None:
            raise InputError("a Simulation writes no folder; use simulate(), or save Run.report")
        with workload_arguments(workload, options) as files:
            shared = _read([*flags_of(options), *files])
        self._driver = _Driver(files, options, order, shared)
        self._now = self._driver.session.next_second or 0

    def __repr__(self) -> str:
        session = self._driver.session
        return f"Simulation(now={self.now}, {session.finished} of {session.jobs} jobs finished)"

    @property
    def now(self) -> int:
        """The second that has been reached. At first it is that of the first event."""
        return max(self._now, self._driver.session.now)

    @property
    def done(self) -> bool:
        """Whether every job has finished. submit() may still add more."""
        return self._driver.session.done

    @property
    def waiting(self) -> Table:
        """The jobs in the queue, oldest first, with the columns of Run.jobs that are known."""
        return self._table(_core.Session.waiting, "start", "nodelist", "priority", "backfilled")

    @property
    def running(self) -> Table:
        """The jobs that run, in the order of their starts."""
        return self._table(_core.Session.running)

    @property
    def finished(self) -> Table:
        """The runs that have ended, as in Run.jobs."""
        with self._driver.in_use() as session:
            return table_of_runs(session.ended())

    @property
    def fairshare(self) -> Table:
        """Each user's factor, with the columns user, account and fairshare.

        It has no rows under a policy without fairshare.
        """
        with self._driver.in_use() as session:
            factors = session.fairshare()
            users, accounts = self._driver.owners[:, : len(factors)]
        rows = users != ""
        return {"user": users[rows], "account": accounts[rows], "fairshare": factors[rows]}

    def step(self, steps: SupportsIndex = 1) -> int:
        """Go through so many seconds in which something happens, and return `now`."""
        self._driver.advance(
            steps=min(self._driver.steps + max(operator.index(steps), 0), _MOST_STEPS)
        )
        return self.now

    def run_until(self, time: Time, *, progress: bool | None = None) -> None:
        """Go through all that happens up to and in that second."""
        second = _seconds("the time", time)
        if second < self.now:
            raise InputError(f"the time is {second}, and the simulation has reached {self.now}")
        with ProgressLine(progress) as line:
            self._driver.advance(until=second, watch=_counter(line))
        self._now = max(self._now, second)

    def run(self, *, progress: bool | None = None) -> Run:
        """Go on until every job has finished."""
        with ProgressLine(progress) as line:
            self._driver.advance(watch=_counter(line))
        return self._driver.run()

    def submit(
        self,
        *,
        run_time: Time,
        time_limit: Time | None = None,
        procs: SupportsIndex | None = None,
        user: str = "unknown",
        account: str = "",
        submit: Time | None = None,
        **sbatch_options: Any,
    ) -> int:
        """Add a job, and return its id.

        It arrives at `submit`, or now. If the present second has been simulated, the scheduler sees
        the job in the next. `run_time` and `time_limit` are in seconds. The other keywords are
        sbatch's options, such as nodes, gpus, mem, partition, qos and dependency.
        """
        arrival = self.now if submit is None else _seconds("submit", submit)
        if arrival < self.now:
            raise InputError(f"submit is {arrival}, and the simulation has reached {self.now}")
        limit = None if time_limit is None else _seconds("time_limit", time_limit)
        flags = flags_of({"ntasks": procs, **sbatch_options})
        length = _seconds("run_time", run_time)
        return self._driver.submit((flags, str(user), str(account), arrival, length, limit))

    def fork(self) -> Simulation:
        """A copy that goes its own way from here. It is made by replaying the steps so far."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _driver=self._driver.fork())
        return twin

    def __copy__(self) -> Simulation:
        return self.fork()

    def __deepcopy__(self, _: object) -> Simulation:
        return self.fork()

    def _table(self, runs_of: Callable[[_core.Session], Any], *unknown: str) -> Table:
        with self._driver.in_use() as session:
            columns = runs_of(session)
        for name in ("end", "state", "reason", *unknown):
            del columns[name]
        return table_of_runs(columns)


def _seconds(name: str, time: Time) -> int:
    if isinstance(time, datetime.datetime):
        if time.tzinfo is None:
            raise InputError(f"{name} is {time}, which needs a time zone")
        seconds = time.timestamp()
    else:
        seconds = time.total_seconds() if isinstance(time, datetime.timedelta) else float(time)
    if not 0 <= seconds <= _LAST_SECOND:
        raise InputError(f"{name} is {time}; expected 0 to {_LAST_SECOND} seconds")
    return round(seconds)


def _read(arguments: list[bytes]) -> _core.Workload:
    workload = _core.Workload(arguments)
    warn_of(workload.take_notices())
    return workload


def _counter(line: ProgressLine) -> Callable[[_core.Session], None]:
    return lambda session: line.count(session.finished, session.jobs, "jobs")


_NewJob: TypeAlias = tuple[list[bytes], str, str, int, int, int | None]


@dataclasses.dataclass
class _Log:
    """All that has come into a simulation from outside. The rest follows from it."""

    steps: int = 0
    # Each job was submitted after so many steps.
    jobs: list[tuple[int, _NewJob]] = dataclasses.field(default_factory=list)
    # What an order function returned in each call.
    values: list[NDArray[np.float64]] = dataclasses.field(default_factory=list)
    # What the scenario and its files said at the beginning.
    scenario: list[str] | None = None


class _Driver:
    """Drives a session, and makes it again from its log after a fork or a failure."""

    def __init__(
        self,
        files: list[bytes],
        options: Mapping[str, Any],
        order: Order = None,
        workload: _core.Workload | None = None,
        keeps_runs: bool = True,
    ) -> None:
        self.warn: Callable[[list[str]], None] = warn_of
        self._function = order if callable(order) else None
        name = f"python:{getattr(order, '__name__', type(order).__name__)}"
        self._options = {"order": name if callable(order) else order, **options}
        self._files = files
        self._workload = workload
        self._keeps_runs = keeps_runs
        self._log = _Log()
        self._lock = threading.Lock()
        self._session: _core.Session | None = None
        self._calls = 0
        self._owners: NDArray[np.object_] | None = None
        self._is_lent = False

    @property
    def steps(self) -> int:
        return self._log.steps

    @property
    def session(self) -> _core.Session:
        if self._session is None:
            with self.in_use() as session:
                return session
        return self._session

    @property
    def owners(self) -> NDArray[np.object_]:
        """The user and the account of each association, as two rows."""
        if self._owners is None:
            self._owners = np.array(self.session.owners(), dtype=object).T
        return self._owners

    @contextlib.contextmanager
    def in_use(self) -> Iterator[_core.Session]:
        if not self._lock.acquire(blocking=False):
            raise Error("the simulation is in use, by another thread or by its own order function")
        known_values = len(self._log.values)
        try:
            yield self._session or self._replay()
        except BaseException:
            # A policy cannot take up a second that it has half done.
            del self._log.values[known_values:]
            self.close()
            raise
        finally:
            self._lock.release()

    def close(self) -> None:
        """A traceback may keep the session for long, so its folder is freed now."""
        if self._session and not self._is_lent:
            self._session.abandon()
        self.forget_session()

    def forget_session(self) -> None:
        self._session = self._owners = None
        self._is_lent = False

    def fork(self) -> _Driver:
        twin = copy.copy(self)
        with self.in_use():
            log = self._log
            twin._log = _Log(log.steps, list(log.jobs), list(log.values), log.scenario)
        twin._lock = threading.Lock()
        twin.forget_session()
        return twin

    def advance(
        self,
        until: int | None = None,
        steps: int | None = None,
        watch: Callable[[_core.Session], None] | None = None,
    ) -> None:
        has_arrived = False
        while not has_arrived:
            try:
                with self.in_use() as session:
                    has_arrived = session.advance(until, steps, self._order)
                    self._log.steps = session.steps
            except DeviceError as error:
                self.warn([f"the GPU failed, so the CPU does its work: {error}"])
                self._options = {**self._options, "backend": "cpu"}
                continue
            self.warn(session.take_notices())
            if watch and not has_arrived:
                watch(session)

    def submit(self, job: _NewJob) -> int:
        if self._is_lent:
            self.forget_session()
        with self.in_use() as session:
            number = session.submit(*job)
            self._log.jobs.append((session.steps, job))
            self._owners = None
        self.warn(session.take_notices())
        return number

    def run(self) -> Run:
        with self.in_use() as session:
            run = Run(session)
            # The Run reads the session later, so no new job may change it.
            self._is_lent = True
            return run

    def _replay(self) -> _core.Session:
        arguments = [*flags_of(self._options), *self._files]
        has_function = self._function is not None
        has_columns = COLUMNS_FORMAT in self._files
        session = _core.Session(
            arguments, self._workload, has_function, self._keeps_runs, has_columns
        )
        self._session, self._calls = session, 0
        if self._workload and self._keeps_runs:
            facts = session.scenario_facts()
            if self._log.scenario not in (None, facts):
                raise Error("a file of the scenario has changed, so this cannot be replayed")
            self._log.scenario = facts
        for steps, job in [*self._log.jobs, (self._log.steps, None)]:
            while not session.advance(None, steps, self._order):
                pass
            if job:
                session.submit(*job)
        if self._log.steps > 0:
            session.take_notices()
        return session

    def _order(self, variables: NDArray[np.float64], ids: NDArray[np.int64]) -> NDArray[np.float64]:
        self._calls += 1
        if self._calls <= len(self._log.values):
            return self._log.values[self._calls - 1]
        jobs: Table = dict(zip(_core.order_variables, variables, strict=True))
        jobs["job_id"] = ids[0]
        jobs["user"], jobs["account"] = self.owners.take(ids[1], axis=1)
        assert self._function
        values = np.array(self._function(jobs), dtype=np.float64)
        if values.shape != ids[0].shape:
            raise InputError(f"the order gave the shape {values.shape} for {ids.shape[1]} jobs")
        if not (is_finite := np.isfinite(values)).all():
            value, job = values[~is_finite][0], ids[0][~is_finite][0]
            raise InputError(f"the order gave {value} for job {job}; every value must be finite")
        # Only a simulation with a workload in memory is ever forked.
        if self._workload:
            self._log.values.append(values)
        return values
