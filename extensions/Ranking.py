"""Ranking features: information gain, gain ratio, and accuracy as features are removed.

gain(X, Y)     = H(X) + H(Y) - H(X, Y)   the mutual information in bits, where H is the entropy
gain ratio(X)  = gain(X, label) / H(X)   so that having many values does not raise a feature's rank
"""

from itertools import combinations_with_replacement

from BatchNaiveBayes import convert_to_batch_model
from CellValues import convert_to_cell
from ColumnarPartition import convert_to_columnar
from Columns import Column, Table
from CountTables import check_pair_count
from Discretization import bin_numbers, compute_bin_edges, find_repeated_numbers
from FeatureAblation import FeatureAblation
from InformationTheory import compute_entropy, compute_mutual_information
from NaiveBayes import NaiveBayes
from Partition import Partition
from ProgressReporting import Progress, iterate_with_progress
from TableClassifier import TableClassifier
lazy from Audit import audit as audit


def gain_ratios(
    partition: Partition, missing: str = "category", *, progress: Progress = None
) -> dict[str, float]:
    """Each feature's gain about the label, divided by its own entropy, lowest first."""
    partition = convert_to_columnar(partition).select_labelled()
    table = partition.table
    ratios = {}
    for j in iterate_with_progress(partition.F, "ranking features", progress):
        column = discretize_feature(table, j, j in partition.numeric)
        gain, value_counts, _ = compute_mutual_information(column, table.labels, missing)
        H = compute_entropy(value_counts)
        if missing == "ignore":  # As in C4.5, a feature gains nothing in the rows that lack it.
            gain *= sum(value_counts) / max(1, table.n)
        ratios[j] = gain / H if H > 0 else 0.0  # A constant feature has no gain.
    return {j: ratios[j] for j in sorted(ratios, key=lambda j: ratios[j])}


def pair_gains(
    partition: Partition, missing: str = "category", *, progress: Progress = None
) -> dict[str, dict[str, float]]:
    """The gain between every two features. A feature's gain with itself is its entropy."""
    partition = convert_to_columnar(partition)
    check_pair_count(len(partition.F))
    table = partition.table
    columns = {j: discretize_feature(table, j, j in partition.numeric) for j in partition.F}
    pairs = list(combinations_with_replacement(columns, 2))
    gains: dict[str, dict[str, float]] = {j: {} for j in columns}
    for a, b in iterate_with_progress(pairs, "comparing pairs", progress):
        gain, _, _ = compute_mutual_information(columns[a], columns[b], missing)
        gains[a][b] = gains[b][a] = gain
    return gains


def discretize_feature(table: Table, feature: str, is_numeric: bool) -> Column:
    """A feature as categories. Numbers are binned, unless they have few distinct values."""
    if not is_numeric:
        return table.get_categories(feature).map_values(convert_to_cell)
    numbers = table.get_numbers(feature)
    edges = find_repeated_numbers(numbers) or compute_bin_edges(numbers)
    return bin_numbers(numbers, edges)


def removal_curve(
    model: NaiveBayes | TableClassifier,
    test: Partition,
    order: list[str],
    *,
    progress: Progress = None,
) -> list[float]:
    """Test accuracy with the first 0, 1, 2, ... features of `order` removed, until one is left.

    A feature that `order` lacks is never used. The model must be naive.
    """
    ablation = FeatureAblation(convert_to_batch_model(model), convert_to_columnar(test))
    matrices = ablation.evaluate_removals(order, progress=progress)
    accuracies = []
    for matrix in matrices[:-1]:  # The last has no feature left.
        correct_count = sum(row[k] for k, row in enumerate(matrix))
        accuracies.append(correct_count / sum(map(sum, matrix)))
    return accuracies
