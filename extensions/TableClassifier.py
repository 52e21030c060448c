"""The base class of the models of tables, whose score is a prior plus one term for each feature."""

import math
from abc import abstractmethod
from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from typing import Any

from BatchClassifier import BatchClassifier, get_only_row
from BatchScoring import PredictionBatch, Scores, Terms, classify_scores, compute_scores
from CellValues import ParsedNumber, ValueIndex
from ColumnarPartition import get_table, make_examples
from Columns import Column, Table, make_constant_column
from DataFrames import Frame, is_frame
from NaiveBayes import check_same_classes, get_numeric_features
from Partition import (
    MAX_NUMBER,
    MISSING,
    DataError,
    FeatureDomains,
    FeatureValues,
    Partition,
    format_value,
    format_values,
    suggest_value,
)
from Roles import Feature, Schema, get_schema
from TableReader import apply_schema

MAX_RECODED_VALUES = 12  # A column with more values is not checked for recoding.

type Examples = Table | Partition | Frame | Iterable[FeatureValues]
type ParsedRow = dict[str, Any]  # each category as F spells it, and each number as a float


class TableClassifier(BatchClassifier[FeatureValues]):
    """A classifier of partitions, data frames and dictionaries.

    A subclass calls `describe_training_data`, writes `get_column_terms`, and sets:

    F[feature]     the feature's values in training
    log_class[k]   the score of class k before any feature is added
    unseen         "error" or "skip", as in NaiveBayes
    exact_strings  whether unseen="error" also refuses "?" and "4.0", as the assignment does
    ranges         `measure_ranges` of the training rows; empty where they are not known

    `refuses_recoding` is true where unseen="skip" is only a default, and not the user's choice.
    """

    F: FeatureDomains
    log_class: list[float]
    unseen: str
    exact_strings: bool
    ranges: Mapping[str, tuple[float, float]] = frozendict()
    refuses_recoding = False

    def describe_training_data(self, partition: Partition) -> None:
        """Store what is needed to read other rows as `partition` was read."""
        self.K = partition.K
        self.set_schema(get_schema(partition))

    def set_schema(self, schema: Schema) -> None:
        """Store `schema`, and those parts of it that the kit's readers need for `like=model`."""
        self.schema = schema
        self.classes, self.label, self.numeric = list(schema.classes), schema.label, schema.numeric
        self.na = None if schema.na is None else list(schema.na)

    @abstractmethod
    def get_column_terms(self, table: Table) -> dict[str, Terms]:
        """Each feature's contribution to the scores of the rows of `table`."""

    @property
    def has_independent_terms(self) -> bool:
        """Whether omitting a feature's terms gives the model of the other features."""
        return False

    def make_table(self, examples: Examples) -> Table:
        """The `examples` as columns. A partition must number its classes as the model does."""
        if isinstance(examples, Table):
            return examples
        if isinstance(examples, Partition):
            check_same_classes(self.classes, examples.classes)
            return get_table(examples, self.F)
        if isinstance(examples, list) and any(map(is_frame, examples[:1])):
            raise DataError(
                "expected one row as a dictionary, not a data frame. For a frame, call predict, "
                "or for probabilities predict_batches or Estimator.BayesClassifier"
            )
        return apply_schema(self.schema, examples)

    def score_batch(self, examples: Examples) -> Iterator[Scores]:
        table = self.make_table(examples)
        if table.n > 0:
            features = list(self.get_column_terms(table).values())
            yield from compute_scores(self.log_class, features, table.n)

    def classify_batch(self, examples: Examples) -> Iterator[PredictionBatch]:
        table = self.make_table(examples)
        if self.refuses_recoding and table is not examples:  # Folds and the commands pass tables.
            check_not_recoded(self, table)
        return classify_scores(self.score_batch(table), table.locate_row)

    def get_row_count(self, examples: Examples) -> int:
        if isinstance(examples, Table | Partition):
            return examples.n
        return super().get_row_count(examples)

    def iterate_examples(self, examples: Examples) -> Iterable[FeatureValues]:
        if isinstance(examples, Table | Partition) or is_frame(examples):
            return [example.features for example in make_examples(self.make_table(examples))]
        return examples

    def score_row(self, x_test: FeatureValues) -> list[float]:
        row = self.parse_plain_row(x_test)
        return super().score_row(x_test) if row is None else self.score_parsed_row(row)

    def parse_plain_row(self, x_test: FeatureValues) -> ParsedRow | None:
        """The row without the reader's overhead, or None if any value needs the reader."""
        if type(x_test) is not dict or self.na:
            return None
        row: ParsedRow = {}
        for j, feature in self.schema.features.items():
            value = x_test.get(j)
            if feature.type == "number":
                row[j] = parse_plain_number(value, feature)
            else:
                row[j] = self.domain_indexes[j].values.get(value) if type(value) is str else None
        return None if None in row.values() else row

    def score_parsed_row(self, row: ParsedRow) -> list[float]:
        """The scores of one row. A subclass may compute them without a table."""
        columns = {
            j: array("d", [value]) if j in self.numeric else make_constant_column(value, 1)
            for j, value in row.items()
        }
        table = Table(columns, make_constant_column(None, 1), [0], "the records", {})
        return get_only_row(self.score_batch(table))

    def explain(self, x_test: FeatureValues) -> dict[str, list[float]]:
        """Each feature's term by class. Added to `log_class`, they make the scores."""
        features = self.get_column_terms(self.make_table([x_test]))
        return {j: [term for [term] in terms(slice(0, 1))] for j, terms in features.items()}

    def match_categories(self, table: Table, feature: str) -> Column:
        """The column of `feature`, with `find_value` applied to each value."""
        return table.get_categories(feature).map_values(partial(self.find_value, feature))

    def find_value(self, feature: str, val: object) -> str | None:
        """The spelling that F has for `val`, or None if the value is left out."""
        domain = self.domain_indexes[feature]
        if val in domain.values:
            return domain.values[val]
        known = None
        if not (isinstance(val, str) and self.exact_strings and self.unseen == "error"):
            known = domain.spellings.find(val, any_case=self.unseen == "skip")
        if known is None and self.unseen == "error":
            raise UnseenValueError(feature, val, self.F[feature])
        return domain.values.get(known)

    @cached_property
    def domain_indexes(self) -> dict[str, DomainIndex]:
        """A cache with each nominal feature's values."""
        return {j: DomainIndex(values) for j, values in self.F.items() if j not in self.numeric}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "domain_indexes"}

    def count_unseen_cells(self, table: Table) -> int:
        """How many cells of `table` hold a category outside the training domain."""
        total = 0
        for j, domain in self.F.items():
            if j not in self.numeric:
                column = table.get_categories(j)
                if unseen := find_unseen_categories(column, domain):
                    counts = column.count_values()
                    total += sum(counts[value] for value in unseen)
        return total

    def __repr__(self) -> str:
        n, features = sum(self.class_counts), format_values(self.F, 8)
        return f"<{type(self).__name__}: K={self.K}, trained on n={n}, features {features}>"


