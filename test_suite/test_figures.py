"""The figures."""

import importlib.util
import random
import sys
import unittest
from itertools import pairwise
from unittest.mock import patch

from support import DATA, Case, run_main

import run_experiments
from ClassifierMetrics import compute_ranking_metrics
from Partition import read_records

HAS_MATPLOTLIB = importlib.util.find_spec("matplotlib") is not None
if HAS_MATPLOTLIB:
    import matplotlib

    import CurvePlots
    import Plots

ADULT = ["-r", DATA / "adult.csv", "--label", "label", "--numeric", "auto"]
FIGURE_COMMANDS = ["evaluate", "evaluate --kde", "cv", "cv --kde", "rank", "pairs", "proxies"]


class Figures(Case):
    def test_without_matplotlib_the_message_says_what_to_install(self):
        with patch.dict(sys.modules, {"matplotlib": None}):
            args = ["cv", *ADULT, "--plot", self.directory / "a.png"]
            self.assertFails(run_experiments, args, "pip install matplotlib")


@unittest.skipUnless(HAS_MATPLOTLIB, "needs matplotlib")
class Drawing(Case):
    def test_every_figure_takes_names_as_plain_text(self):
        rows = "".join(f"{i % 7},{'pq'[i % 3 > 0]},{['_u', '$^$'][i % 2]}\n" for i in range(60))
        path = self.write_file("t.csv", "$\\bad{$,<b>,y\n" + rows)
        for command in FIGURE_COMMANDS:
            figure = self.directory / "a.png"
            self.get_report(run_experiments, *command.split(), "-r", path, "--plot", figure)
            self.assertEqual(figure.read_bytes()[1:4], b"PNG")

    def test_the_users_settings_change_no_figure(self):
        def draw_png():
            return Plots.removal(["a", "b"], {"curve": [0.5, 0.75]})._repr_png_()

        plain = draw_png()
        settings = {"axes.formatter.use_mathtext": True, "font.size": 20, "savefig.dpi": 30}
        with matplotlib.rc_context(settings):
            self.assertEqual(draw_png(), plain)
            self.assertEqual(matplotlib.rcParams["font.size"], 20)

    def test_every_figure_takes_tiny_and_vast_numbers(self):
        rows = [f"{i % 3 * 5e-324},{(i % 3 - 1) * 1e300},{'uv'[i % 2]}\n" for i in range(60)]
        path = self.write_file("t.csv", "tiny,vast,y\n" + "".join(rows))
        for command in FIGURE_COMMANDS:
            figure = self.directory / "a.svg"
            _, notes, message = run_main(
                run_experiments, *command.split(), "-r", path, "--plot", figure
            )
            self.assertEqual((notes, message), ("", None))
            self.assertMentions(figure.read_text(encoding="utf-8"), "<svg")

    def draw_panel(self, numbers):
        rows = [{"x": x, "y": k} for x in numbers for k in "uv"]
        [axes] = Plots.densities(read_records(rows, label="y", numeric=["x"])).axes
        return axes

    def test_a_panel_says_why_it_is_empty(self):
        for numbers, reason in [
            ([0, 5e-324], "too close together to draw"),
            ([1e16, 1e16 + 2], "too close together to draw"),
            ([-1e16, -1e16 + 2], "too close together to draw"),
            ([-1e300, 1e300], "too far apart to draw"),
            ([3, 3], "constant"),
            (["?", "?"], "no numbers"),
        ]:
            self.assertEqual([text.get_text() for text in self.draw_panel(numbers).texts], [reason])

    def test_each_class_has_bars_of_area_one_at_any_scale(self):
        for unit in (1e-270, 0.3, 1, 1e270):
            axes = self.draw_panel([unit * x for x in (0, 1, 1, 2, 40)])
            areas = [sum(b.get_width() * b.get_height() for b in bars) for bars in axes.containers]
            self.assertClose(areas, [1, 1])
            tallest = max(bar.get_height() for bar in axes.patches)
            self.assertLess(axes.get_ylim()[1], 2 * tallest)  # The axis has not given up.


@unittest.skipUnless(HAS_MATPLOTLIB, "needs matplotlib")
class Curves(Case):
    def test_the_areas_under_the_curves_are_the_reported_metrics(self):
        rng = random.Random(1)
        for _ in range(50):
            xs, ys = (rng.choices(range(6), k=rng.randint(1, 12)) for _ in "xy")
            scores = CurvePlots.separate_scores([1] * len(xs) + [0] * len(ys), xs + ys, k=1)
            areas = []
            for compute_points in (
                CurvePlots.compute_roc_points,
                CurvePlots.compute_precision_points,
            ):
                segments = pairwise(compute_points(scores))
                areas.append(sum((x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in segments))
            self.assertClose(areas, compute_ranking_metrics(xs, ys))

    def test_equal_probabilities_share_a_calibration_bin(self):
        labels = [1, 0, 0, 0] * 30 + [1, 1, 1, 0] * 20 + [None]
        scores = CurvePlots.separate_scores(labels, [0.25] * 120 + [0.5] * 81, k=1)
        self.assertEqual(CurvePlots.compute_calibration_points(scores), [(0.25, 0.25), (0.5, 0.75)])

    def test_each_model_gets_its_own_figure(self):
        figure = self.directory / "a.svg"
        for args, expected in [
            (["evaluate", *ADULT], "Calibration"),
            (["cv", *ADULT, "--folds", 2], "mean AUC"),
            (["cv", "-r", DATA / "zoo_train.arff", "--folds", 2], "Each class"),
            (["evaluate", *ADULT, "--model", "naive"], "KDE"),
            (["cv", *ADULT, "--model", "naive"], "10-fold"),
        ]:
            self.get_report(run_experiments, *args, "--plot", figure)
            self.assertMentions(figure.read_text(encoding="utf-8"), expected)

    def test_test_rows_of_one_class_have_no_curves(self):
        path = self.write_file("t.csv", "a,y\n" + "p,u\nq,v\n" * 5)
        args = ["evaluate", "-r", path, "--plot", self.directory / "a.png"]
        self.assertFails(run_experiments, args, "positive class")
