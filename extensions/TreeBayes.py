"""Tree-augmented naive Bayes, and a trained model as a Bayesian network.

Naive Bayes gives every feature one parent, the class. Here feature j may have a second, another
feature p(j), so that an interaction of two columns is modelled, and redundancy is counted once:

    score(k) = log P(y = k) + sum over features j of log P(x_j | x_p(j), y = k)

The parents form the tree that keeps the most conditional mutual information, I(X_i; X_j | Y).
CountTables.py estimates the probabilities.
"""

import math
from bisect import bisect_left
from typing import Any, Unpack

from BatchNaiveBayes import ModelOptions
from BatchScoring import Terms
from ColumnarPartition import get_table, select_training_rows
from Columns import Table
from CountTables import CountTables, bin_table, choose_parents, compute_even_edges, train_on_bins
from NaiveBayes import NaiveBayes, get_numeric_features, number_classes
from Partition import DataError, FeatureDomains, Partition, format_value, format_values
from ProgressReporting import Progress, iterate_with_progress
from TableClassifier import ParsedRow, TableClassifier, measure_ranges
lazy import BIF
lazy import Migrations
lazy from BayesNet import BayesNet
lazy from Factor import Factor


class TreeBayes(TableClassifier):
    """A classifier with the keywords of NaiveBayes, except `density`.

    parents[j]  feature j's parent besides the class, or None. With tree=False, all are None
    edges[j]    where numeric feature j is cut into bins
    tables      the counts
    """

    def __init__(
        self,
        partition: Partition,
        *,
        tree: bool = True,
        progress: Progress = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        partition = select_training_rows(partition)
        table = get_table(partition)
        numeric = iterate_with_progress(
            get_numeric_features(partition), "choosing bin edges", progress
        )
        edges = {j: compute_even_edges(table, j) for j in numeric}
        binned = bin_table(table, edges, progress)
        tables = CountTables(train_on_bins(partition, binned, edges, **options), edges)
        if tree:
            parents = choose_parents(binned, tables.naive.missing, progress)
            tables.count_pairs(binned, parents, progress)
        self.describe_training_data(partition)
        self.ranges = measure_ranges(partition)
        self.set_tables(tables)

    def set_tables(self, tables: CountTables) -> None:
        self.tables, self.parents, self.edges = tables, tables.parents, tables.edges
        self.F, self.unseen = tables.naive.F, tables.naive.unseen
        self.exact_strings = tables.naive.exact_strings
        self.class_counts, self.log_class = tables.naive.class_counts, tables.naive.log_class

    @property
    def has_independent_terms(self) -> bool:
        return all(p is None for p in self.parents.values())

    def get_column_terms(self, table: Table) -> dict[str, Terms]:
        return self.tables.look_up_terms(table, self.tables.get_log_conditional)

    def score_parsed_row(self, row: ParsedRow) -> list[float]:
        # F lists a numeric feature's bins in ascending order.
        x = row | {j: self.F[j][bisect_left(edges, row[j])] for j, edges in self.edges.items()}
        terms = [
            self.tables.get_log_conditional(j, None if p is None else x[p], x[j])
            for j, p in self.parents.items()
        ]
        return list(map(sum, zip(self.log_class, *terms)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        Migrations.restore_tree_model(self, state)


# As a network


def to_network(model: NaiveBayes | TableClassifier) -> BayesNet:
    """A naive or tree model as a network, with a variable for the label and for each feature."""
    if not isinstance(model, NaiveBayes | TreeBayes):
        raise DataError("a weighted model's terms are not probabilities; use TreeBayes(partition)")
    check_convertible(model)
    label = model.label or "class"
    if label in model.F:
        raise DataError(f"the label and a feature are both named {format_value(label)}")
    classes = {label: model.classes or number_classes(model.K)}

    parents = model.parents if isinstance(model, TreeBayes) else dict.fromkeys(model.F)
    families = {}  # the variables of each feature's table, with their values
    for j, p in parents.items():
        if model.F[j]:  # A feature without values contributes 0 to every score.
            parent_domain = {} if p is None else {p: model.F[p]}
            families[j] = classes | parent_domain | {j: model.F[j]}
    check_entry_count({label: classes} | families)

    factors = {label: Factor(classes, map(math.exp, model.log_class))}
    for j, family in families.items():
        factors[j] = Factor(family, list_probabilities(model, j, parents[j]))
    return BayesNet(factors)


def check_convertible(model: NaiveBayes | TreeBayes) -> None:
    """Refuse a model with densities, which are not tables of probabilities."""
    if isinstance(model, NaiveBayes) and model.log_density:
        raise DataError(
            f"a network has no densities for {format_values(model.log_density)}; "
            "TreeBayes(partition, tree=False) is naive Bayes on bins"
        )


def check_entry_count(families: dict[str, FeatureDomains]) -> None:
    """Refuse a network that would be too large to read back."""
    sizes = {j: math.prod(map(len, family.values())) for j, family in families.items()}
    total = sum(sizes.values())
    if total > BIF.MAX_FILE_ENTRIES:
        largest = max(sizes, key=sizes.__getitem__)
        raise DataError(
            f"the network would have {total:,} entries ({sizes[largest]:,} for "
            f"{format_value(largest)}), over the limit of {BIF.MAX_FILE_ENTRIES:,}; use `drop`"
        )


def list_probabilities(model: NaiveBayes | TreeBayes, j: str, p: str | None) -> list[float]:
    """P(x_j = v | x_p = u, y = k), for every k, within that every u, and within that every v."""
    if isinstance(model, TreeBayes):
        us = [None] if p is None else model.F[p]
        logs = [[model.tables.get_log_conditional(j, u, v) for v in model.F[j]] for u in us]
    else:
        logs = [list(model.log_feature[j].values())]
    entries = []
    for k in range(model.K):
        for logs_given_u in logs:
            row = [math.exp(by_class[k]) for by_class in logs_given_u]
            if not any(row):  # Unsmoothed, a class without rows never occurs, so any row is valid.
                row = [1 / len(row)] * len(row)
            entries += row
    return entries
