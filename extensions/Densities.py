"""Numeric features in batches: collecting their samples, and evaluating their densities."""

import math
from array import array
from collections.abc import Iterable, Sequence

from BatchScoring import Scores
from CellValues import remove_missing
from ColumnarPartition import get_table
from Columns import iterate_chunks, make_item_getter
from NaiveBayes import LogDensity, Sample, get_numeric_features, pool_samples, summarize_values
from Partition import Partition
lazy import Migrations


def collect_samples(partition: Partition, keep_values: bool = True) -> dict[str, list[Sample]]:
    """Each numeric feature's samples, class by class, without the missing values."""
    features = get_numeric_features(partition)
    if not features:
        return {}
    table = get_table(partition, features)
    columns = {j: table.get_numbers(j) for j in features}
    moments = {j: [Sample()] * partition.K for j in features}
    values = {j: [array("d") for _ in range(partition.K)] for j in features}
    for chunk in iterate_chunks(table.n):
        for k, rows in table.labels.group_rows(range(chunk.start, chunk.stop)).items():
            get_class_rows = make_item_getter(rows)
            for j, numbers in columns.items():
                xs = remove_missing(get_class_rows(numbers))
                moments[j][k] = pool_moments([moments[j][k], summarize_values(xs)])
                if keep_values:
                    values[j][k] += array("d", xs)
    return {
        j: [sample._replace(values=xs) for sample, xs in zip(moments[j], values[j])]
        for j in features
    }


def discard_values(sample: Sample) -> Sample:
    """The count, mean and deviation alone. They fit a Gaussian, and pool in constant time."""
    return Sample((), sample.n, sample.mean, sample.sd)


def pool_moments(samples: Iterable[Sample]) -> Sample:
    """`pool_samples` without the values."""
    return pool_samples(map(discard_values, samples))


def compute_density_terms(densities: list[LogDensity], xs: Sequence[float], K: int) -> Scores:
    """log f_k(x), indexed [k][row]. A missing x, or a feature without densities, contributes 0."""
    if not densities:
        return [[0.0] * len(xs)] * K
    known, terms = remove_missing(xs), {}
    for density in dict.fromkeys(densities):  # Classes with no values of their own share one.
        terms[density] = density(known)
        if len(known) < len(xs):
            remaining = iter(terms[density])
            terms[density] = [0.0 if math.isnan(x) else next(remaining) for x in xs]
    return [terms[density] for density in densities]


def __getattr__(name: str) -> type:
    if name == "__path__":  # Every import asks for this, and need not load Migrations.
        raise AttributeError(name)
    return Migrations.find_moved_class(__name__, name)
