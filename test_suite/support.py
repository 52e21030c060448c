"""What the tests share: temporary files, running a program, and naive Bayes in exact fractions."""

import contextlib
import io
import json
import subprocess
import sys
import tempfile
import unittest
from fractions import Fraction
from pathlib import Path

lazy from Partition import DataError, Example, Partition

ROOT = Path(__file__).resolve().parent.parent
sys.path[1:1] = [str(ROOT), str(ROOT / "extensions")]  # so that no test needs an install

DATA = ROOT / "data"
CENSUS = [DATA / f"1994_census_cleaned_{part}.csv" for part in ("train", "test")]
CORRECTED = [DATA / f"1994_census_cleaned_corrected_{part}.csv" for part in ("train", "test")]


def run_main(program, *args):
    """The output, the notes and the exit message (None on success) of a program's main."""
    out, err, message = io.StringIO(), io.StringIO(), None
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            program.main(list(map(str, args)))
        except SystemExit as error:
            message = error.code
    return out.getvalue(), err.getvalue(), message


def run_python(directory, *args):
    """All that a Python process prints, in a directory and without this one's sys.path."""
    command = [sys.executable, "-E", "-S", "-B", *args]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    return process.stdout + process.stderr


class Case(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.directory = Path(temporary.name)

    def write_file(self, name, content):
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def get_report(self, program, *args):
        out, _, message = run_main(program, *args, "--json")
        self.assertIsNone(message)
        return json.loads(out)

    def assertMentions(self, text, *parts):
        for part in parts:
            self.assertIn(part, str(text))

    def assertFails(self, program, args, *parts):
        out, _, message = run_main(program, *args)
        self.assertEqual(out, "")
        self.assertMentions(message, "error: ", *parts)

    @contextlib.contextmanager
    def assertRefused(self, *parts):
        with self.assertRaises(DataError) as caught:
            yield
        self.assertMentions(caught.exception, *parts)

    def assertClose(self, actual, expected, tolerance=1e-9):
        self.assertEqual(len(actual), len(expected))
        for a, b in zip(actual, expected):
            self.assertAlmostEqual(a, b, delta=tolerance)


def make_random_partition(rng, n, K, missing=False):
    F = {f"f{j}": list("abcd"[: rng.randint(1, 4)]) for j in range(rng.randint(0, 4))}
    rows = [{j: rng.choice(values + ["?"] * missing) for j, values in F.items()} for _ in range(n)]
    return Partition([Example(x, rng.randrange(K)) for x in rows], F, K)


def compute_exact_scores(partition, x, smoothing=1, missing="category"):
    """P(y = k) times the product of P(x_j | y = k), straight from the definitions."""
    scores = []
    for k in range(partition.K):
        rows = [example.features for example in partition.data if example.label == k]
        score = Fraction(len(rows) + smoothing, partition.n + smoothing * partition.K)
        for j, values in partition.F.items():
            domain = set(values)
            if missing == "category":
                domain |= {example.features[j] for example in partition.data}
            cells = [row[j] for row in rows if row[j] in domain]
            if x[j] in domain and score:
                score *= Fraction(
                    cells.count(x[j]) + smoothing, len(cells) + smoothing * len(domain)
                )
        scores.append(score)
    return scores


def damage_text(rng, text, insertions):
    """The text with a few substrings deleted, or replaced by one of `insertions`."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        text = (
            text[:start]
            + rng.choice(["", *insertions])
            + text[start + rng.choice([0, 0, 1, 2, 9]) :]
        )
    return text
