"""Choosing which column of a table holds the texts, and which the labels."""

from collections import Counter
from collections.abc import Collection, Iterable

from Corpora import DEFAULT_COLUMNS
from Partition import MISSING, Header, check_header_row, format_value, format_values
from RawTables import RawTable
from WordTokenizer import tokenize

TEXT_NAMES = {"text", "message", "sentence", "review", "tweet", "content", "body"}
LABEL_NAMES = {"label", "labels", "class", "category", "target", "sentiment", "intent"}
EMPTY_TEXTS = {MISSING, "''"}  # a missing cell, and ARFF's empty string

MAX_TITLE_WORDS = 5
MIN_MEAN_CLASS_SIZE = 10  # From this many rows per class, a class of one row is an outlier.


def choose_columns(
    table: RawTable, candidates: list[str], text: str, label: str
) -> tuple[str, str]:
    """A training file's two columns: as given, by a usual name, or as the only candidates."""
    text = table.header.require_optional_column(text, "as the text") or ""
    label = label or find_usual_column([name for name in candidates if name != text], LABEL_NAMES)
    text = text or find_usual_column([name for name in candidates if name != label], TEXT_NAMES)

    remaining = [name for name in candidates if name not in (text, label)]
    if not text and not label and len(remaining) == 2:
        label, text = sorted(remaining, key=lambda name: measure_variety(table.columns[name]))
    elif label and not text and len(remaining) == 1:
        [text] = remaining
    elif text and not label and len(remaining) == 1:
        [label] = remaining
        check_not_swapped(table, text, label)
    if not text or not label or text == label:
        cause = f"name two of {format_values(candidates)} with `text` and `label`"
        raise table.header.make_error(0, cause)

    check_labels_repeat(table, label)
    check_header(table, text, label)
    if not any(tokenize(cell) for cell in table.columns[text] if cell not in EMPTY_TEXTS):
        raise table.header.make_error(0, f"column {format_value(text)} holds no words")
    return text, label


def match_columns(header: Header, text: str, label: str, has_names: bool) -> tuple[str, str]:
    """A test file's two columns: the training file's, or usual ones if either may lack a header."""
    if (text, label) == DEFAULT_COLUMNS or not has_names:
        text = header.find_column(text) or find_usual_column(header.names, TEXT_NAMES) or text
        label = header.find_column(label) or find_usual_column(header.names, LABEL_NAMES)
    text = header.require_column(text, "to match the training data")
    return text, header.find_column(label) or ""


def find_usual_column(columns: list[str], usual_names: set[str]) -> str:
    """The only column that has one of `usual_names`, or else ""."""
    matches = [column for column in columns if column.casefold() in usual_names]
    return matches[0] if len(matches) == 1 else ""


def measure_variety(cells: Iterable[str]) -> tuple[int, int]:
    """A sort key that is lower for labels: they have fewer distinct values, or else are shorter."""
    return len(set(cells)), sum(len(cell) for cell in cells)


def check_not_swapped(table: RawTable, text: str, label: str) -> None:
    """Refuse labels with more words than their texts, as when the first class is called review."""

    def count_spaces(column: str) -> int:
        return sum(cell.count(" ") for cell in table.columns[column])

    if table.header.line and count_spaces(label) > count_spaces(text):
        raise table.header.make_error(
            table.header.line,
            f"as a header, this line puts the texts under {format_value(text)}, but "
            f"{format_value(label)} has more words. If it is a document, add a header above it; "
            "if not, give `label`",
        )


def check_labels_repeat(table: RawTable, label: str) -> None:
    """Refuse labels that are mostly phrases or numbers which occur only once."""
    counts = Counter(table.columns[label])
    unique = [name for name, N in counts.items() if N == 1 and (" " in name or name.isdecimal())]
    if counts.total() > 2 and len(unique) > counts.total() / 2:
        raise table.header.make_error(
            0,
            f"the labels, such as {format_value(unique[0])}, read like texts or row numbers. "
            "Put the label first, or give `label` and a header",
        )


def check_header(table: RawTable, text: str, label: str) -> None:
    """Refuse a header that is a document, or is repeated, by the rule for any table."""

    def get_values(column: str) -> Collection[str]:
        # That rule looks for the header's cells in their columns, but a text seldom recurs.
        is_document = column == text and text.casefold() not in TEXT_NAMES
        if is_document and label in table.get_values(label):
            return [text]
        return table.get_values(column)

    check_header_row(table.header, label, get_values, zip(table.get_lines(), table.columns[label]))


def check_first_document(table: RawTable, text: str, label: str) -> None:
    """In a file without a header, refuse a first line that is a title, or has unusual names."""
    counts = Counter(table.columns[label])
    first_label, first_text = next(zip(table.columns[label], table.columns[text]))
    if counts[first_label] > 1 or first_label in ("", MISSING):
        return
    is_outlier = counts.total() >= MIN_MEAN_CLASS_SIZE * len(counts)
    if not first_text or (is_outlier and len(first_text.split()) <= MAX_TITLE_WORDS):
        raise table.header.make_error(
            table.get_lines()[0],
            f"only this line has the label {format_value(first_label)}, like a title or header. "
            "Delete it, name its column with `label`, or move it down if it is a document",
        )
