"""The main program and its metrics."""

import contextlib
import csv
import gzip
import io
import math
import os
import re
import subprocess
import sys
from unittest.mock import patch

from support import CENSUS, CORRECTED, DATA, ROOT, Case, run_main

import run_NB
from NaiveBayes import NaiveBayes
from run_NB import accuracy, balanced_error_rate, confusion_matrix, read_csv

TENNIS = ["-r", DATA / "tennis_train.arff", "-e", DATA / "tennis_test.arff"]


class ReferenceResults(Case):
    def get_matrix(self, train, test):
        return self.get_report(run_NB, "-r", train, "-e", test)["matrix"]

    def test_tennis(self):
        self.assertEqual(self.get_matrix(*TENNIS[1::2]), [[4, 1], [0, 9]])

    def test_zoo(self):
        matrix = self.get_matrix(DATA / "zoo_train.arff", DATA / "zoo_test.arff")
        cells = {(a, p): N for a, row in enumerate(matrix) for p, N in enumerate(row) if N}
        diagonal = {(0, 0): 13, (1, 1): 7, (3, 3): 4, (4, 4): 1, (5, 5): 3, (6, 6): 2}
        self.assertEqual(cells, diagonal | {(0, 3): 1, (2, 1): 1, (2, 4): 1, (6, 5): 2})

    def test_census(self):
        self.assertEqual(self.get_matrix(*CENSUS), [[3734, 1159], [185, 2341]])
        self.assertEqual(self.get_matrix(*CORRECTED), [[3735, 1158], [496, 2030]])

    def test_census_without_the_shared_rows(self):
        for pair, expected in [
            (CENSUS, [[3727, 1166], [183, 2343]]),
            (CORRECTED, [[3728, 1165], [493, 2033]]),
        ]:
            train, test = map(read_csv, pair)
            y_pred = NaiveBayes(train.take(range(train.n - 5699))).predict(test)
            self.assertEqual(confusion_matrix([e.label for e in test.data], y_pred, 2), expected)

    def test_zero_counts_and_baselines(self):
        report = self.get_report(run_NB, "-r", CENSUS[0], "-e", CENSUS[1], "--smoothing", 0)
        self.assertEqual(report["zero_counts"], [["occupation", "Armed-Forces", "Female"]])
        self.assertEqual(report["baselines"]["random"]["matrix"], [[2446.5] * 2, [1263] * 2])
        self.assertEqual(report["baselines"]["majority"]["matrix"], [[4893, 0], [2526, 0]])


class Metrics(Case):
    def test_undefined_metrics_raise_value_error(self):
        self.assertEqual(confusion_matrix([], [], 2), [[0, 0], [0, 0]])
        for function, *args in [
            (accuracy, [], []),
            (accuracy, [0], [0, 1]),
            (confusion_matrix, [0], [], 2),
            (confusion_matrix, [0], [2], 2),
            (confusion_matrix, [-1], [0], 2),
            (balanced_error_rate, [[1, 0], [0, 0]]),
            (balanced_error_rate, [[1, 0]]),
            (balanced_error_rate, [[2, -1], [0, 1]]),
            (balanced_error_rate, []),
        ]:
            with self.subTest(args=args), self.assertRaises(ValueError):
                function(*args)

    def test_ber_is_the_mean_over_all_classes(self):
        self.assertAlmostEqual(balanced_error_rate([[1, 1, 0], [0, 4, 0], [3, 0, 1]]), 1.25 / 3)

    def test_the_coin_has_K_sides(self):
        coin = run_NB.compute_baselines([1, 5, 2], [3, 6, 9])["random"]
        self.assertEqual(coin, {"accuracy": 1 / 3, "matrix": [[1] * 3, [2] * 3, [3] * 3]})

    def test_a_matrix_is_printed_with_actual_classes_first(self):
        def capture_matrix(matrix):
            with contextlib.redirect_stdout(io.StringIO()) as out:
                run_NB.print_confusion_matrix(matrix)
            return [line.split() for line in out.getvalue().splitlines()]

        self.assertEqual(capture_matrix([[4, 1], [0, 9]])[1:], [["0", "4", "1"], ["1", "0", "9"]])
        wide = [[7 * ((a, p) == (2, 40)) for p in range(41)] for a in range(41)]
        self.assertEqual(capture_matrix(wide), [["actual", "predicted", "count"], ["2", "40", "7"]])


