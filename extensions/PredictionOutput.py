"""The file of --predictions, written a batch of rows at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

from BatchScoring import Recorder, discard_batch
from ColumnarPartition import get_table
from Partition import Partition
from run_NB import open_predictions


@contextmanager
def record_predictions(
    filename: str | None,
    classes: list[str],
    labels: Iterable[int | None] | None,
    ids: Mapping[str, Iterable[str]],
) -> Iterator[Recorder]:
    """A recorder that writes each batch to the file, or discards it if `filename` is None."""
    if not filename:
        yield discard_batch
        return
    with open_predictions(filename, classes, labels, ids) as write_rows:
        yield lambda batch: write_rows(batch.y_pred, batch.posterior_by_row)


def record_table_predictions(
    filename: str | None, test: Partition
) -> AbstractContextManager[Recorder]:
    """`record_predictions` with the labels and IDs of a partition."""
    if not filename:
        return nullcontext(discard_batch)
    table = get_table(test, [])
    labels = table.labels.get_cells() if test.label else None
    return record_predictions(filename, test.classes, labels, table.ids)
