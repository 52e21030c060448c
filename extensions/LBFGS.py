"""Minimization of a convex function with lower bounds, by projected L-BFGS."""

from collections import deque
from collections.abc import Callable, Iterable
from math import sumprod
from operator import mul, sub, truediv
from typing import NamedTuple

from LinearAlgebra import Vector, add_scaled
from ProgressReporting import Progress, iterate_with_progress

MAX_ITERATIONS = 50
MAX_HALVINGS = 30
HISTORY_LENGTH = 10  # the past steps from which the curvature is estimated


class Evaluation(NamedTuple):
    """A function at one point."""

    value: float
    gradient: Vector
    curvatures: Vector  # the second derivative along each coordinate: positive, and approximate


def find_minimum(
    f: Callable[[Vector], Evaluation],
    x: Vector,
    lower_bounds: Vector,
    tolerance: float,
    progress: Progress = None,
) -> Vector:
    """The x >= lower_bounds that minimizes f. A step that gains at most `tolerance` is the last."""
    value, gradient, curvatures = f(x)
    history = deque[tuple[Vector, Vector]](maxlen=HISTORY_LENGTH)
    for _ in iterate_with_progress(range(MAX_ITERATIONS), "learning weights", progress):
        # A coordinate that descent would move below its bound is fixed there for this step.
        is_free = [x_i > bound or g < 0 for x_i, bound, g in zip(x, lower_bounds, gradient)]
        step = compute_newton_step(gradient, history, curvatures, is_free)
        for halvings in range(MAX_HALVINGS):
            new_x = list(map(max, add_scaled(x, -(0.5**halvings), step), lower_bounds))
            new_value, new_gradient, curvatures = f(new_x)
            if new_value <= value:
                break
        else:
            return x
        if value - new_value <= tolerance:
            return new_x
        history.append((list(map(sub, new_x, x)), list(map(sub, new_gradient, gradient))))
        x, value, gradient = new_x, new_value, new_gradient
    return x


def compute_newton_step(
    gradient: Vector,
    history: Iterable[tuple[Vector, Vector]],
    curvatures: Vector,
    is_free: list[bool],
) -> Vector:
    """The inverse Hessian times the gradient, over the free coordinates (the two-loop recursion).

    `history` holds past steps s, each with the change y that it made to the gradient.
    """
    pairs = [(list(map(mul, s, is_free)), list(map(mul, y, is_free))) for s, y in history]
    pairs = [(s, y) for s, y in pairs if sumprod(s, y) > 0]
    step, alphas = list(map(mul, gradient, is_free)), []
    for s, y in reversed(pairs):
        alphas.append(sumprod(s, step) / sumprod(s, y))
        step = add_scaled(step, -alphas[-1], y)
    scale = 1.0
    if pairs:
        s, y = pairs[-1]
        scale = sumprod(s, y) / sumprod(y, map(truediv, y, curvatures))
    step = [scale * slope / curvature for curvature, slope in zip(curvatures, step)]
    for (s, y), alpha in zip(pairs, reversed(alphas)):
        step = add_scaled(step, alpha - sumprod(y, step) / sumprod(s, y), s)
    return step
