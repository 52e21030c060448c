"""Printing the predictions of `predict`, when it has no labels to check and no file to write."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypedDict

from BatchScoring import PredictionBatch, Recorder
from PredictionOutput import record_predictions
from run_NB import escape_control_characters, make_prediction_writer, print_json

type Labels = Sequence[int | None] | None  # None if the file has no label column
type Ids = Mapping[str, Sequence[str]]


class RowPrediction(TypedDict):
    ids: dict[str, str]
    predicted: str
    probabilities: dict[str, float]


def is_printing_predictions(args: argparse.Namespace, labels: Labels) -> bool:
    """Whether the predictions go to standard output, in place of a report."""
    if args.predictions or args.explain is not None:
        return False
    return all(label is None for label in labels or ())


def record_or_print_predictions(
    args: argparse.Namespace,
    classes: list[str],
    labels: Labels,
    ids: Ids,
    summary: Mapping[str, object] = frozendict(),
) -> AbstractContextManager[Recorder]:
    """A recorder for the file of --predictions or for standard output. JSON includes `summary`."""
    if not is_printing_predictions(args, labels):
        return record_predictions(args.predictions, classes, labels, ids)
    if args.json:
        return print_as_json(classes, ids, summary)
    return print_as_csv(classes, labels, ids)


@contextmanager
def print_as_csv(classes: list[str], labels: Labels, ids: Ids) -> Iterator[Recorder]:
    """The rows of a predictions file. Only a terminal gets its control characters escaped."""
    if sys.stdout.isatty():
        escape = escape_control_characters
        classes = list(map(escape, classes))
        ids = {escape(name): list(map(escape, cells)) for name, cells in ids.items()}
    write_rows = make_prediction_writer(sys.stdout, classes, labels, ids, lineterminator="\n")
    yield lambda batch: write_rows(batch.y_pred, batch.posterior_by_row)


@contextmanager
def print_as_json(
    classes: list[str], ids: Ids, summary: Mapping[str, object]
) -> Iterator[Recorder]:
    rows: list[RowPrediction] = []

    def record(batch: PredictionBatch) -> None:
        for k, posterior in zip(batch.y_pred, batch.posterior_by_row):
            row_ids = {name: cells[len(rows)] for name, cells in ids.items()}
            probabilities = dict(zip(classes, posterior))
            rows.append({"ids": row_ids, "predicted": classes[k], "probabilities": probabilities})

    yield record
    print_json({**summary, "predictions": rows})
