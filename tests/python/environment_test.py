import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import fairwarp

NAME = "fairwarp:Backfill-v0"
FIGURES = ("mean_wait_s", "mean_bounded_slowdown", "utilization")
# Job 1 fills the machine, and two more wait when it ends.
COLUMNS = {"submit": [0, 10, 20], "run_time": [100, 50, 30], "procs": [4, 4, 1], "time_limit": 200}


def test_it_passes_gymnasiums_checker(trace):
    check_env(gymnasium.make(NAME, trace=trace, jobs=64).unwrapped)


@pytest.mark.parametrize("policy", ["easy", "fcfs"])
def test_the_oldest_job_gives_the_policys_schedule(trace, policy):
    env = gymnasium.make(NAME, trace=trace, jobs=None, policy=policy)
    run = fairwarp.simulate(trace, policy=policy)
    _, info = env.reset()
    is_over, decisions = False, 0
    while not is_over:
        # Others may still arrive or start in the second of a decision.
        submit, start, now = run.jobs["submit"], run.jobs["start"], info["now"]
        assert ((submit < now) & (start > now)).sum() <= info["waiting"]
        assert ((submit <= now) & (start >= now)).sum() >= info["waiting"]
        _, reward, is_over, _, info = env.step(0)
        decisions += 1
    assert decisions > 50
    assert {name: info[name] for name in FIGURES} == {name: run.summary[name] for name in FIGURES}
    assert reward == -run.summary["mean_bounded_slowdown"]


def test_each_episode_takes_its_own_choice_and_begins_again():
    envs = gymnasium.make_vec(NAME, num_envs=3, trace=COLUMNS, procs=4, reward="mean_wait_s")
    first, info = envs.reset()
    assert first[0, :3].tolist() == [[90, 200, 4, 1], [80, 200, 1, 1], [0, 0, 0, 0]]
    assert envs.single_action_space.sample(mask=info["action_mask"][0]) in (0, 1)
    assert first in envs.observation_space
    assert info["action_mask"].sum(axis=1).tolist() == [2, 2, 2]
    assert (info["now"][0], info["free_nodes"][0]) == (100, 4)

    _, rewards, ends, _, info = envs.step([0, 1, 77])
    assert rewards.tolist() == [-(90 + 130) / 3, -(120 + 80) / 3, -(90 + 130) / 3]
    assert ends.all()
    assert info["_utilization"].all()

    again, rewards, ends, _, info = envs.step([0, 0, 0])
    assert (again == first).all()
    assert not (rewards.any() or ends.any() or info["_utilization"].any())


def test_an_episode_without_a_choice_still_gives_its_reward():
    env = gymnasium.make(NAME, trace=COLUMNS, procs=4, jobs=1, reward="utilization")
    _, info = env.reset(options={"first": 2})
    assert info["action_mask"].sum() == 1
    assert env.step(0)[1:3] == (0.25, True)


def test_a_seed_gives_the_same_episodes_on_any_number_of_threads(trace):
    def rewards(seed, threads):
        envs = gymnasium.make_vec(NAME, num_envs=300, trace=trace, jobs=40, threads=threads)
        envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
        queues, _ = envs.reset(seed=seed)
        total = 0
        for _ in range(60):
            queues, reward, *_ = envs.step(queues[..., 1].argmax(axis=1))
            total += reward
        return total.tolist()

    assert rewards(1, threads=1) == rewards(1, threads=3) != rewards(2, threads=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "slurm"}, "under slurm"),
        ({"order": "wait"}, "with an order"),
        ({"reward": "wait"}, "expected one of mean_wait_s"),
        ({"num_envs": 10**9}, "expected 1 to 131072"),
        ({"jobs": 0}, "at least 1"),
    ],
)
def test_wrong_options_are_named(trace, options, message):
    with pytest.raises(fairwarp.InputError, match=message):
        gymnasium.make_vec(NAME, **{"num_envs": 1, "trace": trace, **options})


def test_wrong_steps_are_named(trace):
    envs = gymnasium.make_vec(NAME, num_envs=2, trace=trace)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(fairwarp.InputError, match="from 0 to 144"):
        envs.reset(options={"first": 145})
    envs.reset()
    for actions in ([0], np.zeros(2)):
        with pytest.raises(fairwarp.InputError, match="expected 2 integers"):
            envs.step(actions)
    with pytest.raises(fairwarp.InputError, match="expected 0 to 127"):
        envs.step([0, -1])
