"""Naive Bayes for documents (Part B of Waterloo's assignment, down to "Beyond the assignment").

Of the n training documents, N_k are in class k, and N_kw of those hold the word w. The smoothing
a is 1 for the assignment's Bernoulli model, in which each word is either present or absent:

    P(y = k) = N_k / n          P(w | k) = (N_kw + a) / (N_k + 2a)

    score(k) = log P(y = k) + sum over the words present of log P(w | k)
                            + sum over the words absent of log(1 - P(w | k))

Most words are absent. So a model scores the empty document once, and then adds a term for each
word present: log P(w | k) - log(1 - P(w | k)).
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

from BatchScoring import PredictionBatch, Scores, choose_classes
from Corpora import Corpus as Corpus
from Corpora import Document
from DocumentClassifier import DocumentClassifier
from NaiveBayes import choose_class, log_probability
from ProgressReporting import Progress, iterate_with_progress
from WordTables import TIE_DIGITS, PackedWordTable, WordCounts, WordTable
lazy from FiveFileReader import read_folder as read_folder
lazy from TextReader import read_labelled as read_labelled
lazy from TextReader import read_texts as read_texts


def count_words(corpus: Corpus, progress: Progress = None) -> tuple[list[int], WordCounts]:
    """N_k and N_kw. A document is the indexes of its distinct words."""
    by_class: list[list[Sequence[int]]] = [[] for _ in corpus.classes]
    for document, k in zip(corpus.get_word_indexes(), corpus.labels):
        if k is not None:
            by_class[k].append(document)
    N_k, N_kw = [], []
    for documents in iterate_with_progress(by_class, "counting words", progress):
        N_k.append(len(documents))
        N_kw.append(Counter(chain.from_iterable(documents)))
    return N_k, N_kw


class WordModel(DocumentClassifier):
    """A classifier of documents, which its constructor trains. A subclass gives P(w | k)."""

    def __init__(
        self, corpus: Corpus, smoothing: float | None = None, progress: Progress = None
    ) -> None:
        corpus = self.prepare_training(corpus, smoothing, progress)
        self.N_k, self.N_kw = count_words(corpus, progress)
        self.fill_tables(progress)

    @abstractmethod
    def log_prob_present(self, N_kw: int, k: int) -> float: ...

    @abstractmethod
    def log_prob_absent(self, N_kw: int, k: int) -> float: ...

    def compute_term(self, N_kw: int, k: int) -> float:
        """How much a word's presence changes score(k)."""
        return self.log_prob_present(N_kw, k) - self.log_prob_absent(N_kw, k)

    def fill_tables(self, progress: Progress = None) -> None:
        """Compute the logs. A WordTable holds a formula's value for every word and class."""
        super().fill_tables()
        n, V = sum(self.N_k), len(self.vocabulary)
        self.log_class = [log_probability(N, n, self.K, smoothing=0) for N in self.N_k]
        all_absent = WordTable(self.N_kw, V, self.log_prob_absent).sum_all_rows()
        self.log_empty = [self.log_class[k] + all_absent[k] for k in range(self.K)]
        self.terms = PackedWordTable(self.N_kw, V, self.compute_term, progress)

    def score_words(self, documents: Sequence[Collection[int]]) -> Scores:
        """score(k) of each document: log_empty[k], plus the term of each word present."""
        return self.terms.add_rows(self.log_empty, documents)

    def classify_words(self, documents: Sequence[Collection[int]]) -> PredictionBatch:
        """Each document's class is the one with the highest score, and so the highest posterior."""
        scores = self.score_words(documents)
        return PredictionBatch(scores, choose_classes(scores))

    def discriminative_words(self, top: int = 10) -> list[tuple[str, float, str]]:
        """The words whose log P(w | k) differs most by class, with that difference and class."""
        log_present = WordTable(self.N_kw, len(self.vocabulary), self.log_prob_present)
        labels = [k for k in range(self.K) if self.N_k[k] > 0]
        words = []
        for w in log_present.find_widest_rows(top, labels):  # No other word can be in the top.
            logs = log_present.get_row(w, labels)
            favoured_class = self.classes[labels[choose_class(logs)]]
            words.append((self.vocabulary[w], max(logs) - min(logs), favoured_class))
        words.sort(key=lambda word: (-round(word[1], TIE_DIGITS), word[0]))  # ties alphabetically
        return words[:top]

    def explain(self, document: Document) -> dict[str, list[float]]:
        """Each known word's term by class. Added to `log_empty`, they make the scores."""
        words = sorted(self.find_words(document))
        return {self.vocabulary[w]: self.terms.get_row(w, range(self.K)) for w in words}


class BernoulliNB(WordModel):
    """The assignment's model: every word of the vocabulary is present or absent."""

    name, smoothing = "bernoulli", 1.0

    def log_prob_present(self, N_kw: int, k: int) -> float:
        """log P(w | k) = log(N_kw + a) - log(N_k + 2a)"""
        return log_probability(N_kw, self.N_k[k], 2, self.smoothing)

    def log_prob_absent(self, N_kw: int, k: int) -> float:
        """log(1 - P(w | k)) = log(N_k - N_kw + a) - log(N_k + 2a)"""
        return log_probability(self.N_k[k] - N_kw, self.N_k[k], 2, self.smoothing)


# ==================================================================================================
# Beyond the assignment: the multinomial model (docs/text.md)
# ==================================================================================================


class MultinomialNB(WordModel):
    """Only the words present count, once each. This suits texts that differ in length.

    >>> model = MultinomialNB(Corpus(["win cash", "see you"], [1, 0], [], ["ham", "spam"]))
    >>> model.classes[model.classify("Cash for free")]
    'spam'
    """

    name, smoothing = "multinomial", 0.1

    def fill_tables(self, progress: Progress = None) -> None:
        self.word_totals = [counts.total() for counts in self.N_kw]
        super().fill_tables(progress)

    def log_prob_present(self, N_kw: int, k: int) -> float:
        """log P(w | k) = log(N_kw + a) - log(sum over v of N_kv + aV), with V words in all."""
        return log_probability(N_kw, self.word_totals[k], len(self.vocabulary), self.smoothing)

    def log_prob_absent(self, N_kw: int, k: int) -> float:
        """An absent word contributes 0 to the score."""
        return 0.0
