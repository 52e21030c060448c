"""What makes this a homework kit: three files that stand alone, and fit a student's own."""

import ast
import inspect
import re
import shutil
import sys
from itertools import product

from support import CENSUS, CORRECTED, DATA, ROOT, Case, run_python

from NaiveBayes import NaiveBayes
from Partition import read_arff, read_csv, read_records

KIT_FILES = ["NaiveBayes.py", "Partition.py", "run_NB.py"]
TENNIS = [DATA / "tennis_train.arff", DATA / "tennis_test.arff"]
ZOO = [DATA / "zoo_train.arff", DATA / "zoo_test.arff"]
PASSED = r"Ran 8 tests.*\s+OK"

# A student's solution, with only the names and signatures that the assignment gives.

STUDENT_PARTITION = """
FeatureValues = dict[str, str]

class Example:
    __slots__ = ("features", "label")
    def __init__(self, features, label):
        self.features, self.label = features, label

class Partition:
    __slots__ = ("data", "n", "F", "K")
    def __init__(self, data, F, K):
        self.data, self.n, self.F, self.K = data, len(data), F, K
"""

STUDENT_READERS = """
import csv

def read_arff(filename):
    head, _, body = open(filename).read().partition("@data")
    lines = [line.split(None, 2) for line in head.splitlines() if line.startswith("@attribute")]
    F = {name: [v.strip() for v in values.strip("{}").split(",")] for _, name, values in lines}
    _, classes = F.popitem()
    rows = [line.split(",") for line in body.split()]
    data = [Example(dict(zip(F, row)), classes.index(row[-1])) for row in rows]
    return Partition(data, F, len(classes))

def read_csv(filename):
    rows = list(csv.DictReader(open(filename)))
    data = [Example(row, ["Male", "Female"].index(row.pop("sex"))) for row in rows]
    return Partition(data, {j: sorted({row[j] for row in rows}) for j in rows[0]}, 2)
"""

STUDENT_MODEL = """
from collections import Counter
from math import log

class NaiveBayes:
    def __init__(self, partition):
        ks, N = range(partition.K), Counter(e.label for e in partition.data)
        M = Counter((e.label, j, v) for e in partition.data for j, v in e.features.items())
        self.log_class = [log(N[k] + 1) - log(partition.n + partition.K) for k in ks]
        self.log_feature = {
            j: {v: [log(M[k, j, v] + 1) - log(N[k] + len(vs)) for k in ks] for v in vs}
            for j, vs in partition.F.items()
        }

    def predict_log_scores(self, x_test):
        terms = [table[x_test[j]] for j, table in self.log_feature.items()]
        return [sum(parts) for parts in zip(self.log_class, *terms)]

    def classify(self, x_test):
        scores = self.predict_log_scores(x_test)
        return scores.index(max(scores))

    def predict(self, examples):
        return [self.classify(examples[i]) for i in range(len(examples))]
"""

STUDENT_METRICS = """
def confusion_matrix(y_true, y_pred, K):
    pairs = list(zip(y_true, y_pred))
    return [[pairs.count((a, p)) for p in range(K)] for a in range(K)]

def accuracy(y_true, y_pred):
    return sum(a == p for a, p in zip(y_true, y_pred)) / len(y_true)

def balanced_error_rate(matrix):
    return sum(1 - row[k] / sum(row) for k, row in enumerate(matrix)) / len(matrix)
"""

STUDENT_PROGRAM = "from Partition import Example, Partition\n" + STUDENT_READERS + STUDENT_METRICS
MAIN_GUARD = 'if __name__ == "__main__":'


def read_source(name):
    return (ROOT / name).read_text("utf-8")


class KitCase(Case):
    """Each test works in a directory that holds only the three files and tests.py."""

    def setUp(self):
        super().setUp()
        for name in [*KIT_FILES, "tests.py"]:
            shutil.copy(ROOT / name, self.directory)

    def run_tests(self):
        return run_python(self.directory, "tests.py")

    def run_program(self, files=TENNIS, *options):
        return run_python(self.directory, "run_NB.py", "-r", files[0], "-e", files[1], *options)

    def edit_source(self, name, old, new):
        self.assertEqual(read_source(name).count(old), 1, old)
        self.write_file(name, read_source(name).replace(old, new))


class Alone(KitCase):
    def test_the_three_files_pass_the_tests_and_print_the_reference_results(self):
        self.assertRegex(self.run_tests(), PASSED)
        results = ["13/14", "30/35", "6075/7419", "5765/7419"]
        for files, expected in zip([TENNIS, ZOO, CENSUS, CORRECTED], results):
            self.assertIn(expected, self.run_program(files))

    def test_they_import_only_the_standard_library_and_each_other(self):
        modules = set()
        for name in KIT_FILES:
            for node in ast.walk(ast.parse(read_source(name))):
                if isinstance(node, ast.Import):
                    modules |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    modules.add(node.module.partition(".")[0])
        self.assertEqual(modules - sys.stdlib_module_names, {"NaiveBayes", "Partition"})

    def test_the_zip_holds_the_assignments_five_files(self):
        [names] = re.findall(r"zipfile -c HW05.zip (.*)", read_source("README.md"))
        self.assertEqual(names.split(), [*KIT_FILES, "README.md", "HW05_written_problems.pdf"])

    def test_the_readers_show_their_keywords(self):
        for reader in (read_arff, read_csv, read_records):
            shown = inspect.signature(reader).parameters.keys()
            self.assertLessEqual({"label", "numeric", "categorical", "drop", "na", "like"}, shown)


