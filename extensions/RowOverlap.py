"""Detecting a test file that starts with the last rows of its training file."""

from ColumnarPartition import get_table
from Partition import Partition

MIN_DISTINCT_ROWS = 10  # Fewer could be equal by chance.


def count_shared_rows(training: Partition, test: Partition) -> int:
    """How many of the last training rows are the first test rows, or 0 if it could be chance."""
    features = list(training.F)
    training_hashes, test_hashes = hash_rows(training, features), hash_rows(test, features)
    count = compute_overlap(training_hashes[-test.n :], test_hashes)
    return count if len(set(test_hashes[:count])) >= MIN_DISTINCT_ROWS else 0


def hash_rows(partition: Partition, features: list[str]) -> list[int]:
    table = get_table(partition, features)
    columns = [table.labels.get_cells(), *(table.get_categories(j).get_cells() for j in features)]
    return [hash(row) for row in zip(*columns)]


def compute_overlap(first: list[int], second: list[int]) -> int:
    """The length of the longest suffix of `first` that is a prefix of `second`.

    This is the prefix function of Knuth, Morris and Pratt.

    >>> compute_overlap([1, 2, 1, 2, 1], [1, 2, 1, 3])
    3
    """
    items = [*second, None, *first]  # No match can span the None.
    match_lengths = [0]  # for each index, the longest prefix of `items` that also ends there
    for item in items[1:]:
        length = match_lengths[-1]
        while length > 0 and items[length] != item:
            length = match_lengths[length - 1]  # the next longest match, which `item` may extend
        if items[length] == item:
            length += 1
        match_lengths.append(length)
    return match_lengths[-1]
