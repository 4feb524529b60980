"""Backfill-v0: a Gymnasium environment in which an agent chooses the job that heads the queue.

    envs = gymnasium.make_vec("fairwarp:Backfill-v0", num_envs=1024, trace="trace.swf.gz")

An observation has a row for each of the 128 oldest waiting jobs: its wait and its time limit in
seconds, its nodes, and 1 if those are free. The other rows are 0. An action is a row. That job
heads the queue until it starts, and the others backfill around it. An empty row stands for row 0,
and always to choose row 0 gives the schedule of `easy`.
"""

import threading
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fairwarp import _core
from fairwarp.errors import Error, InputError, warn_of
from fairwarp.flags import flags_of
from fairwarp.workloads import Workload, workload_arguments

_SIGNS = {"mean_wait_s": -1, "mean_bounded_slowdown": -1, "utilization": 1}
_FIGURES = tuple(_SIGNS)
_STATE = tuple(name for name in _core.episode_rows if name not in _FIGURES)
_LONGEST_S = 2.0**62
_GOES_ON = -1

# Row n is the mask of a queue of n jobs. An empty queue still takes the action 0.
_MASKS = np.arange(_core.shown_jobs) < np.maximum(np.arange(_core.shown_jobs + 1), 1)[:, None]


class BackfillVectorEnv(VectorEnv[Any, Any, Any]):
    """Many episodes that are stepped in one call. Each that is over begins again in the next step.

    An episode is `jobs` consecutive jobs of the trace, from a random place, on an empty machine;
    None is the whole trace. Its only reward comes at its end, and is the figure that `reward`
    names: minus mean_bounded_slowdown, minus mean_wait_s, or utilization. The other options are
    those of fairwarp.simulate(), and the policy may be easy or fcfs.

    `info` has action_mask, first, now, waiting and free_nodes, and at an end all three figures.
    With `copy=False` an observation is valid only until the next step. That always holds with
    `backend="cuda"`, where it stays on the GPU, as an array for from_dlpack().
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": [],
    }

    def __init__(
        self,
        num_envs: int = 1,
        trace: Workload = None,
        *,
        jobs: int | None = 256,
        reward: str = "mean_bounded_slowdown",
        policy: str = "easy",
        copy: bool = True,
        **options: Any,
    ) -> None:
        if reward not in _SIGNS:
            raise InputError(f"reward is {reward!r}; expected one of {', '.join(_SIGNS)}")
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs is {jobs}; expected at least 1, or None for the whole trace")
        with workload_arguments(trace, options) as files:
            arguments = [*flags_of({"policy": policy, **options}), *files]
            self._episodes = _core.Episodes(arguments, num_envs, jobs or 0)
        warn_of(self._episodes.take_notices())
        self._lock = threading.Lock()
        self._reward = reward
        self._copies = copy
        self._last_first = self._episodes.workload_jobs - self._episodes.jobs
        self._is_over: NDArray[np.bool_] | None = None
        self._mask = _MASKS[np.zeros(num_envs, int)]

        self.num_envs = num_envs
        highest = np.array([_LONGEST_S, _LONGEST_S, self._episodes.nodes, 1], np.float32)
        self.single_observation_space = spaces.Box(0, np.tile(highest, (_core.shown_jobs, 1)))
        self.single_action_space = spaces.Discrete(_core.shown_jobs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"first": n}` begins at job n of the trace, from 0. There may be many n."""
        super().reset(seed=seed)
        options = options or {}
        if unknown := options.keys() - {"first"}:
            raise InputError(f"reset() takes the option first, and not {', '.join(unknown)}")
        firsts = self._draw_firsts(self.num_envs)
        given = np.asarray(options.get("first", firsts))
        firsts[:] = given
        if (firsts != given).any() or firsts.min() < 0 or firsts.max() > self._last_first:
            raise InputError(f"the first job of an episode must be from 0 to {self._last_first}")
        self._is_over = np.zeros(self.num_envs, bool)
        return self._move(np.zeros_like(firsts), firsts)

    def step(
        self, actions: Any
    ) -> tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Takes a row for each episode, as any array of integers that has DLPack, or as a list."""
        if self._is_over is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        is_foreign = hasattr(actions, "__dlpack__") and not isinstance(actions, np.ndarray)
        choices = np.from_dlpack(actions, device="cpu") if is_foreign else np.asarray(actions)
        if choices.shape != (self.num_envs,) or choices.dtype.kind not in "iu":
            raise InputError(
                f"expected {self.num_envs} integers as actions, "
                f"and got {choices.dtype} of the shape {choices.shape}"
            )
        firsts = np.full(self.num_envs, _GOES_ON)
        firsts[self._is_over] = self._draw_firsts(np.count_nonzero(self._is_over))
        observations, info = self._move(np.ascontiguousarray(choices, np.int64), firsts)
        ends = self._is_over = (info["waiting"] == 0) & ~self._is_over
        for name in _FIGURES:
            info[f"_{name}"] = ends
        rewards = np.where(ends, _SIGNS[self._reward] * info[self._reward], 0.0)
        return observations, rewards, ends.copy(), np.zeros_like(ends), info

    def action_masks(self) -> NDArray[np.bool_]:
        """For each episode, which rows hold a job."""
        return self._mask

    def _draw_firsts(self, count: int | np.integer) -> NDArray[np.int64]:
        return self.np_random.integers(0, self._last_first, int(count), endpoint=True)

    def _move(
        self, choices: NDArray[np.int64], firsts: NDArray[np.int64]
    ) -> tuple[Any, dict[str, Any]]:
        if not self._lock.acquire(blocking=False):
            raise Error("the environment is in use by another thread")
        try:
            rows = self._episodes.move(choices, firsts)
        finally:
            self._lock.release()
        info: dict[str, Any] = dict(zip(_core.episode_rows, rows, strict=True))
        info.update({name: info[name].astype(np.int64) for name in _STATE})
        self._mask = _MASKS.take(info["waiting"], axis=0, mode="clip")
        # A space samples only by a mask of this type.
        info["action_mask"] = self._mask.view(np.int8)
        # Gymnasium marks which episodes have each key.
        has_all = np.ones(self.num_envs, bool)
        info.update({f"_{name}": has_all for name in (*_STATE, "action_mask")})
        info.update({f"_{name}": ~has_all for name in _FIGURES})
        observations = self._episodes.observations()
        is_copied = self._copies and isinstance(observations, np.ndarray)
        return observations.copy() if is_copied else observations, info


class BackfillEnv(gymnasium.Env[Any, Any]):
    """One episode at a time, for libraries that want that. It takes the vector form's options."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(self, trace: Workload = None, **options: Any) -> None:
        self._envs = BackfillVectorEnv(1, trace, **options)
        if options.get("backend") == "cuda":
            raise InputError("only the vector environment runs on a GPU; use gymnasium.make_vec()")
        self.observation_space = self._envs.single_observation_space
        self.action_space = self._envs.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._envs.np_random = self.np_random
        observations, info = self._envs.reset(options=options)
        return observations[0], _own(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observations, rewards, ends, _, info = self._envs.step(np.reshape(action, -1))
        return observations[0], float(rewards[0]), bool(ends[0]), False, _own(info)

    def action_masks(self) -> NDArray[np.bool_]:
        """Which rows hold a job."""
        mask: NDArray[np.bool_] = self._envs.action_masks()[0]
        return mask


def _own(info: dict[str, Any]) -> dict[str, Any]:
    return {key: values[0] for key, values in info.items() if info.get(f"_{key}", [False])[0]}
