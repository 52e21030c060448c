"""Linear combinations of vectors as long integers, which is several times as fast as floats.

To add (1, 20) and twice (3, 4), one can add 001020 and twice 003004, and read (7, 28) off the
result. In the same way, one integer holds a whole vector, in 64-bit fixed-point fields.
"""

import math
import sys
from array import array
from collections.abc import Sequence
from itertools import compress
from math import sumprod

from LinearAlgebra import Vector

MAX_ENTRY = 2.0**13  # Entries are clipped to this size,
ENTRY_SCALE = 2.0**20  # and stored as multiples of its inverse.
COEFFICIENT_SUM = 2.0**29  # A vector is scaled to this sum of sizes, so no field can overflow.
SIGN_BIT = 1 << 63


def convert_to_fixed_point(vector: Sequence[float]) -> array[int]:
    if math.hypot(*vector) > MAX_ENTRY:
        vector = [MAX_ENTRY if x > MAX_ENTRY else max(x, -MAX_ENTRY) for x in vector]
    return array("q", [math.floor(x * ENTRY_SCALE) for x in vector])


def transpose_rows(rows: Sequence[array[int]]) -> list[array[int]]:
    entries, width = array("q", b"".join(rows)), len(rows[0])
    return [entries[column::width] for column in range(width)]


class PackedVectors:
    """Vectors of equal length, each as the sum of its entries times 2 ** (64 x their index)."""

    def __init__(self, vectors: Sequence[array[int]]) -> None:
        self.length = len(vectors[0])
        self.sign_bits = int.from_bytes(array("Q", [SIGN_BIT] * self.length), sys.byteorder)
        # Flipping a field's sign bit adds 2 ** 63 to its two's complement value.
        self.integers = [
            (int.from_bytes(vector, sys.byteorder) ^ self.sign_bits) - self.sign_bits
            for vector in vectors
        ]

    def sum_multiples(self, coefficients: Sequence[float]) -> Vector:
        """The sum of each vector times its coefficient."""
        total = sum(map(abs, coefficients))
        scale = COEFFICIENT_SUM / max(total, 1e-100)
        factors = [math.floor(coefficient * scale + 0.5) for coefficient in coefficients]
        packed = int(sumprod(filter(None, factors), compress(self.integers, factors)))
        fields = ((packed + self.sign_bits) ^ self.sign_bits).to_bytes(
            8 * self.length, sys.byteorder
        )
        unit = 1 / (scale * ENTRY_SCALE)
        return [field * unit for field in array("q", fields)]
