"""One group of the proxy audit against the rest: feature selection, candidate models and AUCs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, compress, product
from operator import not_, sub
from typing import NamedTuple

from AuditFeatures import Discretizations
from AuditReport import CHANCE_AUC
from AuditSampling import ROW_BUDGET, BinarySample
from AuditStatistics import FEATURE_Z, Interval, compute_auc_interval, compute_chi_square_score
from BatchNaiveBayes import BatchNaiveBayes
from ClassifierMetrics import compute_auc
from ColumnarPartition import ColumnarPartition
from Columns import Column, Table, count_code_pairs, encode_column, pair_columns
from DesignEffect import RowDependence
from Evaluation import train
from ProgressReporting import Progress, iterate_with_progress
from TableClassifier import TableClassifier
lazy from TreeBayes import TreeBayes

MAX_PAIRED_FEATURES = 100  # The search for pairs takes time quadratic in this.
MAX_TREE_FEATURES = 20  # So does the tree, on finer bins. The weighted model has a wider one.
SELECTED_PAIR_COUNT = 3  # The tree gets the features of this many pairs, whatever their own scores.
PAIR_Z = 5  # FEATURE_Z for pairs. There are many, so the largest score of noise is higher.
MIN_RELATIVE_SCORE = (
    0.95  # Coarser bins overfit less, so they need only this much of the best score.
)
MIN_ROWS_PER_CODE = 4  # With fewer rows for each value, a pair's contingency table is too sparse.


class ScoredColumn(NamedTuple):
    """One discretization of a feature, with its chi-square score."""

    column: Column
    score: float


class FeaturePair(NamedTuple):
    """Features a and b, in the discretizations x and y that interact most."""

    a: str
    b: str
    x: Column
    y: Column
    interaction: float  # their joint chi-square score, less the score of each alone


class ModelResult(NamedTuple):
    """One model's performance on the test rows."""

    model: str
    auc: float
    interval: Interval
    design_effect: float

    @property
    def is_significant(self) -> bool:
        return self.interval.low > CHANCE_AUC


class TestSet(NamedTuple):
    """The test rows of one group's problem, and the test of any scores for them."""

    rows: list[int]  # indexes into the test partition, in ascending order
    dependence: RowDependence
    z: float  # the half-width of an interval, in standard errors

    def evaluate_scores(self, model: str, scores: Sequence[float]) -> ModelResult:
        """The AUC of a score for each row, with an interval that allows for dependent rows."""
        labels = self.dependence.labels
        positives, negatives = (
            list(compress(scores, labels)),
            list(compress(scores, map(not_, labels))),
        )
        auc = compute_auc(positives, negatives)
        assert auc is not None  # The rows include positives and negatives.
        effect = self.dependence.estimate_design_effect(scores)
        m, n = len(positives) / effect, len(negatives) / effect
        return ModelResult(model, auc, compute_auc_interval(auc, m, n, self.z), effect)


