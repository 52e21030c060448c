"""The kit's naive Bayes model, counted and scored a column at a time.

The formulas are all inherited. Unlike the kit's model, this one also takes a data frame, and
matches a value in another spelling: 1.0 as 1, None and NaN as missing, and with unseen="skip" any
letter case.
"""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from operator import add
from typing import Any, TypedDict, Unpack

from BatchScoring import CategoryTerms, Scores, Terms
from CellValues import ValueIndex, convert_to_cell
from ColumnarPartition import get_table, select_training_rows
from Columns import Column, Table, count_code_pairs
from Densities import collect_samples, compute_density_terms
from NaiveBayes import Counts, Density, NaiveBayes, ValueCounts, get_nominal_features
from Partition import MISSING, DataError, FeatureDomains, Partition, format_value
from Roles import get_schema
from TableClassifier import ParsedRow, TableClassifier, measure_ranges


class ModelOptions(TypedDict, total=False):
    """The keywords of NaiveBayes."""

    smoothing: float
    missing: str
    unseen: str
    priors: str
    density: Density | None


class BatchNaiveBayes(TableClassifier, NaiveBayes):
    """NaiveBayes for large tables, with the same keywords and attributes."""

    def __init__(self, partition: Partition, **options: Unpack[ModelOptions]) -> None:
        self.is_gaussian = options.get("density") is None
        super().__init__(partition, **options)
        self.describe_training_data(partition)
        self.exact_strings = self.missing == "category"

    def count_examples(self, partition: Partition) -> Counts:
        partition = select_training_rows(partition)
        N_k, N_kjv = count_nominal_features(partition, self.missing)
        self.ranges = measure_ranges(partition)
        return Counts(N_k, N_kjv, collect_samples(partition, keep_values=not self.is_gaussian))

    @property
    def has_independent_terms(self) -> bool:
        return True

    def get_column_terms(self, table: Table) -> dict[str, Terms]:
        terms: dict[str, Terms] = {}
        for j in self.log_feature:
            column = table.get_categories(j)
            terms[j] = CategoryTerms(column, [self.get_log_terms(j, v) for v in column.values])
        for j in self.log_density:
            terms[j] = partial(self.compute_number_terms, j, table.get_numbers(j))
        return terms

    def score_parsed_row(self, row: ParsedRow) -> list[float]:
        terms = [self.get_log_terms(j, row[j]) for j in [*self.log_feature, *self.log_density]]
        return list(map(sum, zip(self.log_class, *terms)))

    def compute_number_terms(self, feature: str, xs: Sequence[float], rows: slice) -> Scores:
        return compute_density_terms(self.log_density[feature], xs[rows], self.K)


class PrecountedNaiveBayes(BatchNaiveBayes):
    """A model of the given `counts`. The partition supplies only its features and classes."""

    def __init__(
        self, partition: Partition, counts: Counts, **options: Unpack[ModelOptions]
    ) -> None:
        self.counts = counts
        super().__init__(partition, **options)
        del self.counts

    def count_examples(self, partition: Partition) -> Counts:
        return self.counts


# Models of the kit


def convert_to_batch_model(model: NaiveBayes | TableClassifier) -> TableClassifier:
    """A TableClassifier that shares the tables of `model`, and keeps any overridden methods."""
    if isinstance(model, TableClassifier):
        return model
    model_class: type = type(model)
    converted = object.__new__(derive_batch_class(model_class))
    converted.exact_strings = model.missing == "category"
    vars(converted).update(vars(model))
    converted.set_schema(get_schema(model))
    return converted


@cache
def derive_batch_class(model_class: type) -> type[BatchNaiveBayes]:
    """The class that puts BatchNaiveBayes between a user's subclass and NaiveBayes."""
    if model_class is NaiveBayes:
        return BatchNaiveBayes
    return type(model_class.__name__, (model_class, BatchNaiveBayes), {})


# Counting


def count_nominal_features(
    partition: Partition, missing: str
) -> tuple[list[int], dict[str, ValueCounts]]:
    """`count_table` for the nominal features of `partition`."""
    domains = {j: partition.F[j] for j in get_nominal_features(partition)}
    return count_table(get_table(partition, domains), domains, partition.K, missing)


def count_table(
    table: Table, domains: FeatureDomains, K: int, missing: str
) -> tuple[list[int], dict[str, ValueCounts]]:
    """N_k, and N_kjv for each feature in `domains`. Every row of `table` must have a label."""
    row_counts = table.labels.count_values()
    N_kjv: dict[str, ValueCounts] = {}
    for j, domain in domains.items():
        counts = count_values(table.get_categories(j), table.labels, K)
        N_kjv[j] = {}
        for value, spelling in find_spellings(j, [*domain, *counts], domain, missing).items():
            add_counts(N_kjv[j], spelling, counts.get(value) or [0] * K)
    return [row_counts.get(k, 0) for k in range(K)], N_kjv


def count_values(column: Column, labels: Column, K: int) -> dict[Any, list[int]]:
    """How many rows of each class have each value of `column`, indexed [value][k]."""
    by_code = [[0] * K for _ in column.values]
    for (code, label_code), N in count_code_pairs(column, labels).items():
        by_code[code][labels.values[label_code]] = N
    return dict(zip(column.values, by_code))


def find_spellings(
    feature: str, values: Iterable[str], domain: list[str], missing: str
) -> dict[str, str]:
    """The key under which each of the `values` is counted: its spelling in `domain`, or MISSING."""
    listed = set(domain)
    spellings = {value: value for value in values}
    if unlisted := [value for value in spellings if value not in listed]:
        index = ValueIndex(domain)
        for value in unlisted:
            spellings[value] = index.find(value)
            if spellings[value] is None:
                raise DataError(
                    f"an example has {format_value(value)}, which F[{format_value(feature)}] lacks"
                )
    if missing == "ignore":  # A hand-made domain may list a missing value as "".
        return {v: MISSING if convert_to_cell(s) == MISSING else s for v, s in spellings.items()}
    return spellings


def add_counts[Key](counts: dict[Key, list[int]], key: Key, by_class: list[int]) -> None:
    counts[key] = list(map(add, counts[key], by_class)) if key in counts else by_class