class StudentFiles(KitCase):
    def test_every_combination_passes_the_tests_and_runs(self):
        partition, program = read_source("Partition.py"), read_source("run_NB.py")
        with_readers = program.replace(MAIN_GUARD, STUDENT_READERS + STUDENT_METRICS + MAIN_GUARD)
        data_sources = {
            "ours": (partition, program),
            "their readers in our Partition.py": (partition + STUDENT_READERS, program),
            "their readers in our run_NB.py": (partition, with_readers),
            "their Partition.py": (STUDENT_PARTITION + STUDENT_READERS, program),
            "the course's Partition.py": (STUDENT_PARTITION, with_readers),
        }
        models = {"ours": read_source("NaiveBayes.py"), "theirs": STUDENT_MODEL}
        people = self.write_file("people.csv", "a,sex\np,Male\nq,Female\nq,Female\n")
        for data, model in product(data_sources, models):
            with self.subTest(data=data, model=model):
                for name, source in zip(KIT_FILES, [models[model], *data_sources[data]]):
                    self.write_file(name, source)
                self.assertRegex(self.run_tests(), PASSED)
                self.assertIn("30/35", self.run_program(ZOO))
                self.assertIn("3/3", self.run_program([people] * 2, "--predictions", "out.csv"))
                self.assertEqual(len((self.directory / "out.csv").read_text().splitlines()), 4)

    def test_a_whole_solution_passes_the_tests_beside_the_full_suite(self):
        (self.directory / "test_suite").mkdir()
        self.write_file("test_suite/test_other.py", "raise RuntimeError")
        for name, source in zip(KIT_FILES, [STUDENT_MODEL, STUDENT_PARTITION, STUDENT_PROGRAM]):
            self.write_file(name, source)
        self.assertRegex(self.run_tests(), PASSED)

    def test_the_name_of_a_helper_fails_no_test(self):
        for name in ("count", "count_class", "log_prob"):
            helper = f"\ndef {name}(parts):\n    return sum(parts)\n"
            model = STUDENT_MODEL.replace("sum(parts) for", f"{name}(parts) for") + helper
            self.write_file("NaiveBayes.py", model)
            self.assertRegex(self.run_tests(), PASSED)

    def test_the_tests_fail_the_usual_mistakes_in_a_model(self):
        scoring = "        terms = ["
        keep = "        self.kept, self.copied = partition, deepcopy(partition)\n"
        model = STUDENT_MODEL.replace("        ks, N =", keep + "        ks, N =")
        for old, new in [
            ("log_feature.items()]", "log_feature.items()][:1]"),
            ("log_feature.items()]", "log_feature.items()][-1:]"),
            ("log_feature.items()]", "log_feature.items() if j in x_test]"),
            ("table[x_test[j]]", "table.get(x_test[j], [0] * 3)"),
            (scoring, "        print(x_test)\n" + scoring),
            (scoring, "        self.__init__(self.kept)\n" + scoring),
            (scoring, "        self.__init__(self.copied)\n" + scoring),
            ("scores.index(max(scores))", "max(zip(scores, range(9)))[1]"),
            ("N[k] + len(vs)", "N[k] + 2"),
            ("N[k] + 1", "N[k] + 0.5"),
        ]:
            self.assertEqual(model.count(old), 1)
            self.write_file("NaiveBayes.py", "from copy import deepcopy" + model.replace(old, new))
            self.assertRegex(self.run_tests(), r"Ran 8 tests.*\s+FAILED", new)

    def test_the_tests_fail_the_usual_mistakes_in_a_reader(self):
        for old, new in [
            ("classes.index(row[-1])", "int(row[-1])"),
            ("F, len(classes)", "F, len({example.label for example in data})"),
            ("F, len(classes)", "F, max(example.label for example in data) + 1"),
            ('row.pop("sex")', 'row["sex"]'),
            ('["Male", "Female"]', '["Female", "Male"]'),
        ]:
            self.assertEqual(STUDENT_PROGRAM.count(old), 1)
            self.write_file("run_NB.py", STUDENT_PROGRAM.replace(old, new))
            self.assertRegex(self.run_tests(), r"Ran 8 tests.*\s+FAILED", new)

    def test_an_option_that_their_code_cannot_serve_gets_one_sentence(self):
        self.write_file("NaiveBayes.py", STUDENT_MODEL)
        for files, *options, request in [
            (TENNIS, "--explain", "1", "--explain"),
            (TENNIS, "--smoothing", "0", "--smoothing"),
            (TENNIS, "--unseen", "skip", "--unseen"),
            ([DATA / "adult.csv"] * 2, "--numeric", "age", "numeric features such as 'age'"),
        ]:
            output = self.run_program(files, *options)
            self.assertRegex(output, rf"\Aerror: .*cannot serve {request}.*\n\Z")
        self.write_file("Partition.py", STUDENT_PARTITION + STUDENT_READERS)
        output = self.run_program(TENNIS, "--drop", "Wind")
        self.assertRegex(output, r"\Aerror: this read_arff cannot serve --drop.*\n\Z")
        self.write_file("Partition.py", STUDENT_PARTITION)
        self.assertRegex(self.run_program(), r"\Aerror: neither .* has a reader.*\n\Z")

    def test_our_models_options_work_on_their_partition(self):
        self.write_file("Partition.py", STUDENT_PARTITION + STUDENT_READERS)
        output = self.run_program(TENNIS, "--explain", "1", "--smoothing", "0", "--unseen", "skip")
        self.assertMentions(output, "zero count", "example 1", "= 3/5")

    def test_their_own_bug_shows_its_traceback(self):
        for name, source, error in [
            ("NaiveBayes.py", STUDENT_MODEL.replace("M[k, j, v] + 1", "M[k, j, v]"), "ValueError"),
            ("NaiveBayes.py", STUDENT_MODEL.replace("x_test[j]", "j"), "KeyError"),
            ("Partition.py", STUDENT_PARTITION + STUDENT_READERS.replace("[-1]", ""), "ValueError"),
        ]:
            self.write_file(name, source)
            self.assertMentions(self.run_program(), "Traceback", name, error)


