"""The commands' progress line, and their exit on a signal."""

import io
import os
import signal
from contextlib import nullcontext
from unittest.mock import Mock, patch

from support import DATA, Case, run_main

import run_experiments
from Evaluation import read_table
from TerminalOutput import show_progress


class Progress(Case):
    def test_only_slow_work_on_a_terminal_shows_progress(self):
        for is_terminal, seconds, expected in [
            (True, 2, True),
            (True, 0, False),
            (False, 2, False),
        ]:
            stderr = io.StringIO()
            stderr.isatty = Mock(return_value=is_terminal)
            clock = patch("time.monotonic", side_effect=[0] + [seconds] * 9)
            with patch("sys.stderr", stderr), clock, show_progress() as progress:
                read_table(DATA / "tennis_train.arff", progress=progress)
            self.assertEqual(": 100%" in stderr.getvalue(), expected)

    def test_the_commands_report_each_step(self):
        for command, step in [
            (["evaluate"], "learning weights"),
            (["evaluate", "--kde"], "testing"),
            (["cv", "--folds", "2", "--kde"], "fold 1 of 2, testing"),
            (["cv", "--folds", "2", "--model", "tree"], "fold 2 of 2, choosing parents"),
        ]:
            progress = Mock()
            with patch("TableCommands.show_progress", return_value=nullcontext(progress)):
                self.get_report(run_experiments, *command, "-r", DATA / "adult.csv")
            self.assertIn(step, [call.args[0] for call in progress.mock_calls])


class Signals(Case):
    def test_a_terminated_run_leaves_no_temporary_file(self):
        args = ["evaluate", "-r", DATA / "adult.csv", "--predictions", self.directory / "out.csv"]
        for number in (signal.SIGTERM, signal.SIGHUP):
            self.addCleanup(signal.signal, number, signal.signal(number, signal.SIG_DFL))

            def terminate(*_, number=number):
                self.assertEqual(len(os.listdir(self.directory)), 1)
                signal.raise_signal(number)

            with patch("Evaluation.accumulate_metrics", terminate):
                self.assertEqual(run_main(run_experiments, *args)[2], 128 + number)
            self.assertEqual(os.listdir(self.directory), [])
            self.assertEqual(signal.getsignal(number), signal.SIG_DFL)
