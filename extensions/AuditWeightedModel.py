"""The weighted model as a candidate of the proxy audit.

It reads numbers unbinned, and so finds what bins lose, such as a small difference between two
large numbers. It is the slowest candidate, so one model of all the groups serves each of them.
"""

from bisect import bisect_left
from functools import cached_property

from ColumnarPartition import ColumnarPartition
from FeatureImportance import compute_importance
from OneVsRest import ModelResult, TestSet
from ProgressReporting import Progress
from WeightedBayes import WeightedBayes

type Results = dict[int, ModelResult]  # by the label of the group


class WeightedCandidate:
    """Weighted models of subsets of the features, tested on each label's set in `test_sets`."""

    def __init__(
        self,
        training: ColumnarPartition,
        test: ColumnarPartition,
        test_sets: dict[int, TestSet],
        progress: Progress,
    ) -> None:
        self.training, self.test, self.test_sets = training, test, test_sets
        self.progress = progress

    @cached_property
    def full_model(self) -> WeightedBayes:
        return WeightedBayes(self.training, progress=self.progress)

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each feature's importance to the full model in the training rows, the highest first."""
        return compute_importance(self.full_model, self.training)

    def train_model(self, features: list[str], tree: bool = True) -> WeightedBayes:
        subset = self.training.drop_features(self.training.F.keys() - features)
        return WeightedBayes(subset, tree=tree, progress=self.progress)

    def evaluate_features(self, features: list[str]) -> Results:
        """The results of a model of only these features."""
        is_full = len(features) == len(self.training.F)
        return self.evaluate_model(self.full_model if is_full else self.train_model(features))

    def evaluate_model(self, model: WeightedBayes) -> Results:
        """The result for each label k, with P(y = k | x) as the score."""
        scores: dict[int, list[float]] = {k: [] for k in self.test_sets}
        start = 0
        for batch in model.predict_batches(self.test.table):
            stop = start + len(batch.y_pred)
            for k, (rows, _, _) in self.test_sets.items():
                rows_in_batch = rows[len(scores[k]) : bisect_left(rows, stop)]
                probabilities = batch.posterior[k]
                scores[k] += [probabilities[row - start] for row in rows_in_batch]
            start = stop
        return {k: self.test_sets[k].evaluate_scores("weighted", scores[k]) for k in scores}
