"""A command's input tables: read them as the options ask, and locate errors in them."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from ColumnarPartition import ColumnarPartition, get_labels, get_table
from Partition import DataError, Partition
from run_NB import (
    READER_KEYWORDS,
    describe_unseen_value,
    get_given_options,
    make_no_labels_error,
    offer_label_option,
    print_reader_notes,
)
from TableClassifier import UnseenValueError, locate_value
from TableReader import Options, read_table
from TerminalOutput import show_progress


def load_table(
    filename: str,
    args: argparse.Namespace,
    protected: bool = False,
    like: ColumnarPartition | None = None,
) -> ColumnarPartition:
    """Read a file as the data options ask, and print the reader's notes."""
    options = cast(Options, get_given_options(args, [*READER_KEYWORDS, "group"]))
    options |= Options(like=like, protected=protected)
    offer_label = offer_label_option(like if like and like.label_by_rule else None, args)
    with show_progress() as options["progress"], offer_label:
        partition = read_table(filename, **options)
        has_labels = any(label is not None for label in get_labels(partition).values)
        needs_labels = like is None or (not args.predictions and args.explain is None)
        if needs_labels and not has_labels:
            raise make_no_labels_error(filename, partition, like)
    print_reader_notes(filename, partition)
    return partition


@contextmanager
def locate_errors(test: Partition) -> Iterator[None]:
    """Give the error for an unseen value the line of its first occurrence in the test rows."""
    try:
        yield
    except UnseenValueError as error:
        cause = describe_unseen_value(error.feature, error.value, error.domain)
        location = locate_value(get_table(test), error.feature, error.value)
        raise DataError(f"{location}: {cause}") from None
