"""Reading a corpus from a file or a data frame. docs/text.md states the rules."""

import os
from collections.abc import Iterable, Mapping

from BlockReader import open_blocks
from Categories import read_labels
from CellValues import convert_to_cell
from Corpora import Corpus, TrainingCorpus
from DataFrames import Frame, split_records
from Partition import (
    DataError,
    Filename,
    Header,
    Name,
    Names,
    ReadOptions,
    check_label_column,
    parse_na,
    select_columns,
)
from ProgressReporting import Progress
from RawTables import RawTable
from Roles import infer_classes
from TextColumns import EMPTY_TEXTS, check_first_document, choose_columns, match_columns
from TextFiles import split_text_file

type Records = Frame | Iterable[Mapping[str, object]]

PANDAS_UNNAMED = "Unnamed: "  # how pandas starts the name of a column that had none


def read_labelled(
    filename: Filename | Records,
    like: TrainingCorpus | None = None,
    encoding: str | None = None,
    progress: Progress = None,
    *,
    text: Name | None = None,
    label: Name | None = None,
    id: Name | None = None,
    na: Names = None,
    classes: Iterable[object] | None = None,
) -> Corpus:
    """The labelled rows of `read_texts`, as indexes into a new vocabulary or that of `like`."""
    corpus = read_texts(
        filename,
        like,
        text,
        label=label,
        id=id,
        na=na,
        classes=classes,
        encoding=encoding,
        progress=progress,
    ).select_labelled()
    if not corpus.labels:
        source = filename if isinstance(filename, str | os.PathLike) else "the table"
        raise DataError(f"{source} has no labelled documents")
    return corpus.index_words(like, progress)


def read_texts(
    filename: Filename | Records,
    like: TrainingCorpus | None = None,
    text: Name | None = None,
    *,
    label: Name | None = None,
    id: Name | None = None,
    na: Names = None,
    classes: Iterable[object] | None = None,
    encoding: str | None = None,
    progress: Progress = None,
) -> Corpus:
    """Every row of a file, a data frame or dictionaries, labelled or not, as a string.

    `text` names the column of texts. `Partition.ReadOptions` explains the other keywords.
    """
    text = "" if text is None else str(text)
    label = "" if label is None else str(label)
    given_classes = [] if classes is None else [convert_to_cell(name) for name in classes]
    if like:
        text, label = text or like.columns[0], label or like.columns[1]
        given_classes = list(like.classes)
    if isinstance(filename, str | os.PathLike):
        with open_blocks(filename, encoding, progress) as file:
            given_names = {text.casefold(), label.casefold()} - {""}
            table = split_text_file(file, given_names, like.classes if like else None)
        has_names = bool(table.header.line) or table.header.is_arff
    else:
        table, has_names = split_records(filename), True

    header, missing_words = table.header, parse_na(na)
    table.get_lines()  # This refuses a file without rows.
    id_column = header.require_optional_column(id, "to name the rows")
    if like:
        text, label = match_columns(header, text, label, has_names)
        class_names = given_classes
    else:
        options = ReadOptions(label=label, id=id, drop=find_overflow_columns(header))
        selection = select_columns(header, options, table.get_values)
        text, label = choose_columns(table, selection.candidates, text, selection.label or "")
        if not has_names:
            check_first_document(table, text, label)
        class_names = given_classes or infer_classes(table, label, missing_words)
        check_label_column(header, label, class_names, selection)
    return Corpus(
        documents=join_texts(table, text),
        labels=read_labels(table, label, class_names, missing_words, given_classes).get_cells(),
        vocabulary=[],
        classes=class_names,
        columns=(text, label),
        ids={id_column: list(table.columns[id_column])} if id_column else {},
        notes=header.notes,
    )


def find_overflow_columns(header: Header) -> list[str]:
    """The columns without a name, to the right of all the others."""
    overflow = []
    for name in reversed(header.names[1:]):
        if name not in header.unnamed and PANDAS_UNNAMED not in name:
            break
        overflow.append(name)
    return overflow[::-1]


def join_texts(table: RawTable, column: str) -> list[str]:
    """A column's texts. In the last named one, a spreadsheet may have split them at commas."""
    overflow = find_overflow_columns(table.header)
    texts: Iterable[str] = table.columns[column]
    if overflow and column == table.header.names[-len(overflow) - 1]:
        rows = zip(texts, *[table.columns[name] for name in overflow])
        texts = [f"{table.header.separator} ".join(part for part in row if part) for row in rows]
    return ["" if text in EMPTY_TEXTS else text for text in texts]
