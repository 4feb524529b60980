"""Learns an order for the queue on one trace, and tests it against `easy` on another.

usage: learn_an_order.py TRAINING_TRACE TEST_TRACE

The agent scores each waiting job by a weighted sum of the logarithms of its wait, limit and nodes.
The cross-entropy method moves the weights towards those of the best candidates in each round.
"""

import sys

import gymnasium
import numpy as np
from numpy.typing import NDArray

import fairwarp

CANDIDATES, EPISODES, ROUNDS, ELITE = 16, 16, 6, 4

training, test = sys.argv[1:]
envs = gymnasium.make_vec("fairwarp:Backfill-v0", num_envs=CANDIDATES * EPISODES, trace=training)
random = np.random.default_rng(1)


def rewards_of(candidates: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    """The mean reward of each candidate, all on the same episodes."""
    weights = candidates.repeat(EPISODES, axis=0).astype(np.float32)[:, :, None]
    firsts = envs.reset(seed=seed)[1]["first"][:EPISODES]
    queues, info = envs.reset(options={"first": np.tile(firsts, CANDIDATES)})
    totals, goes_on = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while goes_on.any():
        scores = (np.log1p(queues[..., :3]) @ weights)[..., 0]
        choices = np.where(info["action_mask"], scores, -np.inf).argmax(axis=1)
        queues, rewards, ends, _, info = envs.step(choices)
        totals += rewards * goes_on
        goes_on &= ~ends
    return np.asarray(totals.reshape(CANDIDATES, EPISODES).mean(axis=1))


mean, spread = np.zeros(3), np.ones(3)
for seed in range(ROUNDS):
    candidates = random.normal(mean, spread, (CANDIDATES, 3))
    elite = candidates[np.argsort(rewards_of(candidates, seed))[-ELITE:]]
    mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.1

order = "{:.2f} * log(wait + 1) {:+.2f} * log(limit + 1) {:+.2f} * log(nodes + 1)".format(*mean)
easy, learned = (
    summary["mean_bounded_slowdown"]
    for summary in fairwarp.simulate_many(test, policy="easy", orders=[None, order])
)
print(f"The order: {order}")
print(f"Mean bounded slowdown on the test trace: {learned:.1f}, against {easy:.1f} under easy")
sys.exit(0 if learned < easy else "The order does not beat easy.")
