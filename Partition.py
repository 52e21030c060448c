"""Examples, partitions, and the ARFF and CSV readers that build them (Part 1 of the assignment).

The assignment's part comes first, and ends at the heading "Beyond the assignment". It needs none of
the readers' keywords, which `ReadOptions` explains.
"""

import csv
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import islice, pairwise
from typing import IO, NamedTuple, Protocol, Self
lazy import gzip
lazy import zlib
lazy from difflib import get_close_matches
lazy from unicodedata import normalize

FeatureValues = dict[str, str]  # one example's value of each feature
FeatureDomains = dict[str, list[str]]  # each feature's possible values
ConfusionMatrix = list[list[int]]  # counts, indexed [actual][predicted]

SEXES = ["Male", "Female"]  # the census's classes, in label order


class Example:
    """One row: its feature values, and its label in 0..K-1 (None if it has none)."""

    def __init__(self, features: FeatureValues, label: int | None, line: int = 0) -> None:
        self.features = features
        self.label = label

        # The assignment needs neither of these.
        self.line = line  # its line number in the file, for messages
        self.id = ""  # its cell in the ID column, if there is one

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Example):
            return NotImplemented
        return self.features == other.features and self.label == other.label

    def __repr__(self) -> str:
        return f"Example({self.features!r}, {self.label!r})"


class Partition:
    """A list of `n` examples (`data`), each feature's possible values (`F`), and `K` classes."""

    def __init__(
        self,
        data: list[Example],
        F: FeatureDomains,
        K: int,
        *,
        classes: Sequence[str] | None = None,
        numeric: Iterable[str] = (),
    ) -> None:
        self.data = data
        self.n = len(data)
        self.F = F
        self.K = K

        # The assignment needs none of these. A reader fills them in.
        self.classes = [str(k) for k in range(K)] if classes is None else list(classes)
        self.numeric = set(numeric)  # the features that are numbers; F lists no values for them
        self.collected: set[str] = set()  # the features whose F was collected from the rows
        self.filename = "the data"
        self.label = "class"  # the name of the label column
        self.id_column: str | None = None
        self.na: list[str] | None = None  # the reader's `na` keyword
        self.left_out: dict[str, str] = {}  # the columns that are no features, with the reasons
        self.unlabelled = 0  # how many training rows were left out because they have no label
        self.notes: list[str] = []

    def take(self, rows: Sequence[int]) -> Self:
        """A new partition of the examples at these indexes. Collected domains shrink to fit."""
        check_row_indexes(rows)
        subset = copy(self)
        subset.data = [copy_example(self.data[row]) for row in rows]
        subset.n = len(subset.data)
        subset.classes, subset.numeric = list(self.classes), set(self.numeric)
        subset.F = {feature: list(values) for feature, values in self.F.items()}
        for feature in self.collected.intersection(self.F):
            subset.F[feature] = collect_values(subset.data, feature)
        return subset

    def __repr__(self) -> str:
        features, classes = format_values(self.F, 8), format_values(self.classes, 8)
        return f"<Partition: n={self.n}, K={self.K}, features {features}; classes {classes}>"


def read_arff(
    filename: Filename,
    *,
    label: Name | None = None,
    numeric: Names = None,
    categorical: Names = None,
    drop: Names = None,
    id: Name | None = None,
    na: Names = None,
    classes: Iterable[object] | None = None,
    like: TrainingData | None = None,
    encoding: str | None = None,
) -> Partition:
    """Read an ARFF file. The last attribute is the label.

    The declarations give F and the K classes, in their order, whether or not a row has each one.
    """
    header = Header(os.fspath(filename), is_arff=True)
    data = []
    in_data_section = False
    with open_text(filename, encoding) as file:
        for line, text in enumerate(read_lines(filename, file), start=1):
            tokens = split_arff_line(text)
            if not tokens:  # a blank line or a comment
                continue
            if in_data_section:
                data.append(make_example(header, line, parse_arff_row(header, line, tokens)))
                continue
            keyword = parse_arff_keyword(header, line, tokens)
            if keyword == "@attribute":
                declare_attribute(header, line, tokens)
            elif keyword == "@data":
                in_data_section = True
    if not in_data_section:
        raise DataError(f"{filename} has no @data line")

    options = ReadOptions(label, numeric, categorical, drop, id, na, classes, like)
    return make_partition(header, data, options)


def read_csv(
    filename: Filename,
    *,
    label: Name | None = None,
    numeric: Names = None,
    categorical: Names = None,
    drop: Names = None,
    id: Name | None = None,
    na: Names = None,
    classes: Iterable[object] | None = None,
    like: TrainingData | None = None,
    encoding: str | None = None,
) -> Partition:
    """Read a CSV file, whose first row names the columns. F lists the values that occur.

    The label is the column sex, with Male 0 and Female 1. Without one, it is the last column.
    """
    with open_text(filename, encoding) as file:
        lines = read_lines(filename, file)
        header = find_header(os.fspath(filename), lines)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        data = []
        line = 1  # where the next row starts; a quoted cell may span several lines
        for cells in reader:
            if '"' in lines[line - 1]:
                check_quotes(header, line, lines[line - 1 : reader.line_num], cells)
            if line > header.last_line and is_data_row(header, cells, like is not None):
                data.append(make_example(header, line, cells))
            line = reader.line_num + 1

    while data and is_blank(data[-1].features.values()):
        data.pop()
    options = ReadOptions(label, numeric, categorical, drop, id, na, classes, like)
    return make_partition(header, data, options)


def make_example(header: Header, line: int, cells: list[str]) -> Example:
    """A row as an example. Its class is among the features until `make_partition` moves it."""
    if len(cells) != len(header.names):
        cells = complete_row(header, line, cells)
    values = map(sys.intern, cells)  # This keeps each value in memory once, not once for each row.
    return Example(dict(zip(header.names, values)), None, line)


def make_partition(header: Header, rows: list[Example], options: ReadOptions) -> Partition:
    """Turn each row's class into a label in 0..K-1, and list each feature's values in F."""
    roles = prepare_columns(header, rows, options)
    label_of_class = {name: k for k, name in enumerate(roles.classes)}

    data = []
    for example in rows:
        class_name = example.features.pop(roles.label, MISSING)
        example.label = label_of_class.get(class_name)
        # A test row needs no label to be classified, but a training row does.
        if example.label is not None or options.like is not None:
            data.append(example)

    F: FeatureDomains = {}
    for feature, column in roles.features.items():
        if column in header.declared:
            F[feature] = header.declared[column]
        else:
            F[feature] = collect_values(data, feature)

    partition = Partition(data, F, len(roles.classes))
    clean_features(partition, header, roles)
    record_source(partition, header, roles, unlabelled=len(rows) - len(data))
    return partition


