"""Eight sample tests, which any correct solution passes: python3 tests.py

They use only the names that the assignment and its starter files fix.
"""

import contextlib
import copy
import io
import math
import sys
import tempfile
import unittest
from pathlib import Path

import run_NB
from NaiveBayes import NaiveBayes
from Partition import Example, Partition

# Six fruits in three classes. No fruit is blue.
F = {"colour": ["red", "green", "blue"], "size": ["small", "large"], "skin": ["thin", "thick"]}
FRUITS = [
    ("red", "small", "thin", 0),
    ("red", "small", "thick", 0),
    ("green", "small", "thin", 0),
    ("green", "large", "thick", 1),
    ("green", "large", "thin", 1),
    ("red", "large", "thick", 2),
]


def make_fruit(colour, size, skin):
    return {"colour": colour, "size": size, "skin": skin}


def make_partition(rows=FRUITS):
    data = [Example(make_fruit(colour, size, skin), label) for colour, size, skin, label in rows]
    return Partition(data, copy.deepcopy(F), 3)


def read_text(reader, name, text):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, name)
        path.write_text(text)
        return reader(str(path))


@contextlib.contextmanager
def record_log_calls():
    """A list that gets an item for each call of math.log inside the with block."""
    calls = []

    def record_call(frame, event, function):
        if event == "c_call" and function is math.log:
            calls.append(f"{frame.f_code.co_name} calls math.log")

    sys.setprofile(record_call)
    try:
        yield calls
    finally:
        sys.setprofile(None)


class SampleTests(unittest.TestCase):
    def setUp(self):
        self.printed = self.enterContext(contextlib.redirect_stdout(io.StringIO()))

    def tearDown(self):
        self.assertEqual(self.printed.getvalue(), "", "only the main program may print")

    def assertLogs(self, logs, probabilities):
        self.assertEqual(len(logs), len(probabilities))
        for log, probability in zip(logs, probabilities):
            self.assertAlmostEqual(log, math.log(probability))

    def test_arff_reader_takes_F_and_K_from_the_declarations(self):
        declarations = "@relation pets\n@attribute legs {2, 4, 6}\n"
        declarations += "@attribute class {bird, cat, dog, fly}\n"  # No row is a cat or a fly.
        partition = read_text(
            run_NB.read_arff, "pets.arff", declarations + "@data\n4,dog\n2,bird\n"
        )
        self.assertEqual((partition.n, partition.K), (2, 4))
        self.assertEqual(dict(partition.F), {"legs": ["2", "4", "6"]})
        rows = [(dict(example.features), example.label) for example in partition.data]
        self.assertEqual(rows, [({"legs": "4"}, 2), ({"legs": "2"}, 0)])

    def test_csv_reader_makes_sex_the_label_and_collects_F(self):
        text = "age,sex,income\nSenior,Female,low\nChild,Male,low\nSenior,Male,low\n"
        partition = read_text(run_NB.read_csv, "people.csv", text)
        self.assertEqual((partition.n, partition.K), (3, 2))
        domains = [(feature, sorted(values)) for feature, values in partition.F.items()]
        self.assertEqual(domains, [("age", ["Child", "Senior"]), ("income", ["low"])])
        self.assertEqual(dict(partition.data[0].features), {"age": "Senior", "income": "low"})
        self.assertEqual([example.label for example in partition.data], [1, 0, 0])

    def test_priors_and_likelihoods_are_smoothed(self):
        model = NaiveBayes(make_partition())
        priors = [model.log_class[k] for k in range(3)]
        self.assertLogs(priors, [(3 + 1) / (6 + 3), (2 + 1) / (6 + 3), (1 + 1) / (6 + 3)])
        colour, size = model.log_feature["colour"], model.log_feature["size"]
        self.assertLogs(colour["red"], [(2 + 1) / (3 + 3), (0 + 1) / (2 + 3), (1 + 1) / (1 + 3)])
        self.assertLogs(colour["blue"], [(0 + 1) / (3 + 3), (0 + 1) / (2 + 3), (0 + 1) / (1 + 3)])
        self.assertLogs(size["large"], [(0 + 1) / (3 + 2), (2 + 1) / (2 + 2), (1 + 1) / (1 + 2)])

    def test_a_score_adds_the_prior_and_every_feature(self):
        model = NaiveBayes(make_partition())
        x = make_fruit("green", "small", "thick") | {"extra": "ignored"}
        expected = [
            4 / 9 * 2 / 6 * 4 / 5 * 2 / 5,
            3 / 9 * 3 / 5 * 1 / 4 * 2 / 4,
            2 / 9 * 1 / 4 * 1 / 3 * 2 / 3,
        ]
        for _ in range(2):  # Scoring changes neither the model nor the example.
            self.assertLogs(model.predict_log_scores(x), expected)
        self.assertEqual(x, make_fruit("green", "small", "thick") | {"extra": "ignored"})

    def test_an_absent_feature_or_an_unseen_value_raises_key_error(self):
        model, x = NaiveBayes(make_partition()), make_fruit("red", "small", "thin")
        for feature in F:
            without = {name: value for name, value in x.items() if name != feature}
            for invalid in [
                without,
                x | {feature: "purple"},
                x | {feature: "?"},
                x | {feature: ""},
            ]:
                with self.assertRaises(KeyError):
                    model.classify(invalid)

    def test_all_counting_and_every_logarithm_is_done_by_the_constructor(self):
        partition = make_partition()
        model = NaiveBayes(partition)
        self.assertEqual((partition.F, len(partition.data)), (F, len(FRUITS)))
        partition.data.clear()  # A model that looks at the examples again will find none.
        xs = [make_fruit("green", "large", "thin"), make_fruit("red", "small", "thin")]
        xs.append(make_fruit("red", "large", "thick"))
        with record_log_calls() as calls:
            predictions = model.predict(xs)
        self.assertEqual(predictions, [1, 0, 2])
        self.assertEqual(calls, [])

    def test_a_tie_goes_to_the_smallest_label(self):
        equal_rows = [("red", "small", "thin", 2), ("red", "small", "thin", 1)]
        model = NaiveBayes(make_partition(equal_rows))
        self.assertEqual(model.classify(make_fruit("red", "small", "thin")), 1)

    def test_metrics(self):
        y_true, y_pred = [0, 0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 2, 1, 2]
        matrix = run_NB.confusion_matrix(y_true, y_pred, 3)
        self.assertEqual(matrix, [[3, 1, 0], [0, 1, 1], [0, 0, 1]])
        self.assertAlmostEqual(run_NB.accuracy(y_true, y_pred), 5 / 7)
        self.assertAlmostEqual(run_NB.balanced_error_rate(matrix), (1 / 4 + 1 / 2 + 0) / 3)


def load_tests(loader, tests, pattern):
    """`python3 -m unittest` gives a pattern, and then runs the project's other tests too."""
    suite = Path(__file__).resolve().parent / "test_suite"
    if pattern and suite.is_dir():
        tests.addTests(unittest.TestLoader().discover(str(suite)))
    return tests


if __name__ == "__main__":
    unittest.main()
