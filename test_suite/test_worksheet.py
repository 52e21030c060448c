"""Recompute every final answer of the worksheet."""

import math
import re
from fractions import Fraction as F
from itertools import product

from support import ROOT, Case, compute_exact_scores

from Partition import Example, Partition

TEX = (ROOT / "HW05_written_problems.tex").read_text()


def compute_fraction(weights, k):
    return F(weights[k]) / sum(weights)


def solve_journeys():
    late, on_time = (
        [*map(int, row)] for row in re.findall(r"(?:late|on time) *" + r"& (\d+) *" * 3, TEX)
    )
    n, by_bus = sum(late + on_time), late[1] + on_time[1]
    return {
        "joint": F(late[1], n),
        "late": F(sum(late), n),
        "late-given-bus": F(late[1], by_bus),
        "bus-given-late": compute_fraction(late, 1),
        "late-given-other": F(sum(late) - late[1], n - by_bus),
    }


def solve_bottles():
    def compute_alarm_weights(rate, scans=1):
        return [F(rate, 100) * F(95, 100) ** scans, F(100 - rate, 100) * F(4, 100) ** scans]

    return {
        "alarm": sum(compute_alarm_weights(2)),
        "cracked": compute_fraction(compute_alarm_weights(2), 0),
        "cracked-in-crate": compute_fraction(compute_alarm_weights(20), 0),
        "cracked-twice": compute_fraction(compute_alarm_weights(2, 2), 0),
    }


def solve_messages():
    rows = re.findall(r"\b(known|unknown) +& (\w+) +& (\d)", TEX)
    data = [Example({"sender": sender, "length": length}, int(y)) for sender, length, y in rows]
    lengths = ["short", "medium", "long"]

    def compute_spam_term(value, domain=lengths, smoothing=1):
        with_it, prior = (
            compute_exact_scores(Partition(data, features, 2), {"length": value}, smoothing)[1]
            for features in ({"length": domain}, {})
        )
        return with_it / prior

    features = {"sender": ["known", "unknown"], "length": lengths}
    s = compute_exact_scores(Partition(data, features, 2), {"sender": "unknown", "length": "long"})
    return {value: compute_spam_term(value) for value in lengths} | {
        "prior": compute_exact_scores(Partition(data, {}, 2), {})[1],
        "unsmoothed": compute_spam_term("long", smoothing=0),
        "short-of-four": compute_spam_term("short", [*lengths, "huge"]),
        "s0": s[0],
        "s1": s[1],
        "log-s0": math.log(s[0]),
        "log-s1": math.log(s[1]),
        "prediction": s.index(max(s)),
        "posterior": compute_fraction(s, 1),
        "underflow": -math.log(2 * 10**400),
    }


def solve_independence():
    A, B = [F(1, 5), F(4, 5)], [F(1, 4), F(3, 4)]
    bits = [Example({"U": u, "V": v}, int(u != v)) for u, v in product("01", repeat=2)]
    xor = compute_exact_scores(Partition(bits, {"U": "01", "V": "01"}, 2), {"U": "1", "V": "0"}, 0)
    return {
        "both": sum(a * b for a, b in zip(A, B)) / 2,
        "product": sum(A) / 2 * sum(B) / 2,
        "once": compute_fraction(A, 1),
        "twice": compute_fraction([a * a for a in A], 1),
        "xor": compute_fraction(xor, 1),
    }


def solve_fruits():
    rows = [map(int, row) for row in re.findall(r"\d \(\w+\) +& (\d) & (\d) & (\d)", TEX)]
    s = [F(N + 1, 13) * F(red + 1, N + 3) * F(small + 1, N + 2) for N, red, small in rows]
    matrix = [[8, 1, 1], [2, 3, 0], [1, 1, 3]]
    K, p, V, n, m = 3, 9, 7, 30000, 7000
    return {
        "fruit": s.index(max(s)),
        "fruit-posterior": max(s) / sum(s),
        "accuracy": F(sum(row[k] for k, row in enumerate(matrix)), sum(map(sum, matrix))),
        "ber": sum(1 - compute_fraction(row, k) for k, row in enumerate(matrix)) / K,
        "increments": n * (p + 1),
        "stored": K + K * p * V,
        "additions": m * K * p,
    }


class Worksheet(Case):
    def test_every_final_answer(self):
        expected = (
            solve_journeys()
            | solve_bottles()
            | solve_messages()
            | solve_independence()
            | solve_fruits()
        )
        answers = re.findall(
            r"\\(exact|rounded|whole)\{([\w-]+)\}.*?((?:\{[-\d.]+\})+)\}?$", TEX, re.M
        )
        self.assertCountEqual([key for _, key, _ in answers], expected)
        for kind, key, numbers in answers:
            value = expected[key]
            parts = [value] if kind == "whole" else [f"{float(value):.4f}"]
            if kind == "exact":
                parts = [value.numerator, value.denominator, *parts]
            self.assertEqual(numbers, "".join(f"{{{part}}}" for part in parts), key)
