"""The default model of tables: a weighted sum of simple models' log likelihoods.

Naive Bayes gives every feature full weight, so evidence that is counted twice, or is mostly noise,
makes it overconfident. Here each term t has a learned weight (Boullé, 2007; Zaidi et al., 2013):

    score(k) = log P(y = k) + b_k + sum over terms t of w_t t(x, k),  with every w_t >= 0

    TreeTerm            one for each feature: its value or bin, given the class and one parent
    InteractionTerm     what a second parent, or a pair outside the tree, adds to that
    NumberCategoryTerm  a number as a category, if its values are codes
    GaussianTerm        one for each number: its distance from the mean of the class
    JointGaussianTerm   all the numbers together, with their correlations

ModelTerms.py has the interface of a term. TermTraining.py chooses and estimates the terms, and
WeightFitting.py learns w and b.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self, Unpack

from BatchNaiveBayes import ModelOptions, PrecountedNaiveBayes, find_spellings
from BatchScoring import Scores, Terms, compute_scores
from ColumnarPartition import get_labels, get_table, select_training_rows
from Columns import Column, Table
from CountTerms import CountOptions
from GaussianTerm import GaussianTerm
from ModelTerms import RowExplainer, RowScorer, TermInputs
from NaiveBayes import Counts, get_nominal_features
from Partition import DataError, FeatureValues, Partition
from ProgressReporting import Progress, prefix_progress
from TableClassifier import Examples, ParsedRow, TableClassifier, measure_ranges
from TermSum import TermSum
from TermTraining import STRUCTURE_ROW_COUNT, TermTrainer
from TrainingData import PreparedTable, hide_values, prepare_table, scale_table
lazy import Migrations


class WeightedBayes(TableClassifier):
    """A classifier with the keywords of TreeBayes, and `unseen="skip"` by default.

    log_class[k]  log P(y = k) + b_k
    term_sum      the terms and their weights. With tree=False, no term reads two features
    """

    term_sum: TermSum

    def __init__(
        self,
        partition: Partition,
        *,
        tree: bool = True,
        progress: Progress = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        partition = select_training_rows(partition)
        table = prepare_partition(partition, options, progress)
        self.train_rows(partition, table, get_labels(partition), tree, options, progress)
        self.ranges = measure_ranges(partition)

    @classmethod
    def train_folds(
        cls,
        partition: Partition,
        folds: Sequence[Sequence[int]],
        *,
        tree: bool = True,
        progress: Progress = None,
        **options: Unpack[ModelOptions],
    ) -> Iterator[Self]:
        """For each fold of row indexes, a model of all the other rows. Every row needs a label.

        The numbers are quantized once, on all rows. No label in a fold affects that fold's model.
        """
        partition = select_training_rows(partition)
        table, labels = prepare_partition(partition, options, progress), get_labels(partition)
        # A domain that the reader collected must not keep a value that only the fold has.
        table.domains.update({j: [] for j in table.domains if j in partition.collected})
        if partition.n < len(folds) * STRUCTURE_ROW_COUNT / 2:
            table = scale_table(table)
        for i, fold in enumerate(folds, 1):
            model = cls.__new__(cls)
            fold_progress = prefix_progress(f"fold {i} of {len(folds)}", progress)
            model.train_rows(
                partition, table, hide_values(labels, fold), tree, options, fold_progress
            )
            yield model

    def train_rows(
        self,
        partition: Partition,
        table: PreparedTable,
        labels: Column,
        tree: bool,
        options: ModelOptions,
        progress: Progress,
    ) -> None:
        """Train on the rows of `table` whose label is not None."""
        self.describe_training_data(partition)
        counts = labels.count_values()
        self.class_counts = [counts.get(k, 0) for k in range(self.K)]
        log_priors = self.set_options(options)
        count_options = CountOptions(self.K, self.smoothing, self.missing)
        self.term_sum, biases = TermTrainer(table, labels, count_options, progress).train_terms(
            tree
        )
        self.F = self.term_sum.get_domains()
        # The terms of a class without rows are all smoothing, and must not make it win.
        self.log_class = [
            prior + bias if N_k or not any(self.class_counts) else -math.inf
            for prior, bias, N_k in zip(log_priors, biases, self.class_counts)
        ]

    def set_options(self, options: ModelOptions) -> list[float]:
        """Check and store the `options`, as naive Bayes does, and return its log priors."""
        no_features, counts = Partition([], {}, self.K), Counts(self.class_counts, {}, {})
        naive = PrecountedNaiveBayes(no_features, counts, **(ModelOptions(unseen="skip") | options))
        self.smoothing, self.missing, self.priors = naive.smoothing, naive.missing, naive.priors
        self.unseen, self.exact_strings = naive.unseen, naive.exact_strings
        self.refuses_recoding = "unseen" not in options
        return naive.log_class

    @property
    def edges(self) -> dict[str, list[float]]:
        """Where each numeric feature is cut into bins."""
        return self.term_sum.edges

    @property
    def parents(self) -> dict[str, str | None]:
        """Each feature's parent in the tree, or None."""
        by_feature = self.term_sum.get_tree_terms()
        return {j: term.get_parent() for j, (term, _) in by_feature.items()}

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each feature's tree term. The tree model gives each the weight 1."""
        return {j: weight for j, (_, weight) in self.term_sum.get_tree_terms().items()}

    @property
    def number_weights(self) -> dict[str, float]:
        """The weight of each numeric feature's Gaussian, or 0 if it has none."""
        weights = {t.feature: w for t, w in self.term_sum.terms if isinstance(t, GaussianTerm)}
        return dict.fromkeys(self.edges, 0.0) | weights

    def get_column_terms(self, table: Table) -> dict[str, Terms]:
        scorers = self.term_sum.make_feature_scorers(self.make_inputs(table))
        return {j: scorers[j] for j in self.F}

    def score_batch(self, examples: Examples) -> Iterator[Scores]:
        """The same sum as that of `get_column_terms`, without dividing the terms by feature."""
        table = self.make_table(examples)
        if table.n > 0:
            scorers = self.term_sum.make_scorers(self.make_inputs(table))
            yield from compute_scores(self.log_class, scorers, table.n)

    def make_inputs(self, table: Table) -> TermInputs:
        nominal = {j: self.match_categories(table, j) for j in self.F if j not in self.edges}
        return self.term_sum.make_inputs(nominal, {j: table.get_numbers(j) for j in self.edges})

    def score_parsed_row(self, row: ParsedRow) -> list[float]:
        inputs = self.term_sum.make_row_inputs(row)
        return list(map(sum, zip(self.log_class, *[score(inputs) for score in self.row_scorers])))

    def explain(self, x_test: FeatureValues) -> dict[str, list[float]]:
        row = self.parse_plain_row(x_test)
        if row is None:
            return super().explain(x_test)
        inputs = self.term_sum.make_row_inputs(row)
        parts: dict[str, list[Sequence[float]]] = {j: [] for j in self.F}
        for explain_term in self.row_explainers:
            for j, scores in explain_term(inputs).items():
                parts[j].append(scores)
        return {j: list(map(sum, zip(*parts[j]))) for j in self.F}

    @cached_property
    def row_scorers(self) -> list[RowScorer]:
        return self.term_sum.make_row_scorers()

    @cached_property
    def row_explainers(self) -> list[RowExplainer]:
        return [term.make_row_explainer(weight) for term, weight in self.term_sum.terms]

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        for cache_name in ("row_scorers", "row_explainers"):
            state.pop(cache_name, None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        Migrations.restore_weighted_model(self, state)


def prepare_partition(
    partition: Partition, options: ModelOptions, progress: Progress
) -> PreparedTable:
    """The features of `partition`, with each category spelled as in its domain."""
    if options.get("density"):
        raise DataError("a model that cuts numbers into bins takes no `density`")
    table, missing, domains = get_table(partition), options.get("missing", "category"), {}
    for j in get_nominal_features(partition):
        column, domain = table.get_categories(j), partition.F[j]
        spellings = find_spellings(j, [*domain, *column.values], domain, missing)
        table.columns[j] = column.map_values(spellings.__getitem__)
        domains[j] = [spellings[value] for value in domain]
    return prepare_table(table, domains, progress)


def __getattr__(name: str) -> type:
    if name == "__path__":  # Every import asks for this, and need not load Migrations.
        raise AttributeError(name)
    return Migrations.find_moved_class(__name__, name)
