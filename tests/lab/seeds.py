"""Gives the cluster of a seed, and the jobs of each of its rounds."""

from collections.abc import Callable

from cluster import USAGE_STREAM, Cluster, Job
from draws import draws_of
from features import random_features
from random_cluster import random_cluster
from random_jobs import random_jobs
from university import University

FEATURE_STREAM = USAGE_STREAM + 1


def cluster_of(
    seed: int, release: str, features: frozenset[str] | None
) -> tuple[Cluster, Callable[[int], list[Job]]]:
    """With no `features`, the seed draws its own. Rounds count from 1."""
    if features is None:
        features = random_features(draws_of(seed, FEATURE_STREAM), release)
    if "university" in features:
        site = University(seed)
        return site.cluster, lambda number: site.jobs(draws_of(seed, FEATURE_STREAM + number))
    cluster = random_cluster(draws_of(seed), seed, features)
    return cluster, lambda number: random_jobs(draws_of(seed, FEATURE_STREAM + number), cluster)
