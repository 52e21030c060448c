"""Tables with a row for each word and a column for each class: the text models' speed shortcuts.

A table's entry for word w and class k is `formula(N_kw, k)`. Most words share their count with
many others, so the formula is evaluated once for each distinct count.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from heapq import heappop, heappush
from itertools import chain

from BatchScoring import Scores
from IntegerPacking import FixedPointPacker
from Partition import DataError
from ProgressReporting import Progress, iterate_with_progress

type WordCounts = list[Counter[int]]  # N_kw, indexed [k][w], without its zeros
type Formula = Callable[[int, int], float]  # of N_kw and k

MAX_PACKED_ENTRIES = 60_000_000  # classes x words that several classes hold, at 8 bytes each
TIE_DIGITS = 9  # Rounded to this many decimals, logs that are equal in theory are equal.


class WordTable:
    """`formula(N_kw[k][w], k)` for each of V words w, and each class k."""

    def __init__(self, N_kw: WordCounts, V: int, formula: Formula) -> None:
        self.N_kw, self.V = N_kw, V
        self.entry_by_count = [
            {N: formula(N, k) for N in {0, *counts.values()}} for k, counts in enumerate(N_kw)
        ]

    def get_row(self, w: int, labels: Iterable[int]) -> list[float]:
        """Word w's entries for these classes."""
        return [self.entry_by_count[k][self.N_kw[k].get(w, 0)] for k in labels]

    def sum_all_rows(self) -> list[float]:
        """For each class, the sum of the entries of all V words."""
        sums = []
        for entries, counts in zip(self.entry_by_count, self.N_kw):
            frequencies = Counter(counts.values())
            frequencies[0] = self.V - len(counts)
            sums.append(math.fsum(entries[N] * frequencies[N] for N in frequencies))
        return sums

    def find_widest_rows(self, row_count: int, labels: list[int]) -> list[int]:
        """The `row_count` words whose entries for `labels` have the widest range, and any ties."""
        if row_count < 0:
            raise DataError(f"`top` must be at least 0, not {row_count}")
        if row_count == 0:
            return []
        bounds = self.bound_ranges(labels)
        ranges: dict[int, float] = {}
        widest: list[float] = []  # a min-heap of at most row_count ranges
        for w in sorted(range(self.V), key=bounds.__getitem__, reverse=True):
            if len(widest) == row_count and round(bounds[w], TIE_DIGITS) < widest[0]:
                break  # The remaining words have still lower bounds.
            entries = self.get_row(w, labels)
            ranges[w] = round(max(entries) - min(entries), TIE_DIGITS)
            heappush(widest, ranges[w])
            if len(widest) > row_count:
                heappop(widest)
        return [w for w in ranges if ranges[w] >= widest[0]]

    def bound_ranges(self, labels: list[int]) -> list[float]:
        """An upper bound on each row's range, for a formula that rises with the count."""
        zero_entries = [self.entry_by_count[k][0] for k in labels]
        row_maxima = [max(zero_entries)] * self.V
        for k in labels:
            entries = self.entry_by_count[k]
            for w, N in self.N_kw[k].items():
                if entries[N] > row_maxima[w]:
                    row_maxima[w] = entries[N]
        table_minimum = min(zero_entries)
        return [maximum - table_minimum for maximum in row_maxima]


class PackedWordTable(WordTable):
    """A table that adds up rows for all K classes at once. Its formula must rise with the count.

    Each row is one packed integer. Class k's field holds how far the entry exceeds that for a
    count of 0. This excess is never negative, and mostly 0.
    """

    def __init__(self, N_kw: WordCounts, V: int, formula: Formula, progress: Progress) -> None:
        check_packed_size(N_kw, V)
        super().__init__(N_kw, V, formula)
        self.zero_entries = [entries[0] for entries in self.entry_by_count]
        max_excess = max(max(entries.values()) - entries[0] for entries in self.entry_by_count)
        self.packer = FixedPointPacker(len(N_kw), max_total=V * max_excess)
        self.rows = rows = [0] * V
        for k in iterate_with_progress(range(len(N_kw)), "training", progress):
            entries = self.entry_by_count[k]
            fields = {N: self.packer.pack_one(entries[N] - entries[0], k) for N in entries}
            for w, N in N_kw[k].items():
                # Most words are in one class only. They share one integer, which saves memory.
                rows[w] = rows[w] | fields[N] if rows[w] else fields[N]

    def add_rows(self, initial: list[float], documents: Sequence[Collection[int]]) -> Scores:
        """initial[k] plus the entries of a document's words, indexed [k][document]."""
        sums, unit = [], self.packer.unit
        for words in documents:
            excesses = self.packer.unpack([sum(map(self.rows.__getitem__, words))])
            length, parts = float(len(words)), zip(initial, self.zero_entries, excesses)
            sums.append([start + length * zero + excess * unit for start, zero, excess in parts])
        return list(zip(*sums))


def check_packed_size(N_kw: WordCounts, V: int) -> None:
    """Refuse counts whose packed rows would take too much memory."""
    K = len(N_kw)
    if K * V <= MAX_PACKED_ENTRIES:
        return
    class_count_by_word = Counter(chain.from_iterable(N_kw))
    shared_count = sum(1 for class_count in class_count_by_word.values() if class_count > 1)
    if K * shared_count > MAX_PACKED_ENTRIES:
        raise DataError(
            f"{K:,} classes times the {shared_count:,} words that several of them hold are over "
            f"the limit of {MAX_PACKED_ENTRIES:,}. Does `label` name the right column?"
        )
