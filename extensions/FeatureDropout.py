"""Dropout: some of the rows that the weights are fitted to lose the value of one feature.

Otherwise a feature that decides the class alone would leave the others' weights arbitrary, and
they are all that remains for a row that lacks it.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

from Columns import Column
from ModelTerms import TermInputs
from TrainingData import hide_values

# The fraction of the rows. The joint Gaussian takes them for rows outside its estimates, which
# matters little once there are enough rows for each feature to lose one.
DROPOUT_RATE = 0.1


def drop_values(inputs: TermInputs, features: list[str], row_count: int) -> TermInputs:
    """The `inputs`, with each feature unknown in equally many rows, drawn at random."""
    rows_per_feature = int(DROPOUT_RATE * row_count / len(features))
    drawn = Random(0).sample(range(row_count), rows_per_feature * len(features))
    dropped = {j: drawn[i :: len(features)] for i, j in enumerate(features)}

    def get_categories(j: str) -> Column:
        return hide_values(inputs.get_categories(j), dropped[j])

    def get_floats(get_column: Callable[[str], Sequence[float]], j: str) -> list[float]:
        numbers = list(get_column(j))
        for row in dropped[j]:
            numbers[row] = math.nan
        return numbers

    return TermInputs(
        get_categories,
        partial(get_floats, inputs.get_numbers),
        partial(get_floats, inputs.get_scaled),
    )