def choose_label(header: Header, columns: list[str]) -> str:
    """The label's column: sex in a CSV file that has it, and otherwise the last."""
    sex = header.find_column("sex")
    if sex is not None and sex in columns and not header.is_arff:
        return sex
    return columns[-1]


def find_classes(
    header: Header, label: str, values: Collection[str], na: list[str] | None
) -> list[str]:
    """The class names in label order: as declared, or Male before Female, or else sorted."""
    if declared := [name for name in get_declared_values(header, label, na) if name != MISSING]:
        return declared
    if is_sex_column(header, label) and any(sex in values for sex in SEXES):
        return SEXES + sort_classes(set(values) - set(SEXES))
    return sort_classes(values)


def collect_values(data: list[Example], feature: str) -> list[str]:
    """F_j: each value that the feature takes, once, in the order of first appearance."""
    return list(dict.fromkeys([example.features[feature] for example in data]))


# ==================================================================================================
# Beyond the assignment: the readers' keywords, and files as people save them (docs/formats.md)
# ==================================================================================================

type Filename = str | os.PathLike[str]
type Name = str | int
type Names = Name | Iterable[Name] | None  # A string may list several, separated by commas.
type CellConverter = Callable[[str], str]
type GetValues = Callable[[str], Collection[str]]  # a column's distinct cells, given its name

MISSING = "?"

MAX_LINE_LENGTH = 10_000_000  # characters
MAX_COLUMNS = 100_000
MAX_CLASSES = 5_000
MAX_VALUES = 1_000_000  # distinct categories, all columns together
MAX_SPARSE_CELLS = 50_000_000  # rows x attributes, once sparse rows are expanded
MAX_NUMBER = 1e300  # leaves room to add numbers up


class TrainingData(Protocol):
    """A training partition, or a model of it, that a test file must match."""

    F: FeatureDomains
    classes: list[str]
    label: str
    numeric: set[str]
    na: list[str] | None


class ReadOptions(NamedTuple):
    """The readers' keywords. One more, `encoding`, names a codec other than UTF-8."""

    label: Name | None = None  # the column to predict
    numeric: Names = None  # the columns to read as numbers, or "auto", or "none"
    categorical: Names = None  # the columns to read as categories, whatever they hold
    drop: Names = None  # the columns to leave out
    id: Name | None = None  # a column that names the rows, and is no feature
    na: Names = None  # further spellings of a missing value; [] or "none" for none at all
    classes: Iterable[object] | None = None  # the class names in label order
    like: TrainingData | None = None  # for a test file, the training data


def read_records(
    rows: Iterable[Mapping[str, object]],
    *,
    label: Name | None = None,
    numeric: Names = None,
    categorical: Names = None,
    drop: Names = None,
    id: Name | None = None,
    na: Names = None,
    classes: Iterable[object] | None = None,
    like: TrainingData | None = None,
    encoding: str | None = None,
) -> Partition:
    """Read dictionaries as the rows of a CSV file. An absent key, None and NaN are missing."""
    records = list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(record, Mapping) for record in records):
        raise DataError(
            f"rows must be dictionaries, one for each row, which this {type(rows).__name__} "
            "does not hold. For a data frame, call Evaluation.read_table"
        )
    keys = list(dict.fromkeys(key for record in records for key in record))
    header = Header("the records")
    header.add_columns([str(key) for key in keys])
    data = []
    for record in records:
        cells = [convert_to_text(record.get(key)) for key in keys]
        data.append(make_example(header, 0, cells))
    options = ReadOptions(label, numeric, categorical, drop, id, na, classes, like)
    return make_partition(header, data, options)


def copy_example(example: Example) -> Example:
    duplicate = copy(example)
    duplicate.features = dict(example.features)
    return duplicate


def check_row_indexes(rows: Iterable[int]) -> None:
    """Refuse a Boolean mask, whose True and False would pass for the indexes 1 and 0."""
    if str(next(iter(rows), 0)) in ("True", "False"):
        raise DataError("rows must be indexes, not a Boolean mask")


def record_source(partition: Partition, header: Header, roles: Roles, unlabelled: int) -> None:
    """Give a partition what its reader knows about the file."""
    partition.classes, partition.numeric = roles.classes, roles.numeric
    undeclared = {j for j, column in roles.features.items() if column not in header.declared}
    partition.collected = undeclared - roles.numeric
    partition.filename, partition.notes = header.filename, header.notes
    partition.label, partition.id_column, partition.na = roles.label, roles.id, roles.na
    partition.left_out, partition.unlabelled = roles.left_out, unlabelled


# Messages

MAX_SHOWN_LENGTH = 80  # characters of one value
MAX_SUGGESTION_CANDIDATES = 20_000  # Comparing more would take seconds.


class DataError(ValueError):
    """Input that cannot be used. The message says where and why.

    It names a keyword in backquotes, as `label` or `na="none"`. A command shows the flag instead.
    """


def format_value(value: object) -> str:
    """A user's value for a message: escaped, and truncated if it is long."""
    text = repr(value)
    return text if len(text) <= MAX_SHOWN_LENGTH else text[: MAX_SHOWN_LENGTH - 3] + "..."


def format_values(values: Iterable[object], max_count: int = 20) -> str:
    """The first `max_count` values, for a message."""
    shown = [format_value(value) for value in islice(values, max_count + 1)]
    if len(shown) > max_count:
        shown[max_count] = "..."
    return ", ".join(shown)


def fold_spelling(value: object) -> str:
    """A value without its letter case, character width and final dot, which vary by accident."""
    return normalize("NFKC", str(value)).casefold().rstrip(".")


def suggest_value(value: object, known: Iterable[object]) -> str:
    """A phrase that offers the known value most similar to `value`, or "" if none is similar."""
    candidates = {
        fold_spelling(other)[:MAX_SHOWN_LENGTH]: other
        for other in islice(known, MAX_SUGGESTION_CANDIDATES)
    }
    matches = get_close_matches(fold_spelling(value)[:MAX_SHOWN_LENGTH], candidates, n=1)
    return f" (did you mean {format_value(candidates[matches[0]])}?)" if matches else ""


def describe_similar_values(values: Iterable[str], max_count: int = 5) -> str:
    """A note on the values that `fold_spelling` makes equal, or else ""."""
    first_spelling: dict[str, str] = {}
    pairs = []
    for value in values:
        first = first_spelling.setdefault(fold_spelling(value), value)
        if first != value:
            pairs.append(f"{format_value(first)} and {format_value(value)}")
    if not pairs:
        return ""
    rest = f" (and {len(pairs) - max_count} more pairs)" if len(pairs) > max_count else ""
    return f"these count as different: {'; '.join(pairs[:max_count])}{rest}"


# Files and their headers

MAX_RENAMING_NOTES = 10


def is_gzipped(filename: Filename) -> bool:
    return os.fspath(filename).lower().endswith(".gz")


