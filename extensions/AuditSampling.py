"""The proxy audit's training and test rows, and random samples of each group and of the rest."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from ColumnarPartition import ColumnarPartition, convert_to_columnar, get_labels
from Columns import Column, gather_rows
from DataSplits import Seed, SplitPlan, plan_split
from DesignEffect import RowDependence
from NaiveBayes import check_same_classes
from Partition import DataError, Name, Partition, format_value

FOLD_COUNT = 3  # Without a test partition, one row in this many is held out.
ROW_BUDGET = 100_000  # Wherever the audit samples, this many rows are divided among the groups.
MIN_COMPARED_ROWS = 5  # positives and negatives, in training and in the test rows, for an AUC
MAX_LABELS_PER_CLUSTER = 1.5  # On average. With more, a cluster is a site rather than a person.
SAMPLING_SEED = 0


class ClusteredRows(NamedTuple):
    """Labelled rows in the file's order, with the index of each one's cluster if there are any."""

    partition: ColumnarPartition
    clusters: Sequence[int] | None
    is_ordered: bool  # as in RowDependence

    def take(self, rows: Sequence[int]) -> ClusteredRows:
        clusters = None if self.clusters is None else gather_rows(self.clusters, rows)
        return ClusteredRows(self.partition.take(rows), clusters, self.is_ordered)

    def measure_dependence(self, k: int, rows: Sequence[int]) -> RowDependence:
        """The dependence among these rows, in ascending order, of which class k's are positive."""
        labels = get_labels(self.partition)
        code = labels.values.index(k)
        clusters = None if self.clusters is None else gather_rows(self.clusters, rows)
        is_positive = [c == code for c in gather_rows(labels.codes, rows)]
        return RowDependence(is_positive, clusters, self.is_ordered)

    def sample_each_cluster(self) -> ColumnarPartition:
        """One random row of each cluster and label, or all rows if the clusters mix the labels."""
        if self.clusters is None:
            return self.partition
        labels, rows = get_labels(self.partition).codes, RowSampler(self.partition).all_rows
        chosen = {(self.clusters[row], labels[row]): row for row in rows}
        if len(chosen) > MAX_LABELS_PER_CLUSTER * len(set(self.clusters)):
            return self.partition
        return self.partition.take(sorted(chosen.values()))

    def add_cluster_effect(self, k: int, sample: BinarySample) -> BinarySample:
        if self.clusters is None:
            return sample
        dependence = self.measure_dependence(k, sample.list_rows())
        return sample._replace(cluster_effect=dependence.cluster_effect)


class AuditSplit(NamedTuple):
    training: ClusteredRows
    test: ClusteredRows
    file_labels: Column  # in the file's order, before any rows were held out
    description: str | None  # None if the test rows were given


def split_rows(
    training: Partition, test: Partition | None, seed: Seed, group: Name | None
) -> AuditSplit:
    """The given partitions, or else `training` less a held-out third."""
    training = convert_to_columnar(training).select_labelled()
    labels = get_labels(training)
    if len(labels.values) < 2 or training.n < FOLD_COUNT:
        label = format_value(training.label)
        raise DataError(f"an audit of {label} needs two classes and three rows")
    plan = plan_split(training, seed, group, FOLD_COUNT)
    rows = get_clustered_rows(plan)
    if test is not None:
        test = convert_to_columnar(test).select_labelled()
        if test.n == 0:
            raise DataError("the test partition has no labelled rows")
        check_same_classes(training.classes, test.classes)
        return AuditSplit(rows, get_clustered_rows(plan_split(test, seed, group)), labels, None)
    training_rows, test_rows = plan.choose_holdout_rows(1 / FOLD_COUNT)
    return AuditSplit(rows.take(training_rows), rows.take(test_rows), labels, plan.description)


def get_clustered_rows(plan: SplitPlan[ColumnarPartition]) -> ClusteredRows:
    clusters = plan.clusters.indexes if plan.clusters else None
    return ClusteredRows(plan.data, clusters, is_ordered=not isinstance(plan.seed, int))


class BinarySample(NamedTuple):
    """The indexes of some rows in a class and of some outside it, each list in random order."""

    positives: list[int]
    negatives: list[int]
    cluster_effect: float = 1.0  # the design effect of their clusters

    @property
    def n(self) -> int:
        return len(self.positives) + len(self.negatives)

    def list_rows(self) -> list[int]:
        return sorted(self.positives + self.negatives)


class RowSampler:
    """A partition's row indexes in random order, so that every prefix is a uniform sample."""

    def __init__(self, partition: Partition) -> None:
        labels = get_labels(partition)
        self.all_rows = list(range(partition.n))
        Random(SAMPLING_SEED).shuffle(self.all_rows)
        rows_of_class = labels.group_rows(self.all_rows)
        self.rows_by_class = [rows_of_class.get(k, []) for k in range(partition.K)]

    def has_enough_rows(self, k: int) -> bool:
        """Whether class k, and the other classes together, each have MIN_COMPARED_ROWS."""
        positive_count = len(self.rows_by_class[k])
        return min(positive_count, len(self.all_rows) - positive_count) >= MIN_COMPARED_ROWS

    def sample_rows(self, k: int, negative_count: int) -> BinarySample:
        """All of class k, and `negative_count` other rows, or as many as it has if that is more."""
        positives = self.rows_by_class[k]
        excluded = set(positives)
        negatives = (row for row in self.all_rows if row not in excluded)
        return BinarySample(positives, list(islice(negatives, max(negative_count, len(positives)))))