class Program(Case):
    def write_files(self, test, train="a,y\np,=1+1\np,=1+1\nq,-1\nq,\n"):
        return ["-r", self.write_file("train.csv", train), "-e", self.write_file("test.csv", test)]

    def get_predictions(self, args):
        path = self.directory / "out.csv"
        report = self.get_report(run_NB, *args, "--predictions", path)
        return report, list(csv.reader(io.StringIO(path.read_text())))

    def test_bad_input_gets_one_message(self):
        self.assertFails(run_NB, ["-r", "absent.csv", "-e", "x.csv"], "absent.csv", "No such file")
        self.assertFails(run_NB, ["-r", "x.xlsx", "-e", "x.csv"], "'.xlsx'", ".arff")
        self.assertFails(run_NB, self.write_files("a\np\n"), "no column 'y'", "--predictions")
        parts = ["test.csv, line 4", "'a'", "'P'", "['p', 'q']", "--unseen skip"]
        self.assertFails(run_NB, self.write_files("a,y\np,-1\n\nP,-1\n"), *parts)

    def test_a_missing_cell_that_training_never_had_offers_both_options(self):
        args = self.write_files("a,y\np,-1\n,-1\n")
        self.assertFails(run_NB, args, "line 3", "--missing ignore", "--unseen skip")
        for option in (["--missing", "ignore"], ["--unseen", "skip"]):
            self.assertEqual(self.get_report(run_NB, *args, *option)["total"], 2)
        self.assertEqual(
            self.get_report(run_NB, *self.write_files("a,y\np,-1\n,\nq,-1\n"))["total"], 2
        )

    def test_an_output_named_gz_is_gzipped(self):
        args, zipped = self.write_files("a\nq\np\n"), self.directory / "p.csv.gz"
        self.get_predictions(args)
        self.get_report(run_NB, *args, "--predictions", zipped)
        self.assertEqual(
            gzip.decompress(zipped.read_bytes()), (self.directory / "out.csv").read_bytes()
        )

    def test_odd_encodings_give_a_result_or_a_message(self):
        text = "a,y\np,\\ud800\nq,v\n"
        _, rows = self.get_predictions(
            [*self.write_files(text, text), "--encoding", "unicode_escape"]
        )
        self.assertEqual(rows[1][0], "\\ud800")
        for name in ("hex", "rot13", "undefined", "idna", "punycode", "a\0", "\udc80"):
            with self.subTest(name):
                args = self.write_files("a,y\né,v\n")
                self.assertFails(run_NB, [*args, "--encoding", name], "--encoding")

    def test_an_impossible_row_is_named(self):
        args = self.write_files("a,b,y\np,p,u\np,q,u\n", train="a,b,y\np,p,u\nq,q,v\n")
        self.assertFails(run_NB, [*args, "--smoothing", 0], "test.csv, line 3", "every class")
        self.write_file("test.csv", "a,b,y\np,q,u\nz,q,u\n")
        self.assertFails(run_NB, [*args, "--smoothing", 0], "test.csv, line 3", "'z'")

    def test_the_report_counts_what_was_left_out(self):
        out, _, _ = run_main(run_NB, *self.write_files("a,y\nz,-1\np,?\n"), "--unseen", "skip")
        self.assertMentions(out, "of training: 1", "metrics: 1", "skipped: 1", "undefined")
        self.assertMentions(out, "num train = 3", "num test  = 1")

    def test_the_majority_comes_from_the_training_rows(self):
        report = self.get_report(run_NB, *self.write_files("a,y\nq,-1\n"))
        self.assertEqual((report["baselines"]["majority"]["accuracy"], report["ber"]), (0, None))

    def test_predictions(self):
        _, rows = self.get_predictions(self.write_files("y,a\n-1,p\n,q\n"))
        self.assertEqual(rows[0], ["predicted", "actual", "P(-1)", "P(=1+1)"])
        self.assertEqual([row[:2] for row in rows[1:]], [["'=1+1", "-1"], ["-1", ""]])
        self.assertClose(list(map(float, rows[1][2:])), [8 / 35, 27 / 35])

    def test_predictions_without_labels(self):
        report, rows = self.get_predictions(self.write_files("a\nq\np\n"))
        self.assertEqual([row[0] for row in rows], ["predicted", "-1", "'=1+1"])
        self.assertEqual((len(rows[0]), report["matrix"], report["accuracy"]), (3, None, None))

    def test_predictions_never_replace_an_input_or_stop_halfway(self):
        args = self.write_files("a,y\np,-1\n")
        os.link(args[3], self.directory / "link.csv")
        self.assertFails(run_NB, [*args, "--predictions", self.directory / "link.csv"], "input")
        self.assertFails(run_NB, [*args, "--predictions", self.directory], "is a directory")
        old = self.write_file("old.csv", "keep")
        with patch("run_NB.escape_formula", side_effect=["u", "v", KeyboardInterrupt]):
            self.assertEqual(run_main(run_NB, *args, "--predictions", old), ("", "", 130))
        self.assertEqual((old.read_text(), len(os.listdir(self.directory))), ("keep", 4))

    def test_control_characters_reach_the_terminal_as_text(self):
        text = "a,y\np,\x1b[2Jx\n"
        out, _, _ = run_main(run_NB, *self.write_files(text, text))
        self.assertNotIn("\x1b", out)
        self.assertIn("\\x1b[2Jx", out)

    def test_predictions_to_a_redirected_stream_keep_what_the_file_held(self):
        command = [sys.executable, ROOT / "run_NB.py", *TENNIS, "--predictions", "/dev/stdout"]
        for mode, start in [("a", "earlier\n"), ("w", "")]:
            log = self.write_file("log.txt", "earlier\n")
            with open(log, mode) as stream:
                subprocess.run(command, stdout=stream, check=True)
            self.assertTrue(log.read_text().startswith(start + '"predicted","actual"'))
            self.assertMentions(log.read_text().split("\n", 15)[15], "num test", "13/14")

    def test_a_private_output_stays_private_and_a_pipe_stays_a_pipe(self):
        private, pipe = self.write_file("private.csv", "old"), self.directory / "pipe"
        private.chmod(0o600)
        self.get_report(run_NB, *TENNIS, "--predictions", private)
        self.assertEqual(private.stat().st_mode & 0o777, 0o600)
        os.mkfifo(pipe)
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.get_report(run_NB, *TENNIS, "--predictions", pipe)
            self.assertEqual(reader.read(), private.read_bytes())

    def test_an_unlabelled_row_is_classified_only_for_the_predictions(self):
        args = self.write_files("a,y\np,-1\nnew,\n")
        self.assertEqual(self.get_report(run_NB, *args)["total"], 1)
        self.assertFails(run_NB, [*args, "--predictions", self.directory / "p.csv"], "line 3")

    def test_a_large_file_gets_a_note_that_names_the_faster_command(self):
        self.assertEqual(run_main(run_NB, *TENNIS)[1], "")
        with patch("run_NB.LARGE_FILE_CELLS", 55):
            self.assertIn("evaluate --model naive", run_main(run_NB, *TENNIS)[1])

    def test_a_librarys_error_names_the_keyword_and_the_command_the_flag(self):
        args = self.write_files("a,y\np,u\n", train="a,y\np,NA\nq,u\n")
        with self.assertRefused('`na="NA"`'):
            read_csv(args[1])
        self.assertFails(run_NB, args, "--na NA", "--na none")

    def test_a_closed_pipe_ends_quietly(self):
        reading, writing = os.pipe()
        os.close(reading)
        command = [sys.executable, ROOT / "run_NB.py", *TENNIS]
        process = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
        os.close(writing)
        self.assertEqual(process.stderr, b"")

    def test_a_closed_output_gives_no_traceback(self):
        command = [sys.executable, ROOT / "run_NB.py", *TENNIS]
        process = subprocess.run(command, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
        self.assertEqual((process.stderr, process.returncode), (b"", 0))

    def test_a_missing_cell_is_not_an_unseen_value(self):
        args = self.write_files("a,y\n?,-1\nz,-1\nz,-1\nP,-1\n")
        self.assertEqual(self.get_report(run_NB, *args, "--unseen", "skip")["skipped"], 3)

    def test_ids_come_first_as_typed_and_an_empty_row_keeps_its_position(self):
        train = "id,a,y\n1,p,u\n2,p,u\n3,q,v\n"
        args = self.write_files("a,id\nq,007\n,\np,=A1\n,\n", train)
        _, rows = self.get_predictions([*args, "--id", "ID", "--unseen", "skip"])
        expected = [["id", "predicted"], ["007", "v"], ["", "u"], ["'=A1", "u"]]
        self.assertEqual([row[:2] for row in rows], expected)
        self.assertClose(list(map(float, rows[2][2:])), [3 / 5, 2 / 5])

    def test_a_failure_under_the_sex_rule_offers_label(self):
        train = "a,sex,y\np,Male,u\nq,Female,v\n"
        for test in ["a,sex,y\nz,Male,u\n", "a,y\np,u\n", "a,sex,y\np,Other,u\n"]:
            self.assertFails(run_NB, self.write_files(test, train), "--label")
        message = run_main(
            run_NB, *self.write_files("a,sex,y\nz,Male,u\n", train), "--label", "sex"
        )[2]
        self.assertNotIn("--label", message)

    def test_explain_shows_what_the_model_computes(self):
        train = "a,b,y\np,x,u\np,?,u\nq,z,u\nq,z,v\n"
        for options in [[], ["--missing", "ignore"], ["--smoothing", 0.5]]:
            args = [*self.write_files("a,b,y\np,x,v\nq,z,u\n", train), "--explain", 2, *options]
            out = run_main(run_NB, *args)[0]
            steps = re.findall(r"\((\S+)\+(\S+)\)/\((\S+)\+(\S+)\) = (\S+)/(\S+) +(\S+)", out)
            self.assertEqual(len(steps), 6)
            for N, a, total, size, numerator, denominator, log in (
                map(float, step) for step in steps
            ):
                self.assertClose(
                    [N + a, total + size, math.log(numerator / denominator)],
                    [numerator, denominator, log],
                    1e-4,
                )
            self.assertMentions(out, "line 3", "b = z", "predicted: v")
        self.assertFails(run_NB, [*args, "--explain", 3], "from 1 to 2")
