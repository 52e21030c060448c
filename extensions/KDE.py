"""Kernel density estimation, for use in place of the Gaussian: NaiveBayes(p, density=KDE(3)).

With bandwidth h, the density of x given the samples x_1..x_n is

    f(x) = 1 / (n h sqrt(2 pi)) * sum over i of exp(-z_i^2 / 2),   z_i = (x - x_i) / h

Summed as written, that costs n terms for every x. Two shortcuts keep log f within 1e-6 of it.

First, neighbouring samples share a bin. If x lies t bandwidths from a bin's centre and a sample
lies d from it, then

    exp(-(t - d)^2 / 2) = exp(-t^2 / 2) * exp(-d^2 / 2) * exp(t d)

and the power series of exp(t d) turns the whole bin into one polynomial in t. The series is
accurate while |t d| is small, so a distant x uses narrower bins.

Second, where the samples are dense, so are the x. There the line is cut into cells, log f is
summed at a few nodes in each, and a polynomial through those gives the rest of the cell.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from operator import mul

from NaiveBayes import Sample
from Partition import DataError, format_value

# The bins
MAX_TD = 1.9  # Bins are so narrow that |t d| stays about this small.
SERIES_LENGTH = 15  # With |t d| <= 2, the series is within 2e-7 of exp(t d), relatively.
MAX_OMITTED = 1e-7  # the fraction of the density that samples beyond the cutoff may hold
NEAR_DISTANCE = 2  # The widest bins serve every x that has a sample within this many bandwidths.
FAR_DISTANCE = 1e8  # Beyond this many bandwidths, all but the nearest sample round to 0.

# The cells
CELL_WIDTH = 2  # in bandwidths
NODE_COUNT = 16  # A cell with fewer samples than nodes is unlikely to repay its polynomial.
FIT_TOLERANCE = 2e-8  # the most that the last terms of a cell's polynomial may add to log f
MIN_CELL_FLOATS = 1e9  # A cell with fewer floats in it cannot represent its nodes exactly enough.
# Chebyshev's nodes in 0..1. They are denser at the ends, where evenly spaced ones would fit badly.
NODES = [(1 - math.cos(math.pi * (i + 0.5) / NODE_COUNT)) / 2 for i in range(NODE_COUNT)]

type Polynomial = list[tuple[float, float]]  # Newton's form: (node, slope), the last node first


class KDE:
    """Fits kernel densities. With no bandwidth given, each uses `estimate_bandwidth`."""

    def __init__(self, bandwidth: float | None = None) -> None:
        if bandwidth is not None and not 0 < bandwidth < math.inf:
            raise DataError(f"`bandwidth` must be a number above 0, not {format_value(bandwidth)}")
        self.bandwidth = bandwidth

    def __call__(self, sample: Sample) -> KernelDensity:
        numbers = sorted(sample.values)
        return KernelDensity(Counter(numbers), self.bandwidth or estimate_bandwidth(sample))

    def __repr__(self) -> str:
        return f"KDE({self.bandwidth or ''})"


def estimate_bandwidth(sample: Sample) -> float:
    """Silverman's bandwidth for roughly normal data, 1.06 sd n^(-1/5)."""
    h = 1.06 * sample.sd * math.pow(sample.n, -0.2)
    return max(h, math.ulp(0))  # The smallest sd would round it to 0.


