"""The proxy audit's discretizations of each feature, and the columns that it cannot examine."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from AuditSampling import AuditSplit
from AuditStatistics import compute_chi_square_score
from CellValues import (
    convert_to_cell,
    convert_to_number,
    format_number,
    is_numeric_value,
    remove_missing,
)
from Columns import Column, Table, encode_column
from Discretization import bin_numbers, compute_bin_edges
from Partition import MISSING
from Roles import Reason

BIN_COUNTS = (4, 10, 100)  # Few bins suit a small group, and many can isolate a narrow range.
MAX_WORD_FRACTION = 0.1  # Categories are binned too, unless more of them than this are not numbers.
MAX_CODE_UNIQUENESS = 0.8  # distinct values per row, from which non-integers are measurements


class Discretizations(NamedTuple):
    """One feature as categories, in several ways. The training rows precede the test rows."""

    binned: list[Column]  # in order of their bin counts
    unbinned: Column | None  # each value as a category of its own, as a postcode needs

    def list_coarsest_first(self) -> list[Column]:
        return self.binned if self.unbinned is None else [*self.binned, self.unbinned]

    def take(self, rows: Sequence[int]) -> Discretizations:
        unbinned = None if self.unbinned is None else self.unbinned.take(rows)
        return Discretizations([column.take(rows) for column in self.binned], unbinned)


def discretize_nominal(training: Table, test: Table, feature: str) -> Discretizations:
    """The categories unchanged, and also binned if nearly all of them are numbers."""
    cells = training.get_categories(feature).get_cells() + test.get_categories(feature).get_cells()
    unbinned = encode_column(cells, convert_to_cell)
    parsed = [convert_to_number(v) if is_numeric_value(v) else math.nan for v in unbinned.values]
    word_count = sum(math.isnan(x) for x in parsed)
    if word_count > 1 + MAX_WORD_FRACTION * len(parsed):  # The 1 allows for MISSING.
        return Discretizations([], unbinned)
    return add_bins(unbinned, unbinned.map_to_numbers(parsed), training.n)


def discretize_numeric(training: Table, test: Table, feature: str) -> Discretizations:
    """The numbers binned, and also unchanged if they could be codes."""
    numbers = training.get_numbers(feature) + test.get_numbers(feature)
    known = remove_missing(numbers)
    unbinned = None
    if len(set(known)) < MAX_CODE_UNIQUENESS * len(known) or all(x.is_integer() for x in known):
        # No NaN equals another, so the missing values share a code only if they are one object.
        cells = [math.nan if math.isnan(x) else x for x in numbers]
        unbinned = encode_column(cells, format_number)
    return add_bins(unbinned, numbers, training.n)


def add_bins(unbinned: Column | None, numbers: Sequence[float], n_train: int) -> Discretizations:
    """`unbinned` and each coarser binning. The edges come from the first `n_train` numbers."""
    binned = []
    for bin_count in BIN_COUNTS:
        if unbinned is None or bin_count < len(unbinned.values):
            edges = compute_bin_edges(numbers[:n_train], bin_count)
            binned.append(bin_numbers(numbers, edges))
    return Discretizations(binned, unbinned)


# Columns that could hold an undetected proxy

SEGMENT_COUNT = 10  # The class frequencies are compared among this many parts of the file.
MIN_DRIFT_SCORE = 0.001  # In a large file a smaller drift is significant, but identifies nobody.
MAX_UNSEEN_FRACTION = 0.25  # of the test rows. With more unseen values, a feature is untested.
MIN_CODE_LENGTH = 5  # digits. Years and prices often all have four.


def find_unexamined_columns(features: dict[str, Discretizations], split: AuditSplit) -> list[str]:
    """The columns that the reader left out, and the features whose test values training lacks."""
    training, test = split.training.partition, split.test.partition
    # A column that only follows the order of the rows matters if the label follows that too.
    has_drift = cache(lambda: has_label_drift(split.file_labels))
    columns = [
        name
        for name, reason in training.left_out.items()
        if reason != Reason.COUNTS_ROWS or has_drift()
    ]
    for j, feature in features.items():
        is_extrapolated = j in training.numeric and exceeds_range(training.table, test.table, j)
        if has_many_unseen_values(feature, training.n) or (is_extrapolated and has_drift()):
            columns.append(j)
    return columns


def exceeds_range(training: Table, test: Table, feature: str) -> bool:
    """Whether over MAX_UNSEEN_FRACTION of the test rows are outside the training range."""
    known = remove_missing(training.get_numbers(feature))
    low, high = min(known, default=0), max(known, default=0)
    outside_count = sum(x < low or x > high for x in test.get_numbers(feature))
    return outside_count > MAX_UNSEEN_FRACTION * test.n


def has_label_drift(labels: Column) -> bool:
    """Whether a class's frequency varies along the file, so that the row index predicts it."""
    n = len(labels.codes)
    by_class = [
        Counter(row * SEGMENT_COUNT // n for row in rows) for rows in labels.group_rows().values()
    ]
    totals = sum(by_class, Counter[int]())
    scores = (compute_chi_square_score(counts, totals - counts) for counts in by_class)
    return any(score > MIN_DRIFT_SCORE for score in scores)


def has_many_unseen_values(feature: Discretizations, n_train: int) -> bool:
    """Whether over MAX_UNSEEN_FRACTION of the test rows have a value that training lacks."""
    if feature.unbinned is None:
        return False
    if feature.binned and not are_identifiers(feature.unbinned.values):
        return False  # An unseen quantity still falls into a known bin.
    seen, test_codes = set(feature.unbinned.codes[:n_train]), feature.unbinned.codes[n_train:]
    return sum(code not in seen for code in test_codes) > MAX_UNSEEN_FRACTION * len(test_codes)


def are_identifiers(values: list[str]) -> bool:
    """Whether the values are long digit strings of one length, as account numbers are."""
    known = [v for v in values if v != MISSING]
    lengths = {len(v) for v in known}
    return len(lengths) == 1 and len(known[0]) >= MIN_CODE_LENGTH and known[0].isdigit()