class OneVsRest:
    """The binary problem of predicting whether a row is in one group.

    Its columns hold the positive training rows, the negative ones, and then the test rows.
    In those of `features`, the test partition starts at the index `test_start`.

    search_row_count  how many positive training rows, and negative ones, the search for pairs uses
    """

    def __init__(
        self,
        features: dict[str, Discretizations],
        test_start: int,
        training: BinarySample,
        test: TestSet,
        search_row_count: int,
    ) -> None:
        self.training, self.test, self.search_row_count = training, test, search_row_count
        rows = training.positives + training.negatives + [test_start + row for row in test.rows]
        labels = [1] * len(training.positives) + [0] * len(training.negatives)
        self.labels = encode_column(labels + list(map(int, test.dependence.labels)))

        self.columns: dict[str, Column] = {}  # each feature's best discretization
        self.scores: dict[str, float] = {}  # the chi-square score of that
        self.pair_candidates: dict[str, list[ScoredColumn]] = {}
        self.pair_cache: dict[tuple[str, str], FeaturePair] = {}
        for j in features:
            feature = features[j].take(rows)
            self.columns[j], self.scores[j] = self.choose_discretization(feature)
            self.pair_candidates[j] = self.choose_pair_candidates(feature, self.columns[j])

    # Selection, which sees only the training rows

    def sample_training_rows(self, column: Column, max_count: int) -> tuple[Column, Column]:
        """At most `max_count` positive training rows of a column, and as many negative ones."""
        m = len(self.training.positives)
        positives, negatives = column.codes[:m], column.codes[m : self.training.n]
        return (
            Column(column.values, positives[:max_count]),
            Column(column.values, negatives[:max_count]),
        )

    def score_counts[V](
        self, positives: Mapping[V, int], negatives: Mapping[V, int], z: float
    ) -> float:
        """The chi-square score of a sample, in which a row has fewer others from its cluster."""
        fraction = (sum(positives.values()) + sum(negatives.values())) / self.training.n
        design_effect = 1 + (self.training.cluster_effect - 1) * fraction
        return compute_chi_square_score(positives, negatives, z, design_effect)

    def score_column(self, column: Column, max_count: int) -> float:
        positives, negatives = self.sample_training_rows(column, max_count)
        return self.score_counts(positives.count_values(), negatives.count_values(), FEATURE_Z)

    def choose_discretization(self, feature: Discretizations) -> ScoredColumn:
        """The coarsest discretization that scores nearly as high as any."""
        columns = feature.list_coarsest_first()
        scores = [self.score_column(column, ROW_BUDGET) for column in columns]
        min_score = MIN_RELATIVE_SCORE * max(scores)
        for column, score in zip(columns, scores):
            if score > 0 and score >= min_score:
                return ScoredColumn(column, score)
        return ScoredColumn(columns[0], scores[0])

    def choose_pair_candidates(self, feature: Discretizations, best: Column) -> list[ScoredColumn]:
        """The coarsest discretization, and perhaps the unbinned, which may matter only in pairs."""
        columns = feature.list_coarsest_first()[:1]
        if feature.binned and feature.unbinned is not None:
            is_dense = len(feature.unbinned.values) * MIN_ROWS_PER_CODE < self.search_row_count
            if is_dense or best is feature.unbinned:
                columns.append(feature.unbinned)
        return [
            ScoredColumn(column, max(0.0, self.score_column(column, self.search_row_count)))
            for column in columns
        ]

    def score_jointly(self, x: Column, y: Column) -> float:
        x_positives, x_negatives = self.sample_training_rows(x, self.search_row_count)
        y_positives, y_negatives = self.sample_training_rows(y, self.search_row_count)
        positive_counts = count_code_pairs(x_positives, y_positives)
        negative_counts = count_code_pairs(x_negatives, y_negatives)
        return self.score_counts(positive_counts, negative_counts, PAIR_Z)

    def get_pair(self, a: str, b: str) -> FeaturePair:
        """Features a and b as a pair. It is cached, as each subset of features needs it again."""
        if (a, b) not in self.pair_cache:
            pairs = []
            for x, y in product(self.pair_candidates[a], self.pair_candidates[b]):
                interaction = self.score_jointly(x.column, y.column) - x.score - y.score
                pairs.append(FeaturePair(a, b, x.column, y.column, interaction))
            self.pair_cache[a, b] = max(pairs, key=lambda pair: pair.interaction)
        return self.pair_cache[a, b]

    def select_top_features(self, features: list[str]) -> list[str]:
        """At most MAX_PAIRED_FEATURES of the features, the highest score first."""
        return sorted(features, key=lambda j: self.scores[j], reverse=True)[:MAX_PAIRED_FEATURES]

    def select_top_pairs(self, features: list[str], progress: Progress = None) -> list[FeaturePair]:
        """At most SELECTED_PAIR_COUNT pairs that interact, the largest interaction first."""
        name_pairs = list(combinations(self.select_top_features(features), 2))
        pairs = []
        for a, b in iterate_with_progress(name_pairs, "trying pairs", progress):
            if (pair := self.get_pair(a, b)).interaction > 0:
                pairs.append(pair)
        return sorted(pairs, key=lambda pair: pair.interaction, reverse=True)[:SELECTED_PAIR_COUNT]

    # Evaluation, on the test rows

    def evaluate_columns(
        self,
        columns: list[Column],
        name: str = "naive",
        model_class: type[TableClassifier] = BatchNaiveBayes,
        progress: Progress = None,
    ) -> ModelResult:
        """The test result of a model that is trained on these columns."""
        if not columns:
            return self.test.evaluate_scores(name, [0.0] * len(self.test.rows))
        rows, n_train = range(len(self.labels.codes)), self.training.n
        table = Table({str(j): x for j, x in enumerate(columns)}, self.labels, rows, "", {})
        training = ColumnarPartition.from_table(table.take(rows[:n_train]), K=2)
        model = train(training, model_class, progress=progress)
        log_odds: list[float] = []
        for negative_scores, positive_scores in model.score_batch(table.take(rows[n_train:])):
            log_odds += map(sub, positive_scores, negative_scores)
        return self.test.evaluate_scores(name, log_odds)

    def compute_single_feature_aucs(self, features: list[str]) -> dict[str, float]:
        return {j: self.evaluate_columns([self.columns[j]]).auc for j in features}

    def evaluate_models(
        self, features: list[str], progress: Progress = None
    ) -> Iterator[ModelResult]:
        """The result of each model of the discretized features, the fastest model first."""
        # Naive Bayes takes every feature, and so accumulates weak evidence.
        yield self.evaluate_columns([self.columns[j] for j in features])

        # The tree takes only significant features, as the others would add variance.
        pairs = self.select_top_pairs(features, progress)
        paired = {j for pair in pairs for j in (pair.a, pair.b)}
        top_features = self.select_top_features(features)
        significant = [j for j in top_features[:MAX_TREE_FEATURES] if self.scores[j] > 0]
        columns = [self.columns[j] for j in top_features if j in significant or j in paired]
        yield self.evaluate_columns(columns, "tree", TreeBayes, progress)

        # The best pair need not be an edge of that tree.
        if pairs:
            yield self.evaluate_columns([pair_columns(pairs[0].x, pairs[0].y)], "pair")