class KernelDensity:
    """The log density of some samples, given as counts of their values in ascending order."""

    def __init__(self, counts: Counter[float], h: float) -> None:
        self.values = list(counts)
        self.weights = list(counts.values())
        self.h = h
        n = sum(self.weights)
        self.log_scale = -math.log(n) - math.log(h) - math.log(math.tau) / 2
        # Samples with z^2 this much above the nearest one's are negligible, even all together.
        self.margin = 2 * math.log(n / MAX_OMITTED)

    def __call__(self, xs: Sequence[float]) -> list[float]:
        known = {x: self.interpolate_log_density(x) for x in set(xs)}
        return [known[x] for x in xs]

    def __repr__(self) -> str:
        return f"KernelDensity(n={sum(self.weights)}, bandwidth={self.h:.6g})"

    def __getstate__(self) -> dict[str, object]:
        caches = ("levels", "polynomials")
        return {name: value for name, value in vars(self).items() if name not in caches}

    # Summing the bins

    @cached_property
    def levels(self) -> dict[int, Bins]:
        """A cache of the bins. Each level's are half as wide as the previous level's."""
        return {}

    def compute_log_density(self, x: float) -> float:
        """log f(x), from the bins within the cutoff distance of x."""
        values, h = self.values, self.h
        nearest = self.find_nearest(x)
        z = abs(x - values[nearest]) / h
        log_nearest = self.log_scale - z * z / 2  # log f(x), if that sample were the only one
        if z > FAR_DISTANCE:
            return log_nearest
        cutoff = math.sqrt(z * z + self.margin)  # in bandwidths
        # Rounding must not put the nearest sample itself beyond the cutoff.
        first = min(nearest, bisect_left(values, x - cutoff * h))
        last = max(nearest, bisect_right(values, x + cutoff * h) - 1)
        return log_nearest + math.log(self.get_bins(cutoff).sum_kernels(x, z, first, last))

    def find_nearest(self, x: float) -> int:
        """The index of the sample nearest to x."""
        above = bisect_left(self.values, x)
        below = above - 1
        if above == 0:
            return above
        if above == len(self.values):
            return below
        return below if x - self.values[below] < self.values[above] - x else above

    def get_bins(self, cutoff: float) -> Bins:
        """Bins that are narrow enough for any t within this cutoff."""
        usual_cutoff = math.sqrt(NEAR_DISTANCE**2 + self.margin)
        level = max(0, math.ceil(math.log2(cutoff / usual_cutoff)))
        if level not in self.levels:
            self.levels[level] = Bins(self, radius=MAX_TD / (usual_cutoff * 2**level))
        return self.levels[level]

    # Interpolating in the cells

    @cached_property
    def polynomials(self) -> dict[float, Polynomial]:
        """A cache of the polynomials of the dense cells."""
        return {}

    def interpolate_log_density(self, x: float) -> float:
        """log f(x), from the polynomial of x's cell if it has one."""
        cell, u = divmod((x - self.values[0]) / self.h / CELL_WIDTH, 1)  # u runs from 0 to 1.
        polynomial = self.polynomials.get(cell)
        if polynomial is None:
            polynomial = self.fit_cell(cell)
        if not polynomial:
            return self.compute_log_density(x)
        y = 0.0
        for node, slope in polynomial:  # Horner's rule
            y = y * (u - node) + slope
        return y

    def fit_cell(self, cell: float) -> Polynomial:
        """The polynomial for log f in a cell. It is empty unless the cell is dense and smooth."""
        width = self.h * CELL_WIDTH
        low = self.values[0] + cell * width
        sample_count = bisect_left(self.values, low + width) - bisect_left(self.values, low)
        if sample_count < NODE_COUNT or width < MIN_CELL_FLOATS * math.ulp(low):
            return []  # This is not cached, as the number of empty cells is unbounded.
        slopes = compute_divided_differences(
            [self.compute_log_density(low + width * node) for node in NODES]
        )
        # The term of degree i adds about slope / 4^i. If the last two are negligible, it fits.
        last_terms = max(abs(slopes[-2]), abs(slopes[-1])) / 4 ** (NODE_COUNT - 2)
        self.polynomials[cell] = (
            list(zip(NODES, slopes))[::-1] if last_terms < FIT_TOLERANCE else []
        )
        return self.polynomials[cell]


def compute_divided_differences(heights: list[float]) -> list[float]:
    """The slopes of Newton's polynomial with these heights at the NODES.

    p(u) = slopes[0] + (u - NODES[0]) * (slopes[1] + (u - NODES[1]) * (slopes[2] + ...))
    """
    slopes = list(heights)
    for degree in range(1, NODE_COUNT):
        for i in reversed(range(degree, NODE_COUNT)):
            slopes[i] = (slopes[i] - slopes[i - 1]) / (NODES[i] - NODES[i - degree])
    return slopes


class Bins:
    """The sorted samples, cut into runs no wider than two radii (in bandwidths).

    starts[b]  the index of bin b's first sample
    series[b]  what `expand_series` gives for bin b, once that has been needed
    """

    def __init__(self, density: KernelDensity, radius: float) -> None:
        self.values, self.weights, self.h = density.values, density.weights, density.h
        self.series: dict[int, tuple[float, float, list[float]]] = {}
        self.starts = [0]
        width = 2 * radius * self.h
        while self.starts[-1] < len(self.values):
            low = self.values[self.starts[-1]]
            end = bisect_right(self.values, low + width)
            if self.values[end - 1] - low > width:  # low + width was rounded up.
                end -= 1
            self.starts.append(end)

    def find_bin(self, sample: int) -> int:
        return bisect_right(self.starts, sample) - 1

    def expand_series(self, b: int) -> tuple[float, float, list[float]]:
        """Bin b's lowest value, the bandwidths from there to its centre, and its coefficients.

        That of t^p is the sum over the samples of exp(-d^2 / 2) d^p / p!. The highest p is first.
        """
        members = slice(self.starts[b], self.starts[b + 1])
        values, weights, h = self.values[members], self.weights[members], self.h
        low = values[0]
        centre = (values[-1] - low) / h / 2
        if len(values) == 1:  # Its d is 0, so only t^0 is left.
            return low, centre, [float(weights[0])]
        ds = [(value - low) / h - centre for value in values]
        terms = [weight * math.exp(-d * d / 2) for weight, d in zip(weights, ds)]
        coefficients = [sum(terms)]
        for p in range(1, SERIES_LENGTH):
            terms = list(map(mul, terms, ds))
            coefficients.append(sum(terms) / math.factorial(p))
        return low, centre, coefficients[::-1]

    def sum_kernels(self, x: float, z: float, first: int, last: int) -> float:
        """The kernels at x of the bins that hold samples first..last.

        They are summed as multiples of the nearest one, exp(-z^2 / 2), and so cannot underflow.
        """
        total = 0.0
        for b in range(self.find_bin(first), self.find_bin(last) + 1):
            if b not in self.series:
                self.series[b] = self.expand_series(b)
            low, centre, coefficients = self.series[b]
            t = (x - low) / self.h - centre
            polynomial = 0.0
            for coefficient in coefficients:  # Horner's rule
                polynomial = polynomial * t + coefficient
            total += polynomial * math.exp((z - t) * (z + t) / 2)
        return total
