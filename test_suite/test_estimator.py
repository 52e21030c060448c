"""BayesClassifier alone, and inside scikit-learn where that is installed."""

import pickle
import random
import unittest
import warnings
from importlib.util import find_spec
from unittest.mock import patch

from support import ROOT, Case, run_python

from Estimator import MODEL_CLASSES, BayesClassifier
from Evaluation import read_table, split, train
from ModelFile import load_model, save_model

HAS_PEERS = all(map(find_spec, ["pandas", "polars", "sklearn"]))
if HAS_PEERS:
    import numpy
    import pandas
    import polars
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.inspection import permutation_importance
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils.estimator_checks import check_estimator


def make_records(n=120):
    """Records and integer labels, whose numeric and alphabetical orders differ."""
    rng = random.Random(1)
    labels = [rng.choice([2, 10]) for _ in range(n)]
    records = [
        {"size": rng.gauss(y, 3), "noise": rng.random(), "colour": rng.choice(["a", "b", str(y)])}
        for y in labels
    ]
    return records, labels


def list_rows(records):
    return [list(record.values()) for record in records]


def flatten(rows):
    return [*row for row in rows]


class WithoutPeers(Case):
    def test_probabilities_equal_those_of_the_model_on_the_same_table(self):
        records, labels = make_records()
        table = read_table([x | {"y": y} for x, y in zip(records, labels)])
        for name, model_class in MODEL_CLASSES.items():
            model = model_class(table, unseen="skip", smoothing=2, priors="equal")
            expected = flatten(map(model.predict_proba, records))
            for X in (records, list_rows(records)):
                classifier = BayesClassifier(name, smoothing=2, priors="equal").fit(X, labels)
                self.assertEqual(list(classifier.classes_), [2, 10])
                self.assertClose(flatten(classifier.predict_proba(X)), expected)

    def test_labels_keep_their_type_and_spelling(self):
        for classes in ([2, 10], [False, True], [1.0, 2.0], ["?", "NA"], ["1", "1.0"], ["", " a"]):
            X, y = [["p"], ["q"]] * 5, classes * 5
            with patch("ArrayInputs.find_spec", return_value=None):  # as if NumPy were absent
                predicted = BayesClassifier().fit(X, y).predict(X)
            self.assertEqual(repr(predicted), repr(y))

    def test_a_sorted_integer_column_is_a_feature(self):
        X, y = [[i] for i in range(60)], [i >= 30 for i in range(60)]
        self.assertEqual(list(BayesClassifier().fit(X, y).predict([[3], [55]])), [False, True])

    def test_a_column_of_row_names_keeps_its_position(self):
        X = [{"Unnamed: 0": i, "colour": colour} for i, colour in enumerate("pq" * 5)]
        classifier = BayesClassifier().fit(X, [0, 1] * 5)
        self.assertEqual(classifier.n_features_in_, 2)
        self.assertEqual(list(classifier.predict([[4, "q"]])), [1])

    def test_the_label_is_not_named_as_a_feature(self):
        X = [{"Class": "first"}, {"Class": "third"}] * 5
        model = BayesClassifier().fit(X, [1, 0] * 5).model_
        self.assertEqual(model.predict(read_table(X, like=model)), [1, 0] * 5)

    def test_a_recoded_column_gets_a_warning_unless_skipping_is_requested(self):
        X, y, recoded = [["yes"], ["no"]] * 5, [1, 0] * 5, [["Y"], ["N"]]
        with self.assertWarnsRegex(UserWarning, "'0' seems to be recoded"):
            BayesClassifier().fit(X, y).predict_proba(recoded)
        with warnings.catch_warnings(action="error"):
            BayesClassifier(unseen="skip").fit(X, y).predict_proba(recoded)

    def test_categorical_and_na(self):
        X, y = [[i % 5, -999 if i % 7 == 0 else i] for i in range(40)], [0, 1] * 20
        model = BayesClassifier("naive", categorical=[0], na=[-999]).fit(X, y).model_
        self.assertEqual(model.ranges, {"1": (1, 39)})

    def test_score_is_the_weighted_accuracy(self):
        classifier = BayesClassifier("naive").fit([["p"], ["q"]], [0, 1])
        self.assertEqual(classifier.score([["p"], ["q"]], [0, 0]), 0.5)
        self.assertEqual(classifier.score([["p"], ["q"]], [0, 0], sample_weight=[3, 1]), 0.75)

    def test_invalid_input_is_refused(self):
        X = [[1], [2]]
        for arguments, part in [
            ((X, [0]), "2 rows, but y has 1"),
            ((X, [0, None]), "missing label"),
            ((X, [0, "a"]), "sortable"),
            ((X, [0.5, 1]), "continuous"),
            ((X, [[0, 1], [1, 0]]), "1d"),
            (([1, 2], [0, 1]), "two dimensions"),
            (([[1], [1, 2]], [0, 1]), "different lengths"),
            (([], []), "no rows"),
        ]:
            with self.assertRefused(part):
                BayesClassifier().fit(*arguments)
        with self.assertRefused("`model`", "'forest'"):
            BayesClassifier("forest").fit(X, [0, 1])
        with self.assertRefused("'alpha'"):
            BayesClassifier().set_params(alpha=1)
        with self.assertRefused("2 features", "expecting 1"):
            BayesClassifier().fit(X, [0, 1]).predict([[1, 2]])
        with self.assertRaisesRegex(ValueError, "not fitted"):
            BayesClassifier().predict(X)

    def test_train_refuses_the_name_of_a_model(self):
        with self.assertRefused("`model`", "WeightedBayes", "'weighted'"):
            train(read_table([{"x": 1, "y": 0}, {"x": 2, "y": 1}]), model="weighted")

    def test_a_fitted_classifier_can_be_stored(self):
        records, labels = make_records()
        classifier = BayesClassifier().fit(records, labels)
        expected = list(classifier.predict_proba(records[:1])[0])
        copy = pickle.loads(pickle.dumps(classifier))
        self.assertEqual(list(copy.predict_proba(records[:1])[0]), expected)
        save_model(classifier.model_, self.directory / "m.json")
        self.assertEqual(load_model(self.directory / "m.json").predict_proba(records[0]), expected)

    def test_scikit_learn_is_not_imported(self):
        script = (
            f"import sys; sys.path[:0] = [{str(ROOT)!r}, {str(ROOT / 'extensions')!r}]\n"
            "from Estimator import BayesClassifier\n"
            "BayesClassifier().fit([[1], [2]], [0, 1]).score([[1]], [0])\n"
            "print('sklearn' in sys.modules)"
        )
        self.assertEqual(run_python(self.directory, "-c", script), "False\n")


