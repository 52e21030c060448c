"""Testing a naive model on subsets of its features, without training it again."""

from array import array
from collections.abc import Iterable, Iterator

from BatchScoring import Scores, classify_scores, sum_terms
from ClassifierMetrics import select_labelled_pairs
from Partition import ConfusionMatrix, DataError, Partition
from ProgressReporting import Progress, iterate_with_progress
from run_NB import confusion_matrix
from TableClassifier import TableClassifier


class FeatureAblation:
    """The confusion matrices of a naive model that is restricted to some of its features.

    A feature's terms do not depend on the other features, so omitting them from the sum gives the
    scores of a model that was trained without it.
    """

    def __init__(self, model: TableClassifier, test: Partition) -> None:
        if not model.has_independent_terms:
            raise DataError(
                f"features can be removed only from a naive model, as a {type(model).__name__}'s "
                "terms depend on the other features. Train it again without them instead"
            )
        self.model, self.table = model, model.make_table(test)
        self.labels = self.table.labels.get_cells()
        self.term_functions = model.get_column_terms(self.table)
        self.density_cache: dict[str, Scores] = {}  # Densities are slow to evaluate.

    def get_prior_scores(self, equal_priors: bool = False) -> Scores:
        """The scores of a model with no features."""
        log_priors = [0.0] * self.model.K if equal_priors else self.model.log_class
        return [[log_prior] * self.table.n for log_prior in log_priors]

    def get_terms(self, feature: str) -> Scores:
        """What one feature adds to the scores."""
        if feature in self.density_cache:
            return self.density_cache[feature]
        terms = self.term_functions[feature](slice(0, self.table.n))
        if feature in self.model.numeric:
            self.density_cache[feature] = [array("d", of_class) for of_class in terms]
        return terms

    def add_terms(self, scores: Scores, features: Iterable[str]) -> Scores:
        return sum_terms([scores, *map(self.get_terms, features)])

    def compute_matrix(self, scores: Scores) -> ConfusionMatrix:
        [batch] = classify_scores([scores], self.table.locate_row)
        y_true, y_pred = select_labelled_pairs(self.labels, batch.y_pred)
        return confusion_matrix(y_true, y_pred, self.model.K)

    def evaluate_subset(self, features: Iterable[str]) -> ConfusionMatrix:
        """The matrix with only these features."""
        return self.compute_matrix(self.add_terms(self.get_prior_scores(), features))

    def evaluate_removals(
        self, order: list[str], equal_priors: bool = False, progress: Progress = None
    ) -> list[ConfusionMatrix]:
        """The matrices with the first 0, 1, 2, ... and finally all features of `order` removed."""
        # In reverse, each step only adds one feature's terms.
        scores = self.get_prior_scores(equal_priors)
        matrices = [self.compute_matrix(scores)]
        for j in iterate_with_progress(order[::-1], "removing features", progress):
            scores = self.add_terms(scores, [j])
            matrices.append(self.compute_matrix(scores))
        return matrices[::-1]

    def evaluate_without_each(
        self, features: list[str], scores: Scores | None = None
    ) -> Iterator[ConfusionMatrix]:
        """The matrix without each of `features` in turn. `scores` has all other features' terms.

        Whichever feature of one half is omitted, the other half is included, and so is added only
        once. For J features that makes J log J additions, not J^2.
        """
        if scores is None:
            scores = self.get_prior_scores()
        if len(features) == 1:
            yield self.compute_matrix(scores)
        elif features:
            middle = len(features) // 2
            left, right = features[:middle], features[middle:]
            yield from self.evaluate_without_each(left, self.add_terms(scores, right))
            yield from self.evaluate_without_each(right, self.add_terms(scores, left))
