import copy

import numpy as np
import pytest
from simulate_test import POLICIES, THREE_JOBS, starts

import fairwarp


def test_steps_show_who_waits_runs_and_has_finished():
    columns = {**THREE_JOBS, "time_limit": [100, 50, 80]}
    simulation = fairwarp.Simulation(columns, procs=4, policy="easy")
    states = []
    while not simulation.done:
        now = simulation.step()
        tables = (simulation.waiting, simulation.running, simulation.finished)
        states.append((now, *(table["job_id"].tolist() for table in tables)))
    assert states == [
        (0, [], [1], []),
        (10, [2], [1], []),
        (20, [2], [1, 3], []),
        (50, [2], [1], [3]),
        (100, [], [2], [3, 1]),
        (150, [], [], [3, 1, 2]),
    ]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_fork_goes_its_own_way(trace, policy):
    whole = fairwarp.simulate(trace, policy=policy)
    simulation = fairwarp.Simulation(trace, policy=policy)
    simulation.run_until(50000)
    fork = simulation.fork()
    assert fork.now == 50000
    assert fork.running["job_id"].tolist() == simulation.running["job_id"].tolist() != []

    job = fork.submit(nodes=4, exclusive=True, run_time=5000, time_limit=7200, user="newcomer")
    fork.step(5)
    twin = fork.fork()
    changed = fork.run()
    row = changed.jobs["job_id"].tolist().index(job)
    assert (changed.jobs["user"][row], changed.jobs["submit"][row]) == ("newcomer", 50000)
    assert changed.jobs["end"][row] - changed.jobs["start"][row] == 5000
    assert changed.summary["jobs"] == whole.summary["jobs"] + 1
    assert twin.run().summary == changed.summary
    assert simulation.run().summary == whole.summary


def test_a_fork_remembers_what_a_random_order_chose(trace):
    random = np.random.default_rng(1)
    simulation = fairwarp.Simulation(
        trace, policy="easy", order=lambda jobs: random.random(len(jobs["wait"]))
    )
    simulation.run_until(150000)
    assert simulation.fork().finished["start"].tolist() == simulation.finished["start"].tolist()


def test_a_run_stays_as_it_was_when_more_jobs_come():
    simulation = fairwarp.Simulation(THREE_JOBS, procs=4, policy="fcfs")
    first = simulation.run()
    assert simulation.submit(procs=4, run_time=5, submit=1000) == 4
    assert starts(simulation.run()) == {1: 0, 2: 100, 3: 150, 4: 1000}
    assert starts(first) == {1: 0, 2: 100, 3: 150}


def test_a_job_takes_sbatchs_options(site):
    simulation = fairwarp.Simulation(site=site)
    while len(simulation.running["user"]) == 0:
        simulation.step()
    user = simulation.running["user"][0]
    assert 0 < simulation.fairshare["fairshare"][simulation.fairshare["user"] == user][0] <= 1
    first = simulation.submit(user=user, run_time=600, time="20", mem="1G")
    second = simulation.submit(user=user, run_time=60, time="5", dependency=f"afterok:{first}")
    jobs = simulation.run().jobs
    ids = [str(each) for each in jobs["job_id"]]
    assert jobs["time_limit"][ids.index(str(first))] == 1200
    assert jobs["start"][ids.index(str(second))] >= jobs["end"][ids.index(str(first))]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"partition": "absent"}, "(?i)invalid partition"),
        ({"qos": "absent"}, "no QOS"),
        ({"procs": 99}, "could never run"),
        ({"dependency": "afterok:1"}, "does not model dependencies"),
        ({"submit": 5}, "has reached 15"),
        ({"run_time": float("nan")}, "run_time is nan"),
        ({"run_time": 0}, "at least 1 s"),
    ],
)
def test_a_wrong_job_changes_nothing(job, message):
    simulation = fairwarp.Simulation(THREE_JOBS, procs=4, policy="fcfs")
    simulation.run_until(15)
    with pytest.raises(fairwarp.InputError, match=message):
        simulation.submit(**{"run_time": 5, **job})
    assert starts(simulation.run()) == {1: 0, 2: 100, 3: 150}


def test_it_goes_on_after_its_order_has_failed(trace):
    calls = iter(range(10**6))

    def shortest_first(jobs):
        if next(calls) == 40:
            simulation.step()
        return -jobs["limit"]

    simulation = fairwarp.Simulation(trace, policy="easy", order=shortest_first)
    with pytest.raises(fairwarp.Error, match="in use"):
        simulation.run()
    expected = fairwarp.Simulation(trace, policy="easy", order="-limit")
    expected.run_until(simulation.now)
    for each in (simulation, expected):
        each.submit(procs=30, run_time=9000, submit=simulation.now + 5000)
    assert starts(simulation.run()) == starts(expected.run())


def test_a_copy_is_a_fork_and_none_follows_a_changed_file(trace, tmp_path):
    (scenario := tmp_path / "scenario.txt").write_text("load=1.5")
    simulation = fairwarp.Simulation(trace, policy="easy", scenario=scenario)
    simulation.step(9)
    copy.copy(simulation).run()
    copy.deepcopy(simulation).run()
    assert not simulation.done
    scenario.write_text("load=0.5")
    with pytest.raises(fairwarp.Error, match="has changed"):
        simulation.fork().step()
