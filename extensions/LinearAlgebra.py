"""Vectors and symmetric positive definite matrices, as lists."""

import math
from collections.abc import Sequence
from math import sumprod

type Vector = list[float]
type Matrix = list[Vector]  # indexed [row][column]


def add_scaled(x: Vector, factor: float, y: Vector) -> Vector:
    """x + factor y"""
    return [x_i + factor * y_i for x_i, y_i in zip(x, y)]


def multiply_vector(matrix: Sequence[Sequence[float]], x: Sequence[float]) -> Vector:
    return [sumprod(row, x) for row in matrix]


def compute_gram_matrix(vectors: Sequence[Sequence[float]]) -> Matrix:
    """The lower triangle of the vectors' dot products.

    2 a b = |a|^2 + |b|^2 - |a - b|^2, and `dist` is twice as fast as `sumprod`.

    >>> compute_gram_matrix([[3, 4], [3, 0]])
    [[25.0], [9.0, 9.0]]
    """
    points = [(tuple(vector), math.hypot(*vector) ** 2) for vector in vectors]
    return [
        [(a_square + b_square - math.dist(a, b) ** 2) / 2 for b, b_square in points[: i + 1]]
        for i, (a, a_square) in enumerate(points)
    ]


def decompose_cholesky(matrix: Matrix) -> Matrix:
    """The lower triangular L with L L' = matrix. Of both, only the lower triangle is needed.

    >>> decompose_cholesky([[4.0], [2.0, 10.0]])
    [[2.0], [1.0, 3.0]]
    """
    L: Matrix = []
    for i, entries in enumerate(matrix):
        row: Vector = []
        for above, entry in zip(L, entries):
            row.append((entry - sumprod(row, above[:-1])) / above[-1])
        L.append([*row, math.sqrt(entries[i] - sumprod(row, row))])
    return L


def invert_matrix(matrix: Matrix) -> Matrix:
    """The inverse of a symmetric positive definite matrix, from its lower triangle."""
    L, columns = decompose_cholesky(matrix), []
    for j in range(len(L)):  # Forward substitution gives column j of the inverse of L.
        column = [1 / L[j][j]]
        for row in L[j + 1 :]:
            column.append(-sumprod(row[j:-1], column) / row[-1])
        columns.append([0.0] * j + column)
    return [multiply_vector(columns, column) for column in columns]