@unittest.skipUnless(HAS_PEERS, "needs pandas, polars and scikit-learn")
class Frames(Case):
    def test_frames_arrays_and_records_agree(self):
        records, labels = make_records()
        expected = BayesClassifier().fit(records, labels).predict_proba(records).tolist()
        for library in (pandas, polars):
            frame = library.DataFrame(records)
            classifier = BayesClassifier().fit(frame, library.Series(labels))
            self.assertEqual(list(classifier.feature_names_in_), ["size", "noise", "colour"])
            for X in (frame, frame[["colour", "noise", "size"]], frame.to_numpy(), records):
                self.assertEqual(classifier.predict_proba(X).tolist(), expected)

    def test_arrays_of_nanoseconds_are_dates_and_durations(self):
        y = [0] * 10 + [1] * 10
        for dtype in ("datetime64", "timedelta64"):
            column = numpy.arange(20).astype(f"{dtype}[D]").astype(f"{dtype}[ns]")
            frame = pandas.DataFrame({"x": column})
            classifier = BayesClassifier().fit(frame, y)
            expected = classifier.predict_proba(frame).tolist()
            for X in (column.reshape(-1, 1), [{"x": x} for x in column]):
                self.assertEqual(classifier.predict_proba(X).tolist(), expected)

    def test_a_frame_without_names_is_read_by_dtype(self):
        frame = pandas.DataFrame(numpy.array([[0.1], [0.2]] * 10, "float32"))
        y = [0, 1] * 10
        self.assertEqual(BayesClassifier().fit(frame, y).predict(frame).tolist(), y)

    def test_an_empty_frame_has_no_probabilities_and_no_score(self):
        frame = pandas.DataFrame({"x": [1, 2]})
        classifier = BayesClassifier().fit(frame, [0, 1])
        self.assertEqual(classifier.predict_proba(frame[:0]).shape, (0, 2))
        with self.assertRefused("no rows"):
            classifier.score(frame[:0], [])

    def test_split_says_what_to_call_for_a_frame(self):
        with self.assertRefused("read_table"):
            split(pandas.DataFrame({"x": [1, 2], "y": [0, 1]}))

    def test_predictions_have_the_dtype_of_y(self):
        X = numpy.arange(8.0).reshape(4, 2)
        for dtype in ("int8", "float32", "bool", "object", "str"):
            y = numpy.array([0, 0, 1, 1]).astype(dtype)
            predicted = BayesClassifier("naive").fit(X, y).predict(X)
            self.assertEqual((predicted.dtype, predicted.tolist()), (y.dtype, y.tolist()))


@unittest.skipUnless(HAS_PEERS, "needs pandas, polars and scikit-learn")
class ScikitLearn(Case):
    def test_estimator_checks(self):
        for name in MODEL_CLASSES:
            with warnings.catch_warnings(action="ignore"):
                results = check_estimator(BayesClassifier(name), on_fail=None)
            not_passed = {r["check_name"]: r["status"] for r in results if r["status"] != "passed"}
            self.assertEqual(not_passed, {"check_array_api_input": "skipped"})
            self.assertGreater(len(results), 50)

    def test_model_selection_and_inspection(self):
        records, y = make_records()
        X = pandas.DataFrame(records)
        for scoring, minimum in [(None, 0.85), ("roc_auc", 0.9), ("neg_log_loss", -0.35)]:
            scores = cross_val_score(BayesClassifier(), X, y, scoring=scoring, error_score="raise")
            self.assertGreater(scores.mean(), minimum)
        grid = {"model": ["naive", "weighted"], "smoothing": [1e6, 1]}
        search = GridSearchCV(BayesClassifier(), grid, scoring="neg_log_loss").fit(X, y)
        self.assertEqual(search.best_params_["smoothing"], 1)
        result = permutation_importance(search.best_estimator_, X, y, random_state=0)
        self.assertEqual(result.importances_mean.argmax(), 0)
        self.assertGreater(CalibratedClassifierCV(BayesClassifier()).fit(X, y).score(X, y), 0.85)

    def test_pipeline(self):
        records, y = make_records()
        X = pandas.DataFrame(records)[["size", "noise"]]
        pipeline = make_pipeline(StandardScaler(), BayesClassifier("naive")).fit(X, y)
        expected = BayesClassifier("naive").fit(X, y).predict_proba(X)
        self.assertClose(pipeline.predict_proba(X)[:, 1], expected[:, 1])
        self.assertIn("BayesClassifier(model='naive')", repr(pipeline))