class Edits(KitCase):
    def test_every_loop_runs_on_a_file_larger_than_the_census(self):
        rows = CENSUS[0].read_text() + CENSUS[1].read_text().partition("\n")[2]
        files = [self.write_file("both.csv", rows)] * 2
        for name, line in [
            ("Partition.py", "data.append(example)"),
            ("NaiveBayes.py", "N_k[example.label] += 1"),
            ("NaiveBayes.py", "counts[v][k] += 1"),
            ("NaiveBayes.py", "scores[k] += terms[k]"),
            ("NaiveBayes.py", "return choose_class(self.predict_log_scores(x_test))"),
        ]:
            self.edit_source(name, line, "raise RuntimeError('reached')")
            self.assertIn("RuntimeError: reached", self.run_program(files), line)
            shutil.copy(ROOT / name, self.directory)

    def test_main_calls_the_metrics(self):
        for old, new, expected in [
            ("return sum(error_rates) / K", "return 0.4321", "BER      = 0.4321"),
            ("correct_count / len(y_true)", "correct_count / 26", "accuracy = 0.5000"),
            ("matrix[actual][predicted] += 1", "matrix[actual][predicted] += 11", "44  11"),
            ("print_lines(format_matrix(", "print('my matrix', (", "my matrix"),
        ]:
            self.edit_source("run_NB.py", old, new)
            self.assertIn(expected, self.run_program())

    def test_one_edit_removes_the_smoothing(self):
        self.edit_source("NaiveBayes.py", "SMOOTHING = 1 ", "SMOOTHING = 0 ")
        self.assertIn("Armed-Forces never occurs with class Female", self.run_program(CENSUS))

    def test_explain_shows_a_fraction_only_if_it_is_the_models(self):
        self.assertIn("= 4/8", self.run_program(TENNIS, "--explain", "1"))
        self.edit_source("NaiveBayes.py", "N_kjv, N_k, size, self", "N_kjv, N_k, size - 1, self")
        output = self.run_program(TENNIS, "--explain", "1")
        self.assertRegex(output, r"Outlook = Sunny +0.5714 +-0.5596")  # 4/7
        self.assertMentions(output, "= 6/16", "sum of the logs")
        self.assertNotIn("4/8", output)
        self.edit_source("NaiveBayes.py", "scores[k] += terms[k]", "scores[k] += 2 * terms[k]")
        self.assertNotIn("sum of the logs", self.run_program(TENNIS, "--explain", "1"))


class Overrides(Case):
    def test_each_step_calls_the_next(self):
        partition = read_arff(TENNIS[0])
        self.assertEqual(NaiveBayes(partition).predict(partition).count(0), 4)
        for name, method in {
            "classify": lambda self, x: 0,
            "predict_log_scores": lambda self, x: [0, -1],
            "log_prob": lambda self, j, v, k: -k,
            "log_prob_class": lambda self, k: -99 * k,
            "count": lambda self, j, v, k: 0 if k else 5,
        }.items():
            model = type("Subclass", (NaiveBayes,), {name: method})(partition)
            self.assertEqual(model.predict(partition), [0] * 14, name)

    def test_edited_tables_take_effect(self):
        partition = read_arff(TENNIS[0])
        model, x = NaiveBayes(partition), partition.data[0].features
        del model.log_feature["Outlook"], partition.F["Outlook"], x["Outlook"]
        self.assertEqual(model.predict_log_scores(x), NaiveBayes(partition).predict_log_scores(x))
        model.log_class = [50, 0]
        self.assertEqual(model.predict(partition), [0] * 14)
