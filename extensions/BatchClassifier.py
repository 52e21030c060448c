"""The base class of the table and text models."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import batched
from operator import length_hint
from typing import Any

from BatchScoring import MIN_BATCH_ROWS, PredictionBatch, Scores, classify_scores
from NaiveBayes import choose_class, compute_posterior
from ProgressReporting import Progress


class BatchClassifier[Row](ABC):
    """A trained classifier. A subclass writes `score_batch`, from which every prediction derives.

    K                the number of classes
    classes[k]       the name of class k
    class_counts[k]  its number of training examples
    """

    K: int
    classes: list[str]
    class_counts: list[int]

    @abstractmethod
    def score_batch(self, examples: Any) -> Iterator[Scores]:
        """The log scores of `examples` in order, some rows at a time, indexed [class][row]."""

    def predict_log_scores(self, x_test: Row) -> list[float]:
        """score(k) of one example, for every class k."""
        return self.score_row(x_test)

    def predict_proba(self, x_test: Row) -> list[float]:
        """P(y = k | x) for every class k."""
        return compute_posterior(self.predict_log_scores(x_test))

    def classify(self, x_test: Row) -> int:
        """The class with the highest score, and the smallest label in a tie."""
        return choose_class(self.predict_log_scores(x_test))

    def predict(self, examples: Any, progress: Progress = None) -> list[int]:
        """The class of each example, in order."""
        y_pred: list[int] = []
        row_count = self.get_row_count(examples)
        for batch in self.predict_batches(examples):
            y_pred += batch.y_pred
            if progress and row_count:
                progress("classifying", len(y_pred) / row_count)
        return y_pred

    def predict_batches(self, examples: Any) -> Iterator[PredictionBatch]:
        """The scores and classes of `examples` in order, some rows at a time."""
        if not self.has_row_override():
            yield from self.classify_batch(examples)
            return
        for rows in batched(self.iterate_examples(examples), MIN_BATCH_ROWS):
            scores = list(zip(*map(self.predict_log_scores, rows)))
            yield PredictionBatch(scores, list(map(self.classify, rows)))

    def score_row(self, x_test: Row) -> list[float]:
        """`score_batch` for one example. A subclass may compute the same with less overhead."""
        return get_only_row(self.score_batch([x_test]))

    def has_row_override(self) -> bool:
        """Whether a subclass changes how one example is classified, which a batch would bypass."""
        return (
            type(self).classify is not BatchClassifier.classify
            or type(self).predict_log_scores is not BatchClassifier.predict_log_scores
        )

    def classify_batch(self, examples: Any) -> Iterator[PredictionBatch]:
        """`predict_batches` by `score_batch` alone."""
        return classify_scores(self.score_batch(examples))

    def get_row_count(self, examples: Any) -> int:
        """The number of `examples`, or 0 if it is not known in advance."""
        return length_hint(examples)

    def iterate_examples(self, examples: Any) -> Iterable[Row]:
        """Each of the `examples` in the form that `classify` takes."""
        rows: Iterable[Row] = examples
        return rows


def get_only_row(batches: Iterable[Scores]) -> list[float]:
    """The K scores in `batches`, which hold one row."""
    [scores] = batches
    return [score for [score] in scores]