class DomainIndex:
    """One feature's values, indexed by their own spelling and, on demand, by any other."""

    def __init__(self, domain: list[str]) -> None:
        self.values: dict[object, str] = {value: value for value in domain}

    @cached_property
    def spellings(self) -> ValueIndex:
        return ValueIndex(self.values)


def parse_plain_number(value: Any, feature: Feature) -> float | None:
    """The `value` if it is a number in Python's notation that no style could change, else None."""
    style = feature.style
    if type(value) not in (str, ParsedNumber, int, float):
        return None
    if style and (style.time or style.point != "."):
        return None
    try:
        number = float(value)
    except ValueError, OverflowError:
        return None
    return number if abs(number) <= MAX_NUMBER and "_" not in str(value) else None


def measure_ranges(partition: Partition) -> dict[str, tuple[float, float]]:
    """The minimum and maximum of each numeric feature that has any number."""
    table, ranges = get_table(partition, get_numeric_features(partition)), {}
    for j in table.columns:
        xs = table.get_numbers(j)
        # Every comparison with NaN is false, so min and max skip it unless it comes first.
        low, high = min(chain([math.inf], xs)), max(chain([-math.inf], xs))
        if low <= high:
            ranges[j] = low, high
    return ranges


def find_unseen_categories(column: Column, domain: Iterable[str]) -> list[str]:
    """The values of `column` that are neither missing nor, in any spelling, in `domain`."""
    known = set(domain)
    unlisted = [value for value in column.values if value not in known and value != MISSING]
    if not unlisted:
        return []
    index = ValueIndex(known)
    return [value for value in unlisted if index.find(value, any_case=True) is None]


def check_not_recoded(training: Partition | TableClassifier, table: Table) -> None:
    """Refuse a column of `table` whose values are all new, such as Y/N in place of yes/no."""
    for name in [j for j in training.F if j not in training.numeric]:
        column = table.get_categories(name)
        old = [value for value in training.F[name] if value != MISSING]
        new = [value for value in column.values if value != MISSING]
        has_similar_size = max(2, len(old) / 2) <= len(new) <= len(old) <= MAX_RECODED_VALUES
        if has_similar_size and find_unseen_categories(column, old) == new:
            raise DataError(
                f"{locate_value(table, name, new[0])}: column {format_value(name)} seems to be "
                f"recoded, as it holds {format_values(new, 5)} where the training data has "
                f'{format_values(old, 5)}. Spell them alike, or use `unseen="skip"`'
            )


def locate_value(table: Table, feature: str, value: object) -> str:
    """The location of the first row of `table` in which `feature` has this value."""
    return table.locate_row(table.get_categories(feature).get_cells().index(value))


class UnseenValueError(KeyError):
    """A value outside the training domain."""

    def __init__(self, feature: str, value: object, domain: list[str]) -> None:
        super().__init__(feature, value, domain)
        self.feature, self.value, self.domain = feature, value, domain

    def __str__(self) -> str:
        value = format_value(self.value) + suggest_value(self.value, self.domain)
        return f"column {format_value(self.feature)}: {value} does not occur in the training data"
