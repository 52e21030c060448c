"""Predictions kept in memory, to be replayed in another order."""

from array import array
from collections.abc import Iterator, Sequence

from BatchScoring import MIN_BATCH_ROWS, PredictionBatch, Scores
from Columns import CHUNK_SIZE, iterate_chunks, make_item_getter


def append_rows(target: list[array[float]], scores: Scores) -> None:
    """Extend `target` by the rows of `scores`. Both are indexed [class][row]."""
    for stored, of_class in zip(target, scores):
        stored.extend(of_class)


class BatchStore:
    """The scores and predictions of every batch that is passed to `record`."""

    def __init__(self, K: int) -> None:
        self.scores = [array("d") for _ in range(K)]  # indexed [class][row]
        self.y_pred: list[int] = []

    def record(self, batch: PredictionBatch) -> None:
        append_rows(self.scores, batch.scores)
        self.y_pred += batch.y_pred

    def iterate_sorted(self, row_indexes: Sequence[int]) -> Iterator[PredictionBatch]:
        """The rows in ascending order of `row_indexes`, which has one index for each."""
        order = sorted(range(len(row_indexes)), key=row_indexes.__getitem__)
        batch_size = max(MIN_BATCH_ROWS, CHUNK_SIZE // len(self.scores))
        for chunk in iterate_chunks(len(order), batch_size):
            get_rows = make_item_getter(order[chunk])
            yield PredictionBatch(list(map(get_rows, self.scores)), list(get_rows(self.y_pred)))
