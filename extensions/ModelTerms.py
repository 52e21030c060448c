"""The interface of the weighted model's terms, and the inputs that they read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from BatchScoring import Scores, Terms
from Columns import Column

# classes[0][i] is row i's own class, and each further sequence has one of its negative classes.
type CandidateClasses = Sequence[Sequence[int]]


class TermInputs(NamedTuple):
    """Some rows, as functions from a feature to its column in each form that a term may read."""

    get_categories: Callable[[str], Column]  # for a numeric feature, the bin's index or MISSING
    get_numbers: Callable[[str], Sequence[float]]  # NaN stands for missing
    get_scaled: Callable[[str], Sequence[float]]  # the same, after `scale_numbers`


class RowInputs(NamedTuple):
    """One row's values in the same three forms. No number is missing."""

    categories: Mapping[str, object]
    numbers: Mapping[str, object]
    scaled: Mapping[str, float]


type RowScorer = Callable[[RowInputs], Sequence[float]]
type RowExplainer = Callable[[RowInputs], Mapping[str, Sequence[float]]]  # indexed [feature][k]


class Term(Protocol):
    """One summand of score(k). A term holds plain data, and does not change once it is built."""

    def make_scorer(self, inputs: TermInputs, weight: float) -> Terms:
        """The function from a slice of rows to `weight` times the term, indexed [k][row]."""

    def make_feature_scorers(self, inputs: TermInputs, weight: float) -> dict[str, Terms]:
        """The same scores, divided among the features that the term reads."""

    def make_row_scorer(self, weight: float) -> RowScorer:
        """The function from one row to the same K scores, without the overhead of columns."""

    def make_row_explainer(self, weight: float) -> RowExplainer:
        """The function from one row to those scores, divided among the features."""

    def score_left_out(self, inputs: TermInputs, classes: CandidateClasses) -> Scores:
        """For training rows: the term of each of `classes`, estimated without the row itself.

        The result is indexed as `classes` is. It may omit a summand that a row's classes share.
        """


class WeightedTerm(NamedTuple):
    term: Term
    weight: float


def scale_numbers(numbers: Iterable[float], low: float, high: float) -> list[float]:
    """The numbers clipped to low..high and mapped to 0..1, where no square overflows.

    >>> scale_numbers([1, 3, 9, float("nan")], 2, 6)
    [0.0, 0.25, 1.0, nan]
    """
    width = high - low
    return [0.0 if x < low else 1.0 if x > high else (x - low) / width for x in numbers]
