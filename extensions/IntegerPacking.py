"""Adding K numbers with one integer addition: a shortcut for models with many classes.

To add (1, 20) and (3, 4), one can add 001020 and 003004, and read (4, 24) from the result. In the
same way, one long integer holds a 64-bit fixed-point number for each class.

>>> packer = FixedPointPacker(K=2, max_total=31)
>>> total = packer.pack([1, 20]) + packer.pack([3, 0]) + packer.pack_one(4, k=1)
>>> [units * packer.unit for units in packer.unpack([total])]
[4.0, 24.0]
"""

import sys
from array import array
from collections.abc import Iterable
lazy import struct


class FixedPointPacker:
    """Packs K non-negative numbers, whose sums stay at or below `max_total`, into an integer."""

    def __init__(self, K: int, max_total: float) -> None:
        self.K = K
        self.unit = (1 + max_total) / 2**63  # The spare 64th bit absorbs rounding.

    def pack(self, values: Iterable[float]) -> int:
        """One integer, in which class k's value, counted in units, is shifted left by 64 k bits."""
        units = [round(value / self.unit) for value in values]
        return int.from_bytes(struct.pack(f"<{self.K}Q", *units), "little")

    def pack_one(self, value: float, k: int) -> int:
        """`pack` for values that are 0 in every class but k."""
        return round(value / self.unit) << (64 * k)

    def unpack(self, totals: Iterable[int]) -> array[int]:
        """The K numbers in each of the `totals`, in units, concatenated."""
        units = array("Q", b"".join([total.to_bytes(8 * self.K, "little") for total in totals]))
        if sys.byteorder == "big":
            units.byteswap()
        return units
