"""What the text models share besides their formulas: checking input, batching and pickling."""

import operator
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import Any, TypedDict

from BatchClassifier import BatchClassifier
from BatchScoring import Scores
from Corpora import (
    Corpus,
    Document,
    convert_to_document,
    convert_to_documents,
    find_known_words,
    make_index,
)
from NaiveBayes import MAX_SMOOTHING
from Partition import MAX_CLASSES, DataError, format_value, format_values
from ProgressReporting import Progress
from WordTables import WordCounts
from WordTokenizer import Tokenizer
lazy import Migrations

BATCH_SIZE = 32  # documents, few enough for their scores to stay in the processor's cache


class TextModelState(TypedDict):
    """What is stored of a model. Its tables are larger, and follow from this."""

    smoothing: float
    vocabulary: list[str]
    classes: list[str]
    columns: tuple[str, str]
    tokenize: Tokenizer
    N_k: list[int]
    N_kw: WordCounts


class DocumentClassifier(BatchClassifier[Document]):
    """Turns documents into sets of word indexes, which a subclass scores."""

    name: str  # as --model spells it
    smoothing: float  # A subclass sets its default.
    N_k: list[int]

    def prepare_training(
        self, corpus: Corpus, smoothing: float | None, progress: Progress
    ) -> Corpus:
        """Check and store the constructor's arguments. Return the labelled documents as indexes."""
        self.smoothing = self.smoothing if smoothing is None else smoothing
        if not 0 < self.smoothing <= MAX_SMOOTHING:  # At 0, one rare word would exclude a class.
            raise DataError(f"`smoothing` for text must be above 0, up to 1e100, not {smoothing}")
        corpus = validate_corpus(corpus).select_labelled().index_words(progress=progress)
        if not corpus.vocabulary or not corpus.labels:
            raise DataError("the training documents hold no words, so there is nothing to learn")
        self.vocabulary, self.classes = list(corpus.vocabulary), list(corpus.classes)
        self.columns, self.tokenize = corpus.columns, corpus.tokenize
        return corpus

    def fill_tables(self, progress: Progress = None) -> None:
        """Derive the attributes that are not stored. A subclass adds its log probabilities."""
        self.K, self.class_counts = len(self.classes), self.N_k
        self.index = make_index(self.vocabulary)

    @abstractmethod
    def score_words(self, documents: Sequence[Collection[int]]) -> Scores:
        """The scores, indexed [k][document], given the indexes of each one's distinct words."""

    def find_words(self, document: Document) -> set[int]:
        """The indexes of a document's distinct words. A word outside the vocabulary is skipped."""
        document = convert_to_document(document)
        if isinstance(document, str):
            return find_known_words(self.tokenize(document), self.index)
        return validate_word_indexes(document, len(self.vocabulary))

    def iterate_examples(self, examples: Iterable[Document]) -> Iterator[Document]:
        return iter(convert_to_documents(examples))

    def score_batch(self, examples: Iterable[Document]) -> Iterator[Scores]:
        for documents in batched(self.iterate_examples(examples), BATCH_SIZE):
            yield self.score_words([self.find_words(document) for document in documents])

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in TextModelState.__annotations__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Migrations.restore_text_model(self, state)


def validate_corpus(corpus: Corpus) -> Corpus:
    """A script's corpus, with its documents and labels as lists."""
    if not isinstance(corpus, Corpus):
        raise DataError(
            f"a text model learns from a Corpus, not a {type(corpus).__name__}. "
            "Read a file or a data frame with read_labelled, or make "
            "Corpus(texts, labels, [], classes)"
        )
    documents, labels = convert_to_documents(corpus.documents), list(corpus.labels)
    K = len(corpus.classes)
    if K > MAX_CLASSES:
        raise DataError(f"{K:,} classes are over the limit of {MAX_CLASSES:,}")
    if len(documents) != len(labels):
        raise DataError(f"there are {len(documents)} documents but {len(labels)} labels")
    if invalid_labels := set(labels) - {None, *range(K)}:
        raise DataError(f"the label {format_value(invalid_labels.pop())} is outside 0..{K - 1}")
    return corpus._replace(documents=documents, labels=labels)


def validate_word_indexes(document: Sequence[int], V: int) -> set[int]:
    """A script's word indexes as a set. A list of texts is refused."""
    with suppress(TypeError):  # operator.index raises this for all but integers.
        words = set(map(operator.index, document))
        if not words or (min(words) >= 0 and max(words) < V):
            return words
    expected = f"a document is one text, or word indexes in 0..{V - 1}"
    raise DataError(f"{expected}, but this one holds {format_values(document, 3)}")
