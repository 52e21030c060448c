"""A corpus: documents with their labels, as texts or as indexes into a vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple, Protocol, Self, cast

from CellValues import convert_to_cell
from Columns import Column, encode_column, make_item_getter
from DataFrames import is_frame
from Partition import MISSING, DataError, check_row_indexes
from ProgressReporting import Progress, iterate_with_progress
from WordTokenizer import Tokenizer, tokenize

type Document = str | Sequence[int]  # a text, or the vocabulary indexes of its distinct words

DEFAULT_COLUMNS = ("text", "label")  # the column names of a file without a header


class TrainingCorpus(Protocol):
    """A training corpus, or a model of it, that a test file must match."""

    @property
    def vocabulary(self) -> list[str]: ...

    @property
    def classes(self) -> list[str]: ...

    @property
    def columns(self) -> tuple[str, str]: ...

    @property
    def tokenize(self) -> Tokenizer: ...


class Corpus(NamedTuple):
    """Documents and their labels. While the documents are texts, the vocabulary is empty.

    A pickle stores the fields by position, so a new one goes last.
    """

    documents: Sequence[Document]
    labels: list[int | None]  # 0..K-1, or None for no label
    vocabulary: list[str]
    classes: list[str]
    unlabelled: int = 0  # how many documents were left out because they have no label
    columns: tuple[str, str] = DEFAULT_COLUMNS  # the names of the text and label columns
    ids: Mapping[str, list[str]] = frozendict()  # the ID column's cells, if there is one
    notes: Sequence[str] = ()

    @property
    def tokenize(self) -> Tokenizer:
        return tokenize

    def take(self, rows: Sequence[int]) -> Self:
        """A new corpus of the documents at these indexes."""
        check_row_indexes(rows)
        return self._replace(
            documents=[self.documents[row] for row in rows],
            labels=[self.labels[row] for row in rows],
            ids={name: [cells[row] for row in rows] for name, cells in self.ids.items()},
        )

    def select_labelled(self) -> Self:
        """This corpus without the documents that have no label."""
        rows = [row for row, k in enumerate(self.labels) if k is not None]
        omitted_count = len(self.labels) - len(rows)
        return self.take(rows)._replace(unlabelled=self.unlabelled + omitted_count)

    def get_label_column(self) -> Column:
        return encode_column(self.labels)

    def count_labels(self) -> list[int]:
        """N_k for every class k."""
        counts = Counter(self.labels)
        return [counts[k] for k in range(len(self.classes))]

    def get_actual_labels(self) -> list[int | None] | None:
        """The labels, or None if the file has no label column."""
        _, label_column = self.columns
        return self.labels if label_column else None

    def get_row_keys(self) -> list[Hashable]:
        """A key for each document that its duplicates share, or None for an empty one."""
        return [
            (document if isinstance(document, str) else tuple(sorted(document))) or None
            for document in self.documents
        ]

    def index_words(self, like: TrainingCorpus | None = None, progress: Progress = None) -> Self:
        """The texts as indexes into the vocabulary of `like`, or else into a new vocabulary."""
        if not all(isinstance(document, str) for document in self.documents):
            return self
        texts = iterate_with_progress(cast(list[str], self.documents), "finding words", progress)
        if like is None:
            index = defaultdict[str, int](count().__next__)
            documents = [add_words(tokenize(text), index) for text in texts]
            return self._replace(documents=documents, vocabulary=list(index))
        if not like.vocabulary:  # `like` still holds texts.
            return self
        known = make_index(like.vocabulary)
        documents = [tuple(find_known_words(like.tokenize(text), known)) for text in texts]
        return self._replace(documents=documents, vocabulary=list(like.vocabulary))

    def get_word_indexes(self) -> Sequence[Sequence[int]]:
        """The documents of a corpus that `index_words` returned."""
        return cast(Sequence[Sequence[int]], self.documents)


# Vocabularies


def make_index(names: list[str]) -> dict[str, int]:
    return {name: i for i, name in enumerate(names)}


def add_words(words: list[str], index: defaultdict[str, int]) -> Sequence[int]:
    """The indexes of the distinct words. `index` assigns the next number to a new word."""
    get_indexes = make_item_getter(list(dict.fromkeys(words)))
    return tuple(get_indexes(index))


def find_known_words(words: list[str], index: Mapping[str, int]) -> set[int]:
    """The indexes of the words that are in `index`."""
    indexes = set(map(index.get, words))
    indexes.discard(None)
    return cast(set[int], indexes)


# A script's values


def convert_to_documents(values: Iterable[object]) -> list[Document]:
    """A script's documents, which may be a column of a data frame, as a list."""
    if isinstance(values, str):
        raise DataError("expected a list of documents, not one text; classify takes one")
    if is_frame(values) or isinstance(values, Mapping):
        raise DataError(
            f"expected a list of documents, not a whole {type(values).__name__}. "
            "Give only the texts, as in frame['text'] or corpus.documents"
        )
    return [convert_to_document(value) for value in values]


def convert_to_document(value: object) -> Document:
    """A script's document. None and NaN are empty texts."""
    if isinstance(value, str):
        return value
    if is_frame(value) or isinstance(value, bytes | Mapping):
        raise DataError(f"a document is one text, not a {type(value).__name__}")
    if isinstance(value, Iterable):
        return tuple(value)
    text = convert_to_cell(value)
    return "" if text == MISSING else text
