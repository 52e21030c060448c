"""Run the Melbourne notebook beside adult.csv alone, and compare its results with the library's."""

import ast
import contextlib
import functools
import importlib.util
import io
import json
import shutil
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

from support import DATA, ROOT, Case

import Evaluation
import Ranking
from KDE import KDE

NOTEBOOK = ROOT / "docs" / "COMP3027ASS1.ipynb"
ADULT_CSV = DATA / "adult.csv"
POSITIVE = "<=50K"
RATE_KEYS = ("accuracy", "sensitivity", "specificity")
DENSITIES = {
    "Gaussian": None,
    "KDE, bandwidth 3": KDE(3),
    "KDE, bandwidth 10": KDE(10),
    "KDE, Silverman": KDE(),
}

CELLS = json.loads(NOTEBOOK.read_bytes())["cells"]
CODE_CELLS = [cell for cell in CELLS if cell["cell_type"] == "code"]
FIGURE_CELLS = [cell for cell in CODE_CELLS if "figure" in cell["metadata"].get("tags", [])]
TEXT_CELLS = [cell for cell in CODE_CELLS if cell not in FIGURE_CELLS]


def get_source(cell):
    return "".join(cell["source"])


def get_stored_text(cell):
    return "".join("".join(output.get("text", [])) for output in cell["outputs"])


def run_cells(cells, csv_path="adult.csv", working_directory="."):
    """Return the global variables of `cells` and {cell id: printed text}.

    Both paths are relative to a temporary directory whose only file is a copy of adult.csv.
    """
    variables, printed = {"__name__": "__main__"}, {}
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        Path(csv_path).parent.mkdir(exist_ok=True)
        Path(working_directory).mkdir(exist_ok=True)
        shutil.copy(ADULT_CSV, csv_path)
        with contextlib.chdir(working_directory):
            for cell in cells:
                with contextlib.redirect_stdout(io.StringIO()) as stdout:
                    exec(compile(get_source(cell), f"<cell {cell['id']}>", "exec"), variables)
                printed[cell["id"]] = stdout.getvalue()
    return variables, printed


@functools.cache
def run_text_cells():
    return run_cells(TEXT_CELLS)


def evaluate_holdout(training, test, **options):
    predictions = Evaluation.predict(Evaluation.train(training, **options), test)
    return Evaluation.evaluate(test, predictions, positive=POSITIVE)


class StandaloneNotebook(Case):
    def test_cells_print_the_stored_text(self):
        _, printed = run_text_cells()
        for cell in TEXT_CELLS:
            with self.subTest(cell=cell["id"]):
                self.assertEqual(printed[cell["id"]], get_stored_text(cell))

    def test_a_clone_reads_the_data_directory(self):
        last_index = [cell["id"] for cell in TEXT_CELLS].index("results")
        _, printed = run_cells(TEXT_CELLS[: last_index + 1], "data/adult.csv", "docs")
        self.assertEqual(printed["results"], get_stored_text(TEXT_CELLS[last_index]))

    def test_an_absent_file_is_reported_as_adult_csv(self):
        with self.assertRaises(FileNotFoundError) as caught:
            run_cells(TEXT_CELLS, "other.csv", "submission")
        self.assertEqual(caught.exception.filename, "adult.csv")

    def test_imports_are_the_standard_library_and_matplotlib(self):
        # The project's modules are importable in this process, so running the cells is no proof.
        modules = set()
        for node in ast.walk(ast.parse("\n".join(map(get_source, CODE_CELLS)))):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
        self.assertEqual(modules - sys.stdlib_module_names, {"matplotlib.pyplot"})

    def test_stored_outputs_come_from_one_run_without_warnings(self):
        for execution_count, cell in enumerate(CODE_CELLS, start=1):
            with self.subTest(cell=cell["id"]):
                self.assertEqual(cell["execution_count"], execution_count)
                self.assertNotIn("execution", cell["metadata"])  # It holds timestamps.
                if cell in FIGURE_CELLS:
                    (output,) = cell["outputs"]
                    self.assertIn("image/png", output["data"])
                else:
                    stream_names = {output.get("name") for output in cell["outputs"]}
                    self.assertLessEqual(stream_names, {"stdout"})

    def test_each_question_is_answered_in_150_to_250_words(self):
        word_counts = Counter()
        for cell in CELLS:
            if cell["id"].endswith("-answer"):  # "q2a-answer" and "q2b-answer" both count for q2.
                word_counts[cell["id"][:2]] += len(get_source(cell).split())
        self.assertEqual(list(word_counts), ["q1", "q2", "q3", "q4"])
        for question, word_count in word_counts.items():
            self.assertIn(word_count, range(150, 251), question)

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
    def test_each_figure_cell_draws_one_figure(self):
        from matplotlib import pyplot

        pyplot.switch_backend("agg")
        self.addCleanup(pyplot.close, "all")
        with mock.patch.object(pyplot, "show") as show:
            _, printed = run_cells(CODE_CELLS)
        self.assertEqual(show.call_count, len(FIGURE_CELLS))
        self.assertEqual(len(pyplot.get_fignums()), len(FIGURE_CELLS))
        self.assertEqual(printed, {cell["id"]: get_stored_text(cell) for cell in CODE_CELLS})