@contextmanager
def open_text(filename: Filename, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a text file, gzipped if its name says so. A failure to decode it is a DataError."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError, ValueError:
        raise DataError(f"`encoding` {format_value(encoding)} is not a text encoding") from None
    opener = gzip.open if is_gzipped(filename) else open
    previous_limit = csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        with opener(filename, "rt", encoding=encoding or "utf-8") as file:
            yield file
    except UnicodeError:
        raise DataError(
            f"{filename} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
            "encoding with `encoding` (Excel often writes cp1252 or utf-16)"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{filename} cannot be unzipped: {error}") from None
    except csv.Error as error:
        raise DataError(f"{filename}: {error}; is a quote never closed?") from None
    finally:
        csv.field_size_limit(previous_limit)


def read_lines(filename: Filename, file: IO[str]) -> list[str]:
    """All the lines of a file, without a byte-order mark. Each ends in a newline."""
    lines: list[str] = []
    while text := file.readline(MAX_LINE_LENGTH + 1):
        if "\0" in text or len(text) > MAX_LINE_LENGTH:
            check_line(filename, len(lines) + 1, text)
        lines.append(text)
    if lines:
        lines[0] = lines[0].lstrip("\ufeff")
        lines[-1] = lines[-1].removesuffix("\n") + "\n"
    return lines


def check_line(filename: Filename, line: int, text: str) -> None:
    if "\0" in text:  # UTF-16 that is read as UTF-8 is full of these.
        raise UnicodeError
    if len(text) > MAX_LINE_LENGTH and not text.endswith("\n"):
        raise DataError(
            f"{filename}, line {line}: over the limit of {MAX_LINE_LENGTH:,} characters"
        )


class Header:
    """What a file says about its columns, above its rows."""

    def __init__(self, filename: str, separator: str = "", is_arff: bool = False) -> None:
        self.filename = filename
        self.separator = separator  # of a CSV file
        self.is_arff = is_arff
        self.line = 0  # where a CSV file names its columns
        self.last_line = 0  # Its rows start below this.
        self.names: list[str] = []
        self.names_by_case: dict[str, list[str]] = {}  # by their case-folded form
        self.unnamed: set[str] = set()  # the columns whose cell in the header is blank
        self.declared: dict[str, list[str]] = {}  # ARFF's nominal attributes, with their values
        self.numeric: set[str] = set()  # ARFF's numeric attributes
        self.sparse_cell_count = 0
        self.notes: list[str] = []

    def make_error(self, line: int, message: str) -> DataError:
        """An error at this line, or with line 0 in the file as a whole."""
        location = f"{self.filename}, line {line}" if line else self.filename
        return DataError(f"{location}: {message}")

    def add_note(self, column: str, note: str) -> None:
        if note:
            self.notes.append(f"{self.filename}, column {format_value(column)}: {note}")

    def has_column(self, name: str) -> bool:
        return name in self.names_by_case.get(name.casefold(), [])

    def add_column(self, name: str) -> None:
        if len(self.names) == MAX_COLUMNS:
            raise self.make_error(self.line, f"over the limit of {MAX_COLUMNS:,} columns")
        self.names.append(name)
        self.names_by_case.setdefault(name.casefold(), []).append(name)

    def add_columns(self, cells: list[str]) -> None:
        """Add a row of names. A blank one becomes "column 3", and a repeated one "name.1"."""
        given_names = [remove_weka_quotes(clean_cell(cell)) for cell in cells]
        reserved, repeat_counts = set(given_names), Counter[str]()
        for j, given in enumerate(given_names, start=1):
            name = stem = given or f"column {j}"
            while self.has_column(name) or (name != given and name in reserved):
                repeat_counts[stem] += 1
                name = f"{stem}.{repeat_counts[stem]}"
            self.add_column(name)
            if not given:
                self.unnamed.add(name)
            elif name != given and len(self.notes) < MAX_RENAMING_NOTES:
                renaming = f"a second {format_value(given)} is called {format_value(name)}"
                self.notes.append(f"{self.filename}: {renaming}")

    def find_column(self, name: Name) -> str | None:
        """The column with this name, in another letter case if only one fits."""
        for spelling in (str(name), clean_cell(str(name))):
            if self.has_column(spelling):
                return spelling
        matches = self.names_by_case.get(spelling.casefold(), [])
        return matches[0] if len(matches) == 1 else None

    def require_column(self, name: Name, purpose: str) -> str:
        column = self.find_column(name)
        if column is None:
            raise DataError(
                f"{self.filename} has no column {format_value(name)}"
                f"{suggest_value(name, self.names)} {purpose}. "
                f"Its header names {format_values(self.names)}"
            )
        return column

    def require_optional_column(self, name: Name | None, purpose: str) -> str | None:
        return None if name is None or is_word(name, "") else self.require_column(name, purpose)

    def require_columns(self, names: Names, purpose: str) -> set[str]:
        if isinstance(names, str) and self.find_column(names):  # One name may hold a comma.
            names = [names]
        return {self.require_column(name, purpose) for name in split_names(names) if name != ""}


def split_names(names: Names) -> list[Name]:
    if names is None:
        return []
    if isinstance(names, str):
        return [*names.split(",")]
    return list(names) if isinstance(names, Iterable) else [names]


def is_word(names: Names, word: str) -> bool:
    """Whether a keyword's value is this one word. == would compare an array item by item."""
    return isinstance(names, str) and names == word


# The role of each column

ROW_NAMES = "it names the rows"  # a reason in `left_out`
PANDAS_INDEX = r"Unnamed: 0(\.\d+)*"
SEX_RULE = "Sex is the label by default; label= or --label names another column"


class Selection(NamedTuple):
    """The columns that the keywords name, and those that can be the label or a feature."""

    label: str | None
    numeric: set[str]
    categorical: set[str]
    candidates: list[str]
    left_out: dict[str, str]


class Roles(NamedTuple):
    """What each column of a file is."""

    label: str  # "" in a test file that has no label column
    classes: list[str]
    features: dict[str, str]  # each feature's column; a test file may use another letter case
    numeric: set[str]
    id: str | None
    na: list[str] | None
    left_out: dict[str, str]


def prepare_columns(header: Header, rows: list[Example], options: ReadOptions) -> Roles:
    """Give each column its role, check the labels, and remove the columns that have no role."""
    if not rows:
        raise DataError(f"{header.filename} has no rows of data")
    if options.like is None:
        roles = assign_training_roles(header, rows, options)
    else:
        roles = assign_test_roles(header, options.like, options)
        if roles.label:
            convert_labels(header, rows, roles.label, roles.classes, roles.na, roles.classes)
    if roles.label and rows[-1].features[roles.label] != MISSING:
        first_column = header.names[0]
        check_total_row(header, rows[-1].line, [row.features[first_column] for row in rows])
    remove_other_columns(header, rows, roles)
    return roles


def clean_features(partition: Partition, header: Header, roles: Roles) -> None:
    """Clean and check the features' cells, and bring F into line with them."""
    data, F = partition.data, partition.F
    for feature, column in roles.features.items():
        cells = collect_values(data, feature) if column in header.declared else F[feature]
        if feature in roles.numeric:
            check_thousands(header, data, feature)
            convert_cells(header, data, feature, cells, partial(clean_number, na=roles.na))
            F[feature] = []
            continue
        values = convert_cells(header, data, feature, cells, make_cleaner(header, column, roles.na))
        F[feature] = get_declared_values(header, column, roles.na) or values
        if column not in header.declared:
            header.add_note(column, describe_similar_values(values))
    check_value_count(header, {feature: len(values) for feature, values in F.items()})


def assign_training_roles(header: Header, rows: list[Example], options: ReadOptions) -> Roles:
    def get_values(column: str) -> Collection[str]:
        cells = collect_values(rows, column)
        return dict.fromkeys(clean_cell(cell) for cell in cells)

    na = parse_na(options.na)
    selection = select_columns(header, options, get_values)
    label = selection.label or choose_label(header, selection.candidates)
    check_header_row(header, label, get_values, ((row.line, row.features[label]) for row in rows))
    classes = prepare_training_labels(header, rows, label, selection, options.classes, na)

    features = {column: column for column in selection.candidates if column != label}
    numeric = (selection.numeric | header.numeric).intersection(features)
    if is_word(options.numeric, "auto") and not header.is_arff:
        undecided = [column for column in features if column not in selection.categorical]
        numeric = {j for j in undecided if holds_numbers(header, j, get_values(j), na)}
    numeric -= selection.categorical
    id_column = header.require_optional_column(options.id, "to name the rows")
    return Roles(label, classes, features, numeric, id_column, na, selection.left_out)


def assign_test_roles(header: Header, like: TrainingData, options: ReadOptions) -> Roles:
    label = header.find_column(like.label) or ""
    features = match_columns(header, like.F, label)
    id_column = header.require_optional_column(options.id, "to name the rows")
    na = like.na if options.na is None else parse_na(options.na)
    return Roles(label, list(like.classes), features, set(like.numeric), id_column, na, {})


def match_columns(header: Header, features: Iterable[str], label: str) -> dict[str, str]:
    """A test file's column for each feature of the training data."""
    columns = {j: header.require_column(j, "to match the training data") for j in features}
    [(column, use_count)] = Counter([label, *columns.values()]).most_common(1)
    if use_count > 1:
        raise header.make_error(0, f"{format_value(column)} fits two training columns")
    return columns


def select_columns(header: Header, options: ReadOptions, get_values: GetValues) -> Selection:
    """Apply the keywords to a training file, and leave out its empty columns and row names."""
    id_column = header.require_optional_column(options.id, "to name the rows")
    label = header.require_optional_column(options.label, "as the label")
    check_column_count(header)
    numeric = set[str]()
    if not is_word(options.numeric, "auto") and not is_word(options.numeric, "none"):
        numeric = header.require_columns(options.numeric, "to read as numbers")
    categorical = header.require_columns(options.categorical, "for categories")
    if both := numeric & categorical:
        cause = f"`numeric` and `categorical` both name {format_values(sorted(both))}"
        raise header.make_error(0, cause)
    dropped = header.require_columns(options.drop, "to drop") | {id_column}
    if label is not None and label in dropped:
        raise header.make_error(0, f"{format_value(label)} is the label and cannot be dropped")

    candidates, left_out = [], {}
    for j, name in enumerate(header.names):
        is_unnamed = name in header.unnamed
        if name in dropped:
            continue
        if name == label or name in numeric or name in categorical:
            candidates.append(name)
        elif is_unnamed and set(get_values(name)) <= {"", MISSING}:
            continue
        elif (is_unnamed and j == 0) or re.fullmatch(PANDAS_INDEX, name):
            left_out[name] = ROW_NAMES
        elif is_unnamed:
            raise header.make_error(
                header.line,
                f"{name} holds data but has no name. Name it, or leave {format_value(name)} out "
                "with `drop`; if this line is a title, delete it",
            )
        else:
            candidates.append(name)
    if not candidates:
        raise header.make_error(0, "`drop` leaves no column")
    return Selection(label, numeric, categorical, candidates, left_out)


def remove_other_columns(header: Header, rows: list[Example], roles: Roles) -> None:
    """Leave each row only its label and its features, under the training data's names."""
    kept = {**roles.features, roles.label: roles.label} if roles.label else roles.features
    if roles.id:
        for row in rows:
            row.id = clean_cell(row.features[roles.id])
    if kept != {name: name for name in header.names}:
        for row in rows:
            row.features = {name: row.features[column] for name, column in kept.items()}


def convert_cells(
    header: Header, rows: list[Example], column: str, cells: list[str], convert: CellConverter
) -> list[str]:
    """Replace a column's distinct `cells` by `convert(cell)`, and return the distinct results."""
    converted = {}
    for cell in cells:
        try:
            converted[cell] = convert(cell)
        except DataError as error:
            index = [row.features[column] for row in rows].index(cell)
            raise locate_error(header, rows[index].line, index + 1, column, error) from None
    if any(cell != value for cell, value in converted.items()):
        for row in rows:
            row.features[column] = converted[row.features[column]]
    return list(dict.fromkeys(converted.values()))


def locate_error(header: Header, line: int, number: int, column: str, cause: object) -> DataError:
    """An error in one cell. A record has no line, so it is named by its row `number`."""
    row = "" if line else f"row {number}, "
    return header.make_error(line, f"{row}column {format_value(column)}: {cause}")


def check_value_count(header: Header, value_counts: Mapping[str, int]) -> None:
    if sum(value_counts.values()) > MAX_VALUES:
        largest = max(value_counts, key=value_counts.__getitem__)
        raise header.make_error(
            0,
            f"over the limit of {MAX_VALUES:,} distinct values, most of them in column "
            f"{format_value(largest)}. Leave it out with `drop`, or name it in `numeric`",
        )


# The label and its classes


def is_sex_column(header: Header, column: str) -> bool:
    return column.casefold() == "sex" and not header.is_arff


def prepare_training_labels(
    header: Header,
    rows: list[Example],
    label: str,
    selection: Selection,
    class_names: Iterable[object] | None,
    na: list[str] | None,
) -> list[str]:
    """Clean and check the cells of the label column, and return the classes in label order."""
    given = [] if class_names is None else [convert_to_text(name) for name in class_names]
    if selection.label is None and is_sex_column(header, label):
        classes = given or list(SEXES)
        check_label_column(header, label, classes, selection)
        try:
            convert_labels(header, rows, label, classes, na, given, is_required=True)
        except DataError as error:
            raise DataError(f"{error}. {SEX_RULE}") from None
        return classes

    cells = collect_values(rows, label)
    values = convert_cells(header, rows, label, cells, make_cleaner(header, label, na))
    if label not in header.declared:
        header.add_note(label, describe_similar_values(values))
    classes = given or find_classes(header, label, values, na)
    check_label_column(header, label, classes, selection)
    convert_labels(header, rows, label, classes, na, given)
    return classes


def sort_classes(names: Iterable[str]) -> list[str]:
    """The distinct names, sorted as numbers if they all are."""
    classes = sorted(set(names) - {MISSING})
    if all(is_number(name) for name in classes):
        classes.sort(key=float)
    return classes


def check_label_column(
    header: Header, label: str, classes: list[str], selection: Selection
) -> None:
    subject = f"the label {format_value(label)}"
    if label in header.numeric | selection.numeric and label not in selection.categorical:
        cause = f"{subject} is numeric, but naive Bayes predicts classes"
        raise header.make_error(0, f"{cause}. Choose another column with `label`")
    if len(classes) > MAX_CLASSES:
        raise header.make_error(
            0,
            f"{subject} has over {MAX_CLASSES:,} classes, which is the limit. "
            "If it is an ID or a measurement, choose another column with `label`",
        )
    if not classes:
        raise header.make_error(0, f"no row has a label in column {format_value(label)}")


def convert_labels(
    header: Header,
    rows: list[Example],
    label: str,
    classes: list[str],
    na: list[str] | None,
    given_classes: list[str],
    is_required: bool = False,
) -> None:
    """Leave a class name, or unless one `is_required` MISSING, in each cell of the label column."""
    clean, known = make_cleaner(header, label, na), dict.fromkeys(classes)
    confirmed = {*given_classes, *header.declared.get(label, [])}

    def convert_label(cell: str) -> str:
        name = clean(cell)
        if name != MISSING:
            check_class_name(name, known, is_confirmed=name in confirmed or na == [])
        elif is_required:
            raise DataError(f"{format_value(cell)} is not one of {format_values(classes)}")
        return name

    convert_cells(header, rows, label, collect_values(rows, label), convert_label)


def check_class_name(name: str, classes: Collection[str], is_confirmed: bool) -> None:
    """Refuse an unknown class, and a word such as NA unless it `is_confirmed` to be a class."""
    if name.lower() in NOT_AVAILABLE and not is_confirmed:
        raise DataError(
            f'{format_value(name)} is ambiguous. Give `na="{name}"` if it means no label, '
            'or `na="none"` if it is a class'
        )
    if name not in classes:
        raise DataError(
            f"the class {format_value(name)}{suggest_value(name, classes)} is not among the "
            f"training classes, {format_values(classes)}. Correct it, or write ? for no label"
        )


# Cells

NOT_AVAILABLE = {"na", "n/a", "nan", "null", "#n/a"}  # what programs write for a missing number
NULL_TEXTS = {"none", "nan", "<na>", "nat"}  # how Python's and pandas' missing values print
FIXED_SPACES = "[\xa0\u2007\u2009\u202f]"  # no-break, figure and thin spaces
WEKA_QUOTED = r"""'(?=.*[ {}\\])((?:[^'\\]|\\.)+)'"""  # Weka quotes a value only for these.


def normalize_unicode(text: str) -> str:
    """The text with its accents and spaces in one form, however they were typed."""
    return text if text.isascii() else re.sub(FIXED_SPACES, " ", normalize("NFC", text))


def clean_cell(cell: str) -> str:
    return normalize_unicode(cell).strip()


def remove_weka_quotes(cell: str) -> str:
    """A cell of a CSV file that Weka has exported, as its ARFF file spells it."""
    if cell.startswith("'") and re.fullmatch(WEKA_QUOTED, cell):
        return parse_arff_text(cell)
    return cell


def convert_to_text(value: object) -> str:
    """A script's value as a file would hold it."""
    if isinstance(value, str):
        return clean_cell(value) or MISSING
    return MISSING if str(value).lower() in NULL_TEXTS else str(value)


def parse_na(na: Names) -> list[str] | None:
    if na is None:
        return None
    return [] if is_word(na, "none") else [convert_to_text(word) for word in split_names(na)]


def is_missing_cell(cell: str, na: list[str] | None) -> bool:
    return cell in ("", MISSING) or cell in (na or [])


def get_declared_values(header: Header, column: str, na: list[str] | None) -> list[str]:
    """The values that an ARFF file declares for a column, except those that `na` names."""
    values = header.declared.get(column, [])
    return [value for value in values if value == MISSING or not is_missing_cell(value, na)]


def make_cleaner(header: Header, column: str, na: list[str] | None) -> CellConverter:
    """A function from a column's cell to its category."""
    declared = dict.fromkeys(header.declared.get(column, []))
    is_sex = is_sex_column(header, column)

    def clean_category(cell: str) -> str:
        value = cell if header.is_arff else remove_weka_quotes(clean_cell(cell))
        if is_missing_cell(value, na):
            return MISSING
        if declared and value not in declared:
            raise DataError(
                f"{format_value(value)}{suggest_value(value, declared)} is not declared; "
                f"the @attribute line lists {format_values(declared)}"
            )
        return value.title() if is_sex and value.title() in SEXES else value

    return clean_category


# Numbers

MIN_NUMBERS_WITH_STRAY_WORDS = 20
NUMBERS_PER_STRAY_WORD = 10  # With more distinct numbers than this per word, the words are errors.
DIGIT_GROUPS = r"\d+(?:([., ])\d{3})*(?:(?!\1)[.,]\d+)?"
FORMATTED_NUMBER = rf"\(?[-+−]?[$€£¥₹]? ?-?{DIGIT_GROUPS} ?[$€£¥₹%]?[-)]?"
ONE_THOUSANDS_DOT = r"-?[1-9]\d{0,2}\.\d{3}"
USE_EXTENSIONS = "Evaluation.read_table and run_experiments.py read such numbers"


def is_number(text: str) -> bool:
    """Whether the text is a number as Python writes it, within MAX_NUMBER."""
    try:
        return abs(float(text)) <= MAX_NUMBER and "_" not in text  # float() accepts "1_0".
    except ValueError:
        return False


def looks_like_number(cell: str) -> bool:
    """Whether a cell is a number, perhaps with a currency sign, digit groups or a decimal comma."""
    return is_number(cell) or re.fullmatch(FORMATTED_NUMBER, cell) is not None


def is_missing_number(cell: str, na: list[str] | None) -> bool:
    return is_missing_cell(cell, na) or (na != [] and cell.lower() in NOT_AVAILABLE)


def holds_numbers(header: Header, column: str, values: Iterable[str], na: list[str] | None) -> bool:
    cells = [cell for cell in values if not is_missing_number(cell, na)]
    words = [cell for cell in cells if not looks_like_number(cell)]
    return is_numeric_column(header, column, cells, words)


def is_numeric_column(header: Header, column: str, cells: list[str], words: list[str]) -> bool:
    """The rule of numeric="auto", for a column's distinct `cells` and the `words` among them."""
    number_count = len(cells) - len(words)
    if number_count == 0 or has_codes(cells):
        return False
    if not words:
        return True
    if number_count > max(MIN_NUMBERS_WITH_STRAY_WORDS, NUMBERS_PER_STRAY_WORD * len(words)):
        return True  # Reading it as numbers will name the first word in an error.
    if number_count >= len(words):
        header.add_note(column, f"read as categories, as it holds {format_values(words, 3)}")
    return False


def has_codes(cells: list[str]) -> bool:
    """Whether cells that could be numbers are codes such as 007, or grades such as 1-."""
    if any(len(cell) > 1 and cell.startswith("0") and cell.isdecimal() for cell in cells):
        return True
    has_grade = any(cell.endswith("-") and cell[:-1].isdecimal() for cell in cells)
    return has_grade and not any("." in cell or "," in cell for cell in cells)


def clean_number(cell: str, na: list[str] | None) -> str:
    """A cell of a numeric column: a number as Python writes it, or MISSING."""
    text = clean_cell(cell)
    if is_missing_number(text, na):
        return MISSING
    if is_number(text):
        is_marker = any(is_number(word) and float(word) == float(text) for word in na or [])
        return MISSING if is_marker else text
    if looks_like_number(text):
        raise DataError(f"{format_value(text)} is not a plain number. {USE_EXTENSIONS}")
    raise DataError(
        f"{format_value(text)} is not a number within ±{MAX_NUMBER:g}. Correct it, name it in "
        "`na` if it means missing, or name the column in `categorical`"
    )


def check_thousands(header: Header, rows: list[Example], column: str) -> None:
    """Refuse a column whose every dot may group thousands, as where commas are decimal marks."""
    if header.separator in ("", ","):
        return
    cells = [clean_cell(row.features[column]) for row in rows]
    dotted = [cell for cell in cells if "." in cell]
    if not dotted or not all(re.fullmatch(ONE_THOUSANDS_DOT, cell) for cell in dotted):
        return
    if header.separator == ";" or any(re.fullmatch(r"-?\d\d+", cell) for cell in cells):
        line = rows[cells.index(dotted[0])].line
        raise locate_error(header, line, 0, column, describe_ambiguous_separator(dotted[0], "."))


def describe_ambiguous_separator(cell: str, separator: str) -> str:
    return (
        f"the {separator!r} in {format_value(cell)} could be a decimal mark or a thousands "
        "separator. Save the numbers without thousands separators, or with four decimals"
    )


# Rows that are not what they should be

TOTAL = r"(?i)(grand )?totals?:?"
RENAMING_SUFFIX = r"\.\d+$"  # of a name that the header repeats
MIN_FALLING_HEADINGS = 5  # So many fractions seldom fall by chance.


def check_column_count(header: Header) -> None:
    if header.line and len(header.names) - len(header.unnamed) < 2:
        raise header.make_error(
            header.line,
            f"the header names only one column ({format_values(header.names, 3)}). Separate the "
            "names with commas, semicolons or tabs; if this line is a title, delete it",
        )


def check_header_row(
    header: Header, label: str, get_values: GetValues, label_cells: Iterable[tuple[int, str]]
) -> None:
    """Refuse a header that reads like the data. `label_cells` has each row's line and label."""
    cells = restore_header_cells(header)
    if not header.line or not reads_like_data(cells, label, get_values):
        return
    lines = [(line, clean_cell(cell)) for line, cell in label_cells]
    line = next((line for line, cell in lines if cell == cells.get(label)), lines[0][0])
    raise header.make_error(
        header.line,
        f"this should be the header, but it reads like the data on line {line}. Add a row of "
        "column names, or delete the header where it is repeated",
    )


def restore_header_cells(header: Header) -> dict[str, str]:
    """Each named column's cell in the header, as it was before repeated names were renamed."""
    cells = {}
    for name in header.names:
        if name not in header.unnamed:
            stem = re.sub(RENAMING_SUFFIX, "", name)
            cells[name] = stem if stem in cells else name
    return cells


def reads_like_data(cells: dict[str, str], label: str, get_values: GetValues) -> bool:
    """Whether a header's cells are mostly numbers in no order, or values of their own columns."""

    def occurs_below(name: str) -> bool:
        return cells[name].casefold() in map(str.casefold, get_values(name))

    if list(cells) == [str(j) for j in range(len(cells))]:  # as pandas numbers its columns
        return False
    texts = {name: cell.replace(",", ".") for name, cell in cells.items()}
    numbers = {name: float(text) for name, text in texts.items() if is_number(text)}
    if len(numbers) == len(cells):
        return True
    half = len(cells) / 2
    if label in cells and occurs_below(label):
        data_like = [name for name in cells if name in numbers or occurs_below(name)]
        if len(data_like) > half:
            return True
    return len(numbers) > half and not are_ordered_headings(list(numbers.values()))


def are_ordered_headings(numbers: list[float]) -> bool:
    """Whether numbers are in order, as doses, years and wavelengths are above columns."""
    if all(a < b for a, b in pairwise(numbers)):
        return True
    is_falling = all(a > b for a, b in pairwise(numbers))
    are_integers = all(number.is_integer() for number in numbers)
    return is_falling and (are_integers or len(numbers) >= MIN_FALLING_HEADINGS)


def check_total_row(header: Header, last_line: int, first_cells: Sequence[str]) -> None:
    """Refuse a last row of totals. A word that other rows also start with is a value."""
    word = first_cells[-1]
    is_total = header.line and len(first_cells) > 2 and re.fullmatch(TOTAL, word.strip())
    if is_total and first_cells.count(word) == 1:
        raise header.make_error(last_line, "this looks like a row of totals; delete it")


# CSV syntax

SEPARATORS = ",;|\t"
TOP_ROW_COUNT = 20  # enough rows to show a file's separator and its header
QUOTED_CELL = r'"[^"]*"'
SEPARATOR_HINT = r'(?i)"?sep=([\t,;|])"?[\t ,;|]*\n'  # Excel's sep=; line, also once saved again
PUNCTUATION = r"\d,\d|[,;] "  # a comma inside a number, or a separator inside a phrase
DECIMAL_COMMA = r"\s*(-?\d+(,\d+)?)?\s*"
QUALTRICS_ID = '{"ImportId":'  # starts each cell in the third header row of a Qualtrics export


def find_header(filename: str, lines: Sequence[str], separator: str = "") -> Header:
    """The header among a file's first lines: the first row that is not blank or a title."""
    hint = re.fullmatch(SEPARATOR_HINT, lines[0]) if lines else None
    header = Header(filename, hint[1] if hint else separator or find_separator(filename, lines))
    top_rows = split_top_rows(header, lines, skipped_line_count=1 if hint else 0)
    if not top_rows:
        raise DataError(f"{filename} is empty")

    title_count = count_title_rows([row.cells for row in top_rows])
    first, *below = top_rows[title_count:]
    header.line, header.last_line = first.line, first.last_line
    if title_count:
        header.notes.append(f"{filename}: took the text above line {header.line} as a title")
    if len(below) >= 2 and all(cell.startswith(QUALTRICS_ID) for cell in below[1].cells):
        header.last_line = below[1].last_line
        header.notes.append(
            f"{filename}: skipped Qualtrics' two further header rows, to line {header.last_line}"
        )

    names = first.cells
    if below and all(len(row.cells) == len(names) + 1 for row in below):
        is_quoted = f'"{names[0]}"' in lines[header.line - 1]
        names = complete_header(names, [row.cells for row in below], is_quoted)
    header.add_columns(names)
    return header


class TopRow(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


def split_top_rows(header: Header, lines: Sequence[str], skipped_line_count: int) -> list[TopRow]:
    """The first rows that are not blank."""
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    rows: list[TopRow] = []
    line = 1
    for cells in reader:
        if line > skipped_line_count and not is_blank(cells):
            if len(rows) < 2:  # The header is one of these, unless a title has several lines.
                check_quotes(header, line, lines[line - 1 : reader.line_num], cells)
            rows.append(TopRow(line, reader.line_num, cells))
        if len(rows) == TOP_ROW_COUNT:
            break
        line = reader.line_num + 1
    return rows


def count_title_rows(rows: list[list[str]]) -> int:
    """How many of the first rows hold a single cell above a wider header."""
    filled_counts = [sum(1 for cell in cells if cell.strip()) for cells in rows]
    count = next((i for i, filled_count in enumerate(filled_counts) if filled_count > 1), 0)
    if count and filled_counts[count] == 2 and len(rows[count - 1]) > 1:
        return 0  # "name," above rows of two cells may be a header with an unnamed column.
    return count


def complete_header(names: list[str], rows: list[list[str]], is_quoted: bool) -> list[str]:
    """A header that is one cell short: the rows end in a separator, or start with R's row names."""
    if is_blank([cells[-1] for cells in rows]):
        return [*names, ""]
    row_names = {cells[0] for cells in rows}
    has_r_format = is_quoted or all(name.isdecimal() for name in row_names)
    if has_r_format and len(row_names) == len(rows):
        return ["", *names]
    return names


class SeparatorScore(NamedTuple):
    """How well a character would do as the separator. Each field breaks ties in those above it."""

    line_count: int  # the lines that hold it
    is_tab: bool  # Values often hold commas, and seldom tabs.
    is_regular: bool  # whether those lines hold it equally often
    plain_line_count: int  # the lines on which it is not punctuation


def find_separator(filename: str, lines: Iterable[str]) -> str:
    """The separator that occurs, outside quotes, on most of the first lines."""
    text = "".join(islice((line for line in lines if line.strip()), TOP_ROW_COUNT))
    text = re.sub(QUOTED_CELL, "x", text.lstrip())
    text = re.sub(r"([,;])[ \t]+", r"\1 ", text)  # A tab after a comma is padding.
    first, *others = top_lines = text.split("\n")
    scores = {separator: score_separator(separator, top_lines) for separator in SEPARATORS}
    best, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    if scores[best].line_count == 0:
        return ","
    if best == "," and "," not in first and all(re.fullmatch(DECIMAL_COMMA, x) for x in others):
        return ";"  # One name above numbers such as 39,5: there is a single column.
    if scores[best] == scores[second]:
        raise DataError(
            f"{filename}: both {best!r} and {second!r} could be the separator. "
            f"Name it on a first line of its own, such as sep={best}"
        )
    return best


def score_separator(separator: str, lines: list[str]) -> SeparatorScore:
    if not any(separator in line.strip() for line in lines):  # Tabs only pad these lines.
        return SeparatorScore(0, False, False, 0)
    counts = [line.count(separator) for line in lines if separator in line and line.strip()]
    plain_line_count = sum(separator in re.sub(PUNCTUATION, "", line) for line in lines)
    return SeparatorScore(len(counts), separator == "\t", len(set(counts)) == 1, plain_line_count)


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def is_data_row(header: Header, cells: list[str], keep_empty: bool) -> bool:
    """Whether a row counts. In a test file an empty one does, so that the predictions line up."""
    if "".join(cells).strip():
        return True
    return keep_empty and max(1, len(cells)) == len(header.names)


def complete_row(header: Header, line: int, cells: list[str]) -> list[str]:
    """A row with a cell for each column. It may lack only those under blank names at its end."""
    column_count = len(header.names)
    if len(cells) == column_count:
        return cells
    is_short = len(cells) < column_count
    if not cells or (is_short and header.unnamed.issuperset(header.names[len(cells) :])):
        return cells + [""] * (column_count - len(cells))
    raise header.make_error(
        line,
        f"expected {column_count} cells, as the header has, but found {len(cells)}: "
        f"{format_values(cells, 5)}. Put double quotes round any value that holds a separator; "
        f"if line {header.line} is a title and not the header, delete it",
    )


def check_quotes(header: Header, line: int, lines: Sequence[str], cells: list[str]) -> None:
    """Refuse a row that stray quotes have garbled, or may have joined from several `lines`."""
    has_backslash = '\\"' in lines[0]
    if len(lines) == 1 and not has_backslash and not "".join(cells).endswith("\n"):
        return
    unpadded = [re.sub(r'" +', '"', text) for text in lines]
    try:
        list(csv.reader(unpadded, delimiter=header.separator, skipinitialspace=True, strict=True))
    except csv.Error:
        cause = "a quote opens in this row and is not closed in it"
        if has_backslash:
            cause = 'write a quote inside quotes as "", not \\" (in R, qmethod = "double")'
        raise header.make_error(line, cause) from None
    if could_be_rows(lines, cells, header.separator):
        raise header.make_error(
            line,
            f"a quote opens here and closes on line {line + len(lines) - 1}, but each of these "
            f"lines is also a whole row. If they are {len(lines)} rows, delete the stray quotes; "
            "if they are one cell, put it on one line",
        )


def could_be_rows(lines: Sequence[str], cells: list[str], separator: str) -> bool:
    """Whether the lines of one row, with a line break in quotes, are as likely a row each."""
    inside = "".join(cell for cell in cells if "\n" in cell)
    if separator not in inside or any(line.count(separator) != len(cells) - 1 for line in lines):
        return False
    if separator == "\t":
        return True
    # Prose may have the right number of commas by chance, but it uses them differently.
    outside = re.sub(QUOTED_CELL, "", "".join(lines))
    is_single = inside.count(separator) == 1
    ends_each_line = inside.count(separator + "\n") == inside.count(separator)  # as in an address
    is_spaced = separator + " " in inside and separator + " " not in outside
    return not (is_single or ends_each_line or is_spaced)


# ARFF syntax. As in Weka, commas and control characters separate tokens as white space does.

ARFF_WORD = r"""[^\s\x1a,'"%{}][^\s\x1a,%{}]*"""
ARFF_BARE = rf"{ARFF_WORD}(?:[^\S\t\n]+{ARFF_WORD})*"  # A value may hold spaces, but not tabs.
ARFF_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
ARFF_REST_OF_LINE = r"""[%'"].*"""  # a comment, or a quote that is never closed
ARFF_TOKEN = f"{ARFF_QUOTED}|{ARFF_BARE}|{ARFF_REST_OF_LINE}|[{{}}]"
ARFF_ESCAPE = r"\\(?:(?P<octal>[0-3][0-7]{2}|[0-7]{1,2})|(?P<letter>.))"
ARFF_ESCAPED_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v"))


def split_arff_line(text: str) -> list[str]:
    """A line's tokens, with their quotes and without its comment."""
    tokens: list[str] = re.findall(ARFF_TOKEN, text)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    return tokens


def split_words(tokens: Iterable[str]) -> list[str]:
    """The tokens, with the unquoted ones split at their spaces."""
    return [*([token] if token[0] in "'\"" else token.split()) for token in tokens]


def parse_arff_keyword(header: Header, line: int, tokens: list[str]) -> str:
    """The keyword of a line above the rows, in lower case."""
    word, *rest = split_words(tokens[:2])
    keyword = word.lower()
    if keyword not in ("@relation", "@attribute", "@data"):
        cause = f"expected @relation, @attribute or @data but found {format_value(word)}"
        raise header.make_error(line, cause)
    if keyword == "@data" and (rest or not header.names):
        raise header.make_error(line, "@data must be alone on its line, after the @attribute lines")
    return keyword


def declare_attribute(header: Header, line: int, tokens: list[str]) -> None:
    """Add the column of a line such as `@attribute Wind {Strong, Weak}` to the header."""
    _, name, kind, *_ = [*split_words(tokens), "", ""]
    kind = kind.lower().partition("[")[0]  # A range may follow, as in integer[0,9].
    try:
        name = parse_arff_text(name)
        if header.has_column(name):
            raise DataError(f"the attribute name {format_value(name)} is repeated")
        if kind == "{":
            header.declared[name] = parse_value_list(name, tokens[tokens.index("{") + 1 :])
        elif kind in ("numeric", "real", "integer"):
            header.numeric.add(name)
        elif kind not in ("string", "date"):
            raise DataError(
                f"attribute {format_value(name)} has the type {format_value(kind)}; only "
                "numeric, real, integer, string, date and {a, list} can be read"
            )
    except DataError as error:
        raise header.make_error(line, str(error)) from None
    header.add_column(name)


def parse_value_list(name: str, tokens: list[str]) -> list[str]:
    """An attribute's values, from the tokens after its opening brace."""
    if len(tokens) < 2 or tokens[-1] != "}":
        raise DataError(f"attribute {format_value(name)} needs a list of values that ends in }}")
    tokens = split_words(tokens[:1]) if len(tokens) == 2 else tokens[:-1]  # {a b} has two values.
    values = [parse_arff_value(token) for token in tokens]
    [(value, count)] = Counter(values).most_common(1)
    if count > 1:
        raise DataError(f"attribute {format_value(name)} declares {format_value(value)} twice")
    return values


def parse_arff_row(header: Header, line: int, tokens: list[str]) -> list[str]:
    """The value of each attribute, from the tokens of a dense or a sparse row."""
    column_count = len(header.names)
    try:
        tokens = remove_row_weight(tokens)
        if tokens[0] == "{":
            return expand_sparse_row(header, tokens)
        if len(tokens) < column_count and len(split_words(tokens)) == column_count:
            tokens = split_words(tokens)  # Spaces may separate values too.
        values = [parse_arff_value(token) for token in tokens]
        if len(values) != column_count:
            raise DataError(
                f"expected {column_count} values, one for each attribute, but found {len(values)}: "
                f"{format_values(values, 5)}. Write ? for an empty value, and quote one that "
                "holds a comma"
            )
        return values
    except DataError as error:
        raise header.make_error(line, str(error)) from None


def remove_row_weight(tokens: list[str]) -> list[str]:
    match tokens:
        case [_, *_, "{", weight, "}"]:
            if not is_number(weight) or float(weight) != 1:
                raise DataError(f"the row weight {format_value(weight)} is not 1")
            return tokens[:-3]
    return tokens


def expand_sparse_row(header: Header, tokens: list[str]) -> list[str]:
    """The values of a row {index value, ...}. An omitted one is 0, or the first declared value."""
    header.sparse_cell_count += len(header.names)
    if header.sparse_cell_count > MAX_SPARSE_CELLS:
        raise DataError(f"sparse rows pass the limit of {MAX_SPARSE_CELLS:,} cells")
    if tokens[-1] != "}":
        raise DataError("a sparse row must end in }")
    values = [header.declared[j][0] if j in header.declared else "0" for j in header.names]
    words, given = split_words(tokens[1:-1]), set()
    for position in range(0, len(words), 2):
        index = words[position]
        j = int(index) if re.fullmatch(r"\d{1,9}", index) else -1
        if j not in range(len(values)) or j in given or position + 1 == len(words):
            raise DataError(
                f"bad sparse entry {format_value(index)}: each needs a value and an index of its "
                f"own from 0 to {len(values) - 1}"
            )
        given.add(j)
        values[j] = parse_arff_value(words[position + 1])
    return values


def parse_arff_value(token: str) -> str:
    """Only a bare ? is missing. A quoted one keeps its quotes, and so is a value of its own."""
    text = parse_arff_text(token)
    return f"'{text}'" if token != MISSING and text in ("", MISSING) else text


def parse_arff_text(token: str) -> str:
    """A name or value without its quotes and escapes."""
    if token in ("", "{", "}"):
        raise DataError("a value is empty or a brace is misplaced; write ? for a missing value")
    if token[0] not in "'\"":
        return normalize_unicode(token)
    if not re.fullmatch(ARFF_QUOTED, token):
        raise DataError(f"the quote in {format_value(token)} is not closed")
    return normalize_unicode(re.sub(ARFF_ESCAPE, replace_escape, token[1:-1]))


def replace_escape(escape: re.Match[str]) -> str:
    if escape["octal"]:
        return chr(int(escape["octal"], 8)).replace("\0", "")
    return ARFF_ESCAPED_LETTERS.get(escape["letter"], escape["letter"])
