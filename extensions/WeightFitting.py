"""Learning the terms' weights w and the classes' biases b. They minimize

    - sum over rows of log P(the row's own class | x)  +  RIDGE (|w - prior weights|^2 + |b|^2)

subject to w >= 0. A negative weight would cancel part of another term, and so invert the prediction
whenever that term's value is missing. Each row is left out of the terms that score it, or a feature
could earn its weight by memorizing rows. The problem is convex, so descent finds the one optimum.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import sumprod
from operator import sub, truediv
from random import Random

from LBFGS import Evaluation, find_minimum
from LinearAlgebra import Vector, add_scaled
from ModelTerms import CandidateClasses, Term, TermInputs, WeightedTerm
from PackedVectors import ENTRY_SCALE, PackedVectors, convert_to_fixed_point, transpose_rows
from ProgressReporting import Progress, iterate_with_progress

TOLERANCE = 2e-5  # A step that lowers the loss by fewer nats for each row is the last.
RIDGE = 1.5  # a Gaussian prior on each weight, with a standard deviation of about 0.6
CURVATURE_SAMPLE_SIZE = 100
MAX_MARGIN = 500.0  # Only a step that overshoots reaches this; exp would soon overflow.


def fit_weights(
    priors: Sequence[WeightedTerm],
    inputs: TermInputs,
    classes: CandidateClasses,
    K: int,
    progress: Progress = None,
) -> tuple[list[WeightedTerm], Vector]:
    """The terms with their learned weights, and the K biases."""
    terms = [term for term, _ in priors]
    margins = (
        compute_margins(term, inputs, classes)
        for term in iterate_with_progress(terms, "scoring terms", progress)
    )
    start = [weight for _, weight in priors] + [0.0] * K
    loss = LogLoss(margins, classes, start)
    lower_bounds = [0.0] * len(terms) + [-math.inf] * K
    tolerance = TOLERANCE * len(classes[0])
    point = find_minimum(loss.evaluate_point, start, lower_bounds, tolerance, progress)
    return list(map(WeightedTerm, terms, point)), point[-K:]


def compute_margins(term: Term, inputs: TermInputs, classes: CandidateClasses) -> Vector:
    """For each comparison, the term of the negative class less that of the row's own class."""
    own, *negatives = term.score_left_out(inputs, classes)
    return [*map(sub, scores, own) for scores in negatives]


def draw_candidate_classes(labels: list[int], negative_count: int) -> CandidateClasses:
    """The labels, and for each row `negative_count` other classes.

    Negative classes drawn at random lead to the same weights as all of them would, given enough
    rows (McFadden, 1978), so thousands of classes cost no more than ten.
    """
    classes, rng = sorted(set(labels)), Random(0)
    if negative_count == len(classes) - 1:
        candidates = {y: [y, *[k for k in classes if k != y]] for y in classes}
        return list(zip(*map(candidates.__getitem__, labels)))
    by_row = []
    for y in labels:
        negatives = [k for k in rng.sample(classes, negative_count + 1) if k != y]
        by_row.append([y, *negatives[:negative_count]])
    return list(zip(*by_row))


class LogLoss:
    """The function to minimize, of one vector that holds w and then b.

    A comparison is a row of class y and a negative class k. With score(k) - score(y) as its margin,

        -log P(y | x) = log(1 + the sum of exp(margin) over the row's comparisons)

    The classes' frequencies among these rows stand in for P(y = k). So the weights learn only the
    features' evidence, and suit any priors.
    """

    def __init__(self, margins: Iterable[Vector], classes: CandidateClasses, start: Vector) -> None:
        labels, *negatives = classes
        self.start, self.n, self.negative_count = start, len(labels), len(negatives)
        self.class_sizes = Counter(labels)
        self.pairs = [*zip(labels, ks) for ks in negatives]
        rows = list(map(convert_to_fixed_point, margins))
        self.K = len(start) - len(rows)
        self.margins = transpose_rows(rows)  # indexed [comparison][term]
        self.by_term, self.by_comparison = PackedVectors(rows), PackedVectors(self.margins)

    def evaluate_point(self, point: Vector) -> Evaluation:
        w, b, n = point[: -self.K], point[-self.K :], self.n
        offsets = {k: math.log(size) + b[k] for k, size in self.class_sizes.items()}
        margins = [
            margin + offsets[k] - offsets[y]
            for margin, (y, k) in zip(self.by_term.sum_multiples(w), self.pairs)
        ]
        odds = [math.exp(margin if margin < MAX_MARGIN else MAX_MARGIN) for margin in margins]
        totals = list(map(sum, zip([1.0] * n, *[odds[i : i + n] for i in range(0, len(odds), n)])))
        loss = sum(map(math.log, totals))

        # The derivative of the loss by a margin is the probability of its negative class.
        P = list(map(truediv, odds, totals * self.negative_count))
        bias_gradient = [0.0] * self.K
        for (y, k), P_k in zip(self.pairs, P):
            bias_gradient[k] += P_k
            bias_gradient[y] -= P_k
        gradient = self.by_comparison.sum_multiples(P) + bias_gradient

        deviation = list(map(sub, point, self.start))
        return Evaluation(
            loss + RIDGE * sumprod(deviation, deviation),
            add_scaled(gradient, 2 * RIDGE, deviation),
            [curvature + 2 * RIDGE for curvature in self.estimate_curvatures(P)],
        )

    def estimate_curvatures(self, P: Vector) -> Vector:
        """For each weight, the sum of P margin^2, from comparisons drawn in proportion to P.

        A term's largest margins mostly have P = 0. Counting those would stall its weight.
        """
        cumulative = list(accumulate(P))
        interval = cumulative[-1] / CURVATURE_SAMPLE_SIZE
        drawn = [
            bisect_left(cumulative, (i + 0.5) * interval) for i in range(CURVATURE_SAMPLE_SIZE)
        ]
        by_term = zip(*[self.margins[i] for i in drawn])
        curvatures = [interval * (math.hypot(*margins) / ENTRY_SCALE) ** 2 for margins in by_term]
        return curvatures + [
            2 * cumulative[-1] * self.class_sizes[k] / self.n for k in range(self.K)
        ]
