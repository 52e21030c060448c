"""The part of a report that only the weighted model has: its weights and feature importance."""

from collections.abc import Sequence
from typing import TypedDict, TypeIs

from ColumnarPartition import get_table
from FeatureImportance import TermSample, compute_importance, sample_test_rows
from Partition import Partition
from TableClassifier import TableClassifier
lazy from WeightedBayes import WeightedBayes


class WeightedDetails(TypedDict, total=False):
    """Each is indexed by feature. For any other model, this is empty."""

    importance: dict[str, float]
    weights: dict[str, float]
    number_weights: dict[str, float]


def is_weighted(model: TableClassifier) -> TypeIs[WeightedBayes]:
    return hasattr(model, "term_sum")  # isinstance would import the weighted model's modules.


def make_weighted_details(model: TableClassifier, test: Partition) -> WeightedDetails:
    if not is_weighted(model):
        return {}
    return {
        "importance": compute_importance(model, test),
        "weights": model.weights,
        "number_weights": model.number_weights,
    }


class FoldDetails:
    """Collects WeightedDetails from the models of all folds."""

    def __init__(self, data: Partition) -> None:
        self.sampled_rows = set(sample_test_rows(data.n, len(data.F), data.K))
        self.terms = TermSample(data.K)
        self.weights: list[dict[str, float]] = []
        self.number_weights: list[dict[str, float]] = []

    def add_fold(self, model: TableClassifier, fold: Partition, rows: Sequence[int]) -> None:
        """`rows` are the indexes in the whole data of the rows of `fold`."""
        if is_weighted(model):
            sampled = [i for i, row in enumerate(rows) if row in self.sampled_rows]
            self.terms.add_rows(model, get_table(fold).take(sampled))
            self.weights.append(model.weights)
            self.number_weights.append(model.number_weights)

    def summarize(self) -> WeightedDetails:
        if not self.weights:
            return {}
        return {
            "importance": self.terms.compute_importance(),
            "weights": average_by_feature(self.weights),
            "number_weights": average_by_feature(self.number_weights),
        }


def average_by_feature(folds: list[dict[str, float]]) -> dict[str, float]:
    """Each feature's mean over the folds. It counts as 0 in a fold that lacks it."""
    features = dict.fromkeys([*fold for fold in folds])
    return {j: sum(fold.get(j, 0) for fold in folds) / len(folds) for j in features}
