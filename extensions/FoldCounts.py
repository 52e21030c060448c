"""The naive model of each fold of a cross-validation, without counting the other folds again.

A fold's model has the counts of all the rows, less those of the fold.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import sub
from typing import Unpack

from BatchNaiveBayes import ModelOptions, PrecountedNaiveBayes, count_nominal_features
from CellValues import canonicalize_value
from Densities import collect_samples, pool_moments
from NaiveBayes import Counts, Sample, ValueCounts, get_numeric_features
from Partition import MISSING, Partition

type Samples = dict[str, list[Sample]]  # each numeric feature's values, class by class


def iterate_fold_models(
    data: Partition, folds: Sequence[Sequence[int]], **options: Unpack[ModelOptions]
) -> Iterator[tuple[FoldModel, Partition]]:
    """For each fold, the model of all the other rows, and the fold. Every row needs a label."""
    totals = TotalCounts(data, options.get("missing", "category"))
    keep_values = options.get("density") is not None
    for rows, samples in zip(folds, iterate_training_samples(data, folds, keep_values)):
        fold = data.take(rows)
        counts, omitted = totals.subtract_fold(fold, samples)
        yield FoldModel(fold, counts, omitted, **options), fold


class FoldModel(PrecountedNaiveBayes):
    """A model with the counts of only those values that its fold may look up.

    That keeps leave-one-out linear. omitted[j] is the number of other values of feature j.
    """

    def __init__(
        self,
        fold: Partition,
        counts: Counts,
        omitted: dict[str, int],
        **options: Unpack[ModelOptions],
    ) -> None:
        self.omitted = omitted
        super().__init__(fold, counts, **options)

    def get_domain_size(self, feature: str) -> int:
        return len(self.F[feature]) + self.omitted[feature]


class TotalCounts:
    """The counts of all the rows."""

    def __init__(self, data: Partition, missing: str) -> None:
        self.missing = missing
        self.N_k, self.N_kjv = count_nominal_features(data, missing)
        # An unseen value may match a known one in another spelling or letter case.
        self.equivalent_values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for j, counts in self.N_kjv.items():
            for v in counts:
                self.equivalent_values[j, canonicalize_value(v).casefold()].append(v)

    def subtract_fold(self, fold: Partition, samples: Samples) -> tuple[Counts, dict[str, int]]:
        """The counts of the rows outside `fold`, and how many values of each feature they omit."""
        fold_N_k, fold_N_kjv = count_nominal_features(fold, self.missing)
        N_kjv, omitted = {}, {}
        for j, fold_counts in fold_N_kjv.items():
            counts = self.select_equivalent_values(j, [MISSING, *fold_counts])
            omitted[j] = len(self.N_kjv[j]) - len(counts)
            declared = set() if j in fold.collected else set(fold.F[j])
            for v, by_class in fold_counts.items():
                counts[v] = list(map(sub, counts[v], by_class))
                if not any(counts[v]) and v not in declared:
                    del counts[v]  # Only the fold put this value in the domain.
            N_kjv[j] = counts
        return Counts(list(map(sub, self.N_k, fold_N_k)), N_kjv, samples), omitted

    def select_equivalent_values(self, j: str, values: list[str]) -> ValueCounts:
        """The counts of `values` of feature j, in all their spellings."""
        spellings = [*self.equivalent_values[j, canonicalize_value(v).casefold()] for v in values]
        return {v: self.N_kjv[j][v] for v in spellings}


def iterate_training_samples(
    data: Partition, folds: Sequence[Sequence[int]], keep_values: bool
) -> Iterator[Samples]:
    """For each fold, what `collect_samples` gives for all the other rows."""
    by_fold = [collect_samples(data.take(rows), keep_values) for rows in folds if data.numeric]
    complements = {
        j: [
            iterate_complements([samples[j][k] for samples in by_fold], keep_values)
            for k in range(data.K)
        ]
        for j in get_numeric_features(data)
    }
    for _ in folds:
        yield {j: [next(samples) for samples in by_class] for j, by_class in complements.items()}


def iterate_complements(samples: list[Sample], keep_values: bool) -> Iterator[Sample]:
    """For each of the `samples`, all the others pooled.

    Subtracting a sample's moments would leave the rounding error of its outliers behind, so the
    samples before it and the samples after it are pooled instead.
    """

    def pool_pair(a: Sample, b: Sample) -> Sample:
        return pool_moments([a, b])

    prefixes = accumulate(samples[:-1], pool_pair, initial=Sample())
    suffixes = reversed(list(accumulate(reversed(samples[1:]), pool_pair, initial=Sample())))
    values = array("d", [*sample.values for sample in samples] if keep_values else [])
    for prefix, suffix in zip(prefixes, suffixes):
        other_values = values[: prefix.n] + values[len(values) - suffix.n :]
        yield pool_pair(prefix, suffix)._replace(values=other_values)