class AgreementWithLibrary(Case):
    @classmethod
    def setUpClass(cls):
        cls.variables, _ = run_text_cells()
        cls.adult = Evaluation.read_table(ADULT_CSV)
        cls.training, cls.test = Evaluation.preprocess(ADULT_CSV, seed="none")

    def assertMatricesEqual(self, results, name, partition, **options):
        """Compare the matrices of the model `name` in the `results` of `compare_models`."""
        holdout = evaluate_holdout(*Evaluation.split(partition, seed="none"), **options)
        folds = Evaluation.cross_validate(partition, 10, seed="none", positive=POSITIVE, **options)
        actual = [matrices[name] for matrices in self.variables[results]]
        self.assertEqual(actual, [holdout["matrix"], folds["matrix"]], f"{results}: {name}")

    def test_evaluate_returns_the_accuracy_matrix_and_f1(self):
        expected = evaluate_holdout(self.training, self.test)
        self.assertEqual(self.variables["matrix"], expected["matrix"])
        for key in ("accuracy", "f1"):
            self.assertAlmostEqual(self.variables[key], expected[key])

    def test_log_scores_of_every_test_row(self):
        train, compute_log_score = self.variables["train"], self.variables["compute_log_score"]
        cases = [(name, "category") for name in DENSITIES] + [("Gaussian", "ignore")]
        for name, missing in cases:
            density = self.variables["density_types"][name]
            model = train(self.variables["training_rows"], density, missing == "ignore")
            library = Evaluation.train(self.training, density=DENSITIES[name], missing=missing)
            # The library's KDE is within 1e-6 of the exact sum for each of the three attributes.
            tolerance = 1e-9 if name == "Gaussian" else 3e-6
            with self.subTest(density=name, missing=missing):
                for row, example in zip(self.variables["test_rows"], self.test.data, strict=True):
                    scores = [compute_log_score(model, row, c) for c in library.classes]
                    expected = library.predict_log_scores(example.features)
                    self.assertClose(scores, expected, tolerance)

    def test_kde_does_not_underflow_at_an_outlier(self):
        kde, gaussian = self.variables["KDE"]([0, 0], 1), self.variables["Gaussian"]([-1, 1])
        self.assertAlmostEqual(kde.compute_log_density(100), gaussian.compute_log_density(100))

    def test_model_variant_matrices(self):
        self.assertMatricesEqual("variant_results", "unchanged", self.adult)
        self.assertMatricesEqual("variant_results", "equal priors", self.adult, priors="equal")
        for attribute in ("education", "relationship"):
            partition = Evaluation.read_table(ADULT_CSV, drop=[attribute])
            self.assertMatricesEqual("variant_results", f"without {attribute}", partition)

    def test_density_matrices(self):
        for name, density in DENSITIES.items():
            self.assertMatricesEqual("density_results", name, self.adult, density=density)

    def test_fold_rates_and_their_means(self):
        for m in (10, 2):
            report = Evaluation.cross_validate(self.adult, m, seed="none", positive=POSITIVE)
            actual = [*self.variables["fold_rates"][m], self.variables["mean_rates"][m]]
            for rates, expected in zip(actual, [*report["folds"], report["mean"]], strict=True):
                self.assertClose(rates, [expected[key] for key in RATE_KEYS])

    def test_missing_value_matrices(self):
        for results, row_count in [("large_results", 1000), ("small_results", 50)]:
            partition = self.adult.take(range(row_count))
            self.assertMatricesEqual(results, "? as a category", partition, missing="category")
            self.assertMatricesEqual(results, "? ignored", partition, missing="ignore")

    def test_gain_ratios(self):
        actual, expected = self.variables["gain_ratios"], Ranking.gain_ratios(self.training)
        self.assertClose([actual[name] for name in expected], expected.values())
        # Education and education num tie, so the order is compared by value and not by name.
        order = self.variables["removal_order"]
        self.assertClose([expected[name] for name in order], expected.values())

    def test_removal_curves(self):
        for name in ("Gaussian", "KDE, bandwidth 10"):
            model = Evaluation.train(self.training, density=DENSITIES[name])
            expected = Ranking.removal_curve(model, self.test, self.variables["removal_order"])
            matrices = self.variables["removal_matrices"][name]
            self.assertClose(list(map(self.variables["compute_accuracy"], matrices)), expected)

    def test_pair_gains(self):
        actual, expected = self.variables["pair_gains"], Ranking.pair_gains(self.adult)
        self.assertEqual(actual.keys(), expected.keys())
        for attribute, gains in expected.items():
            self.assertClose([actual[attribute][other] for other in gains], gains.values())

    def test_attribute_estimator_accuracies(self):
        accuracies = self.variables["estimator_accuracies"]
        self.assertEqual(len(accuracies), 3)
        for (source, target), accuracy in accuracies.items():
            # Unsmoothed naive Bayes on one attribute predicts the mode for each of its values.
            dropped = [name for name in [*self.adult.F, "label"] if name not in (source, target)]
            training, test = Evaluation.preprocess(
                ADULT_CSV, seed="none", label=target, drop=dropped
            )
            predictions = Evaluation.predict(Evaluation.train(training, smoothing=0), test)
            self.assertAlmostEqual(accuracy, Evaluation.evaluate(test, predictions)["accuracy"])
