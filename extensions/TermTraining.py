"""Training a weighted model: choosing its terms, estimating them, and fitting their weights."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

from CellValues import has_missing
from Columns import Column, encode_column
from CountTerms import (
    CountOptions,
    InteractionTerm,
    NumberCategoryTerm,
    TreeTerm,
    convert_to_categories,
    count_term,
)
from FeatureDependencies import MAX_TABLE_ENTRIES, Dependencies, find_dependencies, score_feature
from FeatureDropout import drop_values
from GaussianTerm import GaussianTerm, fit_gaussian
from JointGaussianTerm import JointGaussianTerm, fit_joint_gaussian
from LevelBinning import choose_edge_indexes
from ModelTerms import Term, WeightedTerm
from ProgressReporting import Progress, iterate_with_progress
from TermSum import TermSum
from TrainingData import (
    PreparedTable,
    Sample,
    make_sample,
    shuffle_groups,
    slice_groups,
    truncate_groups,
)
from WeightFitting import draw_candidate_classes, fit_weights

# Only a feature's own counts come from every row. Samples keep the rest of the work from growing
# with the table. Each contains the smaller ones, so a fitted row can be left out of every estimate.
INTERACTION_ROW_COUNT = 30_000  # for the counts of interactions
STRUCTURE_ROW_COUNT = 10_000  # for the dependencies and the Gaussians
ROWS_PER_CLASS = 20  # Both samples grow to this many rows for each class.
FIT_ROW_COUNT = 2_000  # for the bins and the weights

MAX_MARGIN_COUNT = 1_000_000  # With many terms, the weights get fewer rows, to stay within this,
MIN_FIT_ROW_COUNT = 400  # but no fewer than these; each row gets fewer negative classes instead.
MAX_NEGATIVE_COUNT = 9

MAX_JOINT_COUNT = 100  # the features of the joint Gaussian
MIN_ROWS_PER_JOINT_FEATURE = 2
MAX_JOINT_CLASS_PRODUCTS = 2_000_000  # classes x features x features; over this, fewer features
MAX_JOINT_ROW_PRODUCTS = 10_000_000  # rows x features x features; over this, fewer rows
MAX_INCOMPLETE_FRACTION = 0.25  # of the rows, which its estimates omit for a missing number


class TermTrainer:
    """The steps of training, on those rows of a prepared table whose label is not None."""

    def __init__(
        self, table: PreparedTable, labels: Column, options: CountOptions, progress: Progress = None
    ) -> None:
        self.table, self.labels, self.options, self.progress = table, labels, options, progress
        self.K = options.K
        by_label = labels.group_rows()
        groups = [by_label.get(k, []) for k in range(self.K)]
        self.class_counts = list(map(len, groups))
        self.groups = shuffle_groups(groups, max(INTERACTION_ROW_COUNT, ROWS_PER_CLASS * self.K))
        self.categories = dict(table.nominal)  # `bin_numbers` adds the numeric features.
        self.samples: dict[tuple[int, ...], Sample] = {}
        self.sample = self.get_sample(max(STRUCTURE_ROW_COUNT, ROWS_PER_CLASS * self.K))

    def train_terms(self, tree: bool) -> tuple[TermSum, list[float]]:
        """The terms, and the classes' biases. Without `tree`, no term reads two features."""
        edges = self.bin_numbers()
        parents, interactions = self.find_dependencies() if tree else Dependencies({}, [])
        gaussians = list(self.fit_gaussians())
        main_terms: list[Term] = [*self.count_tree_terms(parents, edges), *gaussians]
        extra_terms: list[Term] = [
            *self.count_interactions(interactions),
            *self.count_number_categories(),
        ]
        if tree and (joint := self.fit_joint_gaussian([term.feature for term in gaussians])):
            extra_terms.append(joint)

        # Until the rows show otherwise, the features' terms are averaged and the others unused.
        priors = [WeightedTerm(term, 1 / len(self.table.features)) for term in main_terms]
        terms, biases = self.fit_weights(priors + [WeightedTerm(term, 0.0) for term in extra_terms])
        # The main terms stay even without weight, as they hold the parents and the domains.
        terms = [term for i, term in enumerate(terms) if term.weight > 0 or i < len(main_terms)]
        return TermSum(terms, edges, self.table.bounds), biases

    def get_sample(self, max_count: int, groups: list[list[int]] | None = None) -> Sample:
        """At most about `max_count` rows, balanced by class. Equal samples share their columns."""
        rows_by_class = truncate_groups(groups or self.groups, max_count)
        sizes = tuple(map(len, rows_by_class))
        if sizes not in self.samples:
            self.samples[sizes] = make_sample(self.table, self.categories, rows_by_class)
        return self.samples[sizes]

    def bin_numbers(self) -> dict[str, list[float]]:
        """Add each numeric feature's bins to `categories`, and return their edges."""
        sample, edges = self.get_sample(FIT_ROW_COUNT), {}
        for j in iterate_with_progress(self.table.numeric, "placing bins", self.progress):
            quantized = self.table.numeric[j].quantized
            levels = bytearray(sample.gather_items(quantized.levels))
            by_class = [levels[rows] for rows in sample.nonempty_slices]
            indexes = choose_edge_indexes(by_class, len(levels))
            edges[j] = [quantized.edges[i] for i in indexes]
            self.categories[j] = quantized.merge_levels(indexes)
        return edges

    def find_dependencies(self) -> Dependencies:
        columns = {j: self.sample.inputs.get_categories(j) for j in self.table.features}
        return find_dependencies(columns, self.sample.nonempty_slices, self.K, self.progress)

    def score_feature(self, feature: str) -> float:
        return score_feature(
            self.sample.inputs.get_categories(feature), self.sample.nonempty_slices
        )

    # The terms

    def count_tree_terms(
        self, parents: dict[str, str], edges: dict[str, list[float]]
    ) -> Iterator[TreeTerm]:
        for j in iterate_with_progress(self.table.features, "counting values", self.progress):
            columns = {i: self.categories[i] for i in ([j, parents[j]] if j in parents else [j])}
            domain = range(len(edges[j]) + 1) if j in edges else self.table.domains[j]
            yield count_term(TreeTerm, columns, self.labels, self.options, domain)

    def count_interactions(self, interactions: list[list[str]]) -> Iterator[InteractionTerm]:
        if not interactions:
            return
        sample = self.get_sample(sum(map(len, self.groups)))
        labels = encode_column(sample.labels)
        for features in iterate_with_progress(interactions, "counting pairs", self.progress):
            columns = {j: sample.inputs.get_categories(j) for j in features}
            yield count_term(InteractionTerm, columns, labels, self.options)

    def count_number_categories(self) -> Iterator[NumberCategoryTerm]:
        """A term for each numeric feature whose values are more informative than its bins."""
        options = self.options._replace(missing="ignore")  # Its tree term has the missing values.
        for j, column in self.table.numeric.items():
            if not column.has_repeats:
                continue
            values = convert_to_categories(self.sample.inputs.get_numbers(j))
            if self.K * len(values.values) > MAX_TABLE_ENTRIES:
                continue
            if score_feature(values, self.sample.nonempty_slices) > max(0, self.score_feature(j)):
                columns = {j: convert_to_categories(column.numbers)}
                yield count_term(NumberCategoryTerm, columns, self.labels, options)

    def fit_gaussians(self) -> Iterator[GaussianTerm]:
        for j in iterate_with_progress(self.table.bounds, "fitting Gaussians", self.progress):
            zs = self.sample.inputs.get_scaled(j)
            if term := fit_gaussian(j, [zs[rows] for rows in self.sample.class_slices]):
                yield term

    def fit_joint_gaussian(self, features: list[str]) -> JointGaussianTerm | None:
        """The term of the most informative features, or None with too few of them or of rows."""
        max_count = min(MAX_JOINT_COUNT, math.isqrt(MAX_JOINT_CLASS_PRODUCTS // self.K))
        # With few rows the covariance is nearly singular, and the term is confidently wrong.
        if len(self.sample.labels) < MIN_ROWS_PER_JOINT_FEATURE * min(len(features), max_count):
            return None
        if len(features) > max_count:
            features = sorted(features, key=self.score_feature, reverse=True)[:max_count]
        if len(features) < 2:
            return None
        row_count = max(MAX_JOINT_ROW_PRODUCTS // len(features) ** 2, FIT_ROW_COUNT, 5 * self.K)
        sample = self.get_sample(min(row_count, len(self.sample.labels)))
        columns, is_complete = select_complete({j: sample.inputs.get_scaled(j) for j in features})
        if len(columns) < 2:
            return None
        class_slices = slice_groups([sum(is_complete[rows]) for rows in sample.class_slices])
        complete = [list(compress(zs, is_complete)) for zs in columns.values()]
        return fit_joint_gaussian(list(columns), complete, class_slices)

    # The weights

    def fit_weights(self, priors: list[WeightedTerm]) -> tuple[list[WeightedTerm], list[float]]:
        """The weighted terms and the biases. With nothing to learn from, the priors and zeros."""
        # The only row of a class leaves no estimate behind when it is left out.
        groups = truncate_groups(self.groups, FIT_ROW_COUNT)
        groups = [rows if N > 1 else [] for rows, N in zip(groups, self.class_counts)]
        class_count = sum(map(bool, groups))
        if not priors or class_count < 2:
            return priors, [0.0] * self.K
        comparison_count = max(MIN_FIT_ROW_COUNT, MAX_MARGIN_COUNT // len(priors))
        negative_count = min(
            MAX_NEGATIVE_COUNT, class_count - 1, comparison_count // MIN_FIT_ROW_COUNT
        )
        sample = self.get_sample(comparison_count // negative_count, groups)
        classes = draw_candidate_classes(sample.labels, negative_count)
        inputs = drop_values(sample.inputs, self.table.features, len(sample.labels))
        return fit_weights(priors, inputs, classes, self.K, self.progress)


def select_complete(
    columns: Mapping[str, Sequence[float]],
) -> tuple[dict[str, Sequence[float]], list[bool]]:
    """As many columns as leave most rows without a missing number, and which rows those are."""
    missing = {
        j: {i for i, z in enumerate(zs) if math.isnan(z)} if has_missing(zs) else set()
        for j, zs in columns.items()
    }
    n, selected, incomplete = max(map(len, columns.values())), {}, set[int]()
    for j in sorted(columns, key=lambda j: len(missing[j])):
        if len(incomplete | missing[j]) <= MAX_INCOMPLETE_FRACTION * n:
            selected[j] = columns[j]
            incomplete |= missing[j]
    return selected, [i not in incomplete for i in range(n)]
