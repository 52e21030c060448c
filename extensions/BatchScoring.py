"""The scores of many rows at a time, and the classes that they lead to.

Scores are indexed [class][row], so that the interpreter's C code runs the loops over the rows.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import repeat

from Columns import CHUNK_SIZE, Column, iterate_chunks, make_item_getter
from IntegerPacking import FixedPointPacker
from NaiveBayes import ZeroProbabilityError, choose_class, compute_posterior

MIN_BATCH_ROWS = 64  # rows scored at a time, however many classes and features there are
MIN_PACKED_ROWS = 1000  # Fewer rows do not repay packing each value's terms into one number.
CLEAR_MARGIN = 1e-9  # relative to a score's magnitude; far above the tolerance of a tie

type Scores = Sequence[Sequence[float]]  # indexed [class][row]
type Terms = Callable[[slice], Scores]  # one feature's contribution to the scores of some rows


# From terms to scores


class CategoryTerms:
    """The Terms of a column of categories, given the K terms of each of its values."""

    def __init__(self, column: Column, terms_of_value: Iterable[Sequence[float]]) -> None:
        self.codes = column.codes
        self.by_class = list(zip(*terms_of_value))  # indexed [class][code]

    def __call__(self, rows: slice) -> Scores:
        get_terms = make_item_getter(self.codes[rows])
        return [get_terms(of_code) for of_code in self.by_class]


def sum_terms(parts: Iterable[Iterable[Iterable[float]]]) -> Scores:
    """The elementwise sum of `parts`, each of which is indexed [class][row]."""
    scores = []
    for parts_of_class in zip(*parts):
        terms_by_row = zip(*parts_of_class)
        scores.append(list(map(sum, terms_by_row)))
    return scores


def compute_scores(log_class: list[float], features: list[Terms], n: int) -> Iterator[Scores]:
    """`log_class` plus the terms of all `features`, for n rows, a batch at a time."""
    K = len(log_class)
    if K > 1 and n >= MIN_PACKED_ROWS:
        parts = pack_categories(log_class, features)
    else:
        parts = [partial(repeat_priors, log_class), *features]
    for rows in iterate_chunks(n, max(MIN_BATCH_ROWS, CHUNK_SIZE // (K + len(features)))):
        yield parts[0](rows) if len(parts) == 1 else sum_terms([terms(rows) for terms in parts])


def repeat_priors(log_class: list[float], rows: slice) -> Scores:
    return [[prior] * (rows.stop - rows.start) for prior in log_class]


def pack_categories(log_class: list[float], features: list[Terms]) -> list[Terms]:
    """Terms with the same sum, in which one part holds the priors and the finite CategoryTerms."""
    categories, others = [], []
    for terms in features:
        if isinstance(terms, CategoryTerms) and min(map(min, terms.by_class)) > -math.inf:
            categories.append(terms)
        else:
            others.append(terms)
    if not categories:
        return [partial(repeat_priors, log_class), *others]
    pack_terms = ComplexTerms if len(log_class) == 2 else PackedTerms
    return [pack_terms(log_class, categories), *others]


class ComplexTerms:
    """The priors plus several CategoryTerms, with two classes as the parts of a complex number."""

    def __init__(self, log_class: list[float], categories: list[CategoryTerms]) -> None:
        self.prior = complex(*log_class)
        self.columns = [(terms.codes, list(map(complex, *terms.by_class))) for terms in categories]

    def __call__(self, rows: slice) -> Scores:
        by_column = [make_item_getter(codes[rows])(of_code) for codes, of_code in self.columns]
        totals = list(map(sum, zip(*by_column), repeat(self.prior)))
        return [[total.real for total in totals], [total.imag for total in totals]]


class PackedTerms:
    """The priors plus several CategoryTerms, with one integer addition for all K classes.

    What is packed is each term's distance below the maximum of its column, which is never negative.
    """

    def __init__(self, log_class: list[float], categories: list[CategoryTerms]) -> None:
        maxima = [max(map(max, terms.by_class)) for terms in categories]
        minima = [min(map(min, terms.by_class)) for terms in categories]
        self.packer = FixedPointPacker(len(log_class), sum(maxima) - sum(minima))
        self.max_scores = [prior + sum(maxima) for prior in log_class]
        self.codes = [terms.codes for terms in categories]
        self.packed = [  # indexed [column][code]
            [self.packer.pack([maximum - t for t in of_code]) for of_code in zip(*terms.by_class)]
            for terms, maximum in zip(categories, maxima)
        ]

    def __call__(self, rows: slice) -> Scores:
        by_column = [
            make_item_getter(codes[rows])(packed) for codes, packed in zip(self.codes, self.packed)
        ]
        distances = self.packer.unpack(map(sum, zip(*by_column)))
        K, unit = self.packer.K, self.packer.unit
        return [
            [max_score - unit * distance for distance in distances[k::K]]
            for k, max_score in enumerate(self.max_scores)
        ]


# From scores to classes


class PredictionBatch:
    """The scores of some consecutive rows, and their predicted classes."""

    def __init__(self, scores: Scores, y_pred: list[int]) -> None:
        self.scores, self.y_pred = scores, y_pred

    @cached_property
    def posterior_by_row(self) -> list[list[float]]:
        """P(y = k | x), indexed [row][class]."""
        return list(map(compute_posterior, zip(*self.scores)))

    @cached_property
    def posterior(self) -> Scores:
        """The same, indexed [class][row]."""
        return list(zip(*self.posterior_by_row))


type Recorder = Callable[[PredictionBatch], None]  # receives the predictions as they are made


def discard_batch(batch: PredictionBatch) -> None:
    """The Recorder that keeps nothing."""


def choose_classes(scores: Scores) -> list[int]:
    """`choose_class` for every row. Only a margin small enough for a tie needs the call."""
    if len(scores) == 2:
        return [
            0 if a > b else 1 if b - a > CLEAR_MARGIN * (1 + abs(b)) else choose_class((a, b))
            for a, b in zip(*scores)
        ]
    y_pred = []
    for row in zip(*scores):
        best = max(row)
        k = row.index(best)
        margin = best - max(row[:k] or [-math.inf])  # Only a smaller label can win a tie.
        y_pred.append(k if margin > CLEAR_MARGIN * (1 + abs(best)) else choose_class(row))
    return y_pred


def locate_example(row: int) -> str:
    return f"example {row + 1}"


def classify_scores(
    batches: Iterable[Scores], locate_row: Callable[[int], str] = locate_example
) -> Iterator[PredictionBatch]:
    """Classify consecutive `batches`. An error names its row by `locate_row` of the row's index."""
    start = 0
    for scores in batches:
        try:
            y_pred = choose_classes(scores)
        except ZeroProbabilityError:
            row = [max(of_row) for of_row in zip(*scores)].index(-math.inf)
            raise ZeroProbabilityError(locate_row(start + row)) from None
        start += len(y_pred)
        yield PredictionBatch(scores, y_pred)
