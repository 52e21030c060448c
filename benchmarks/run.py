"""Time the table commands against their peers, on one core each, and print Markdown rows.

    python3 benchmarks/run.py [--only census large library predict commands] [--keep DIRECTORY]

Needs Linux, GNU time, and Debian's weka package for the rows with Weka.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from statistics import median
from typing import NamedTuple

import inputs

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WEKA = Path("/usr/share/java/weka.jar")
WEKA_TREE = ["-D", "-Q", "weka.classifiers.bayes.net.search.local.TAN"]
CENSUS = [ROOT / f"data/1994_census_cleaned_{part}.csv" for part in ("train", "test")]
SHAPES = [(20_000, 10, 2), (200_000, 10, 2), (20_000, 100, 2), (20_000, 10, 20)]  # n, features, K
NAIVE, TREE = ["--model", "naive"], ["--model", "tree"]
# Both sides get cached bytecode and buffered output, and NumPy picks its own kernels.
UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET}

SAME_MODEL_TOLERANCE = 1e-4  # between the two sides' accuracies
WEKA_TOLERANCE = 0.02  # Weka rounds numbers and shuffles its folds.
OTHER_MODEL_TOLERANCE = 0.15  # how far our accuracy may fall below that of a different model
TIMEOUT_FACTOR = 3  # A peer is stopped once it has taken this many times our time,
MIN_TIMEOUT = 10  # and at least this many seconds.
MAX_REPEATED_SECONDS = 5  # A comparison that takes longer is run only once.


class Run(NamedTuple):
    seconds: float
    megabytes: float | None
    output: str | None  # None after a timeout


class Comparison(NamedTuple):
    name: str
    ours: list
    peers: dict
    tolerance: float | None = SAME_MODEL_TOLERANCE  # None if the answers cannot be compared


def measure_process(command, timeout=3600):
    # GNU time counts the memory, as a child's own count would include this program's.
    timed = ["time", "-f", "%M", "timeout", str(timeout), *command]
    start = time.perf_counter()
    process = subprocess.run(timed, capture_output=True, env=ENVIRONMENT, text=True)
    seconds = time.perf_counter() - start
    if process.returncode == 124:
        return Run(seconds, None, None)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{process.stderr}")
    return Run(seconds, int(process.stderr.split()[-1]) / 1024, process.stdout)


def get_median_run(runs):
    return runs[0]._replace(seconds=median(run.seconds for run in runs))


def parse_accuracy(output):
    if weka := re.findall(r"(?:Correctly|Incorrectly) Classified Instances +(\d+)", output):
        return int(weka[-2]) / (int(weka[-2]) + int(weka[-1]))
    if ours := re.search(r"\((\d+)/(\d+) correct\)", output):
        return int(ours[1]) / int(ours[2])
    if removal := re.search(r"\(none\) +(\S+)", output):
        return float(removal[1])
    return json.loads(output)["accuracy"]


def check_accuracy(comparison, peer, our_run, their_run):
    if comparison.tolerance is None or their_run.output is None:
        return
    ours, theirs = parse_accuracy(our_run.output), parse_accuracy(their_run.output)
    if comparison.tolerance == OTHER_MODEL_TOLERANCE and ours > theirs:
        return
    if abs(ours - theirs) > max(comparison.tolerance, WEKA_TOLERANCE if peer == "Weka" else 0):
        sys.exit(f"{comparison.name}: our accuracy is {ours}, and that of {peer} is {theirs}")


def format_cost(seconds, megabytes=None):
    text = f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
    return f"{text}, {megabytes:.0f} MB" if megabytes else text


def format_speedup(ours, theirs):
    ratio = theirs.seconds / ours.seconds
    text = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 1 else f"{ratio:.2f}"
    return f">{text}" if theirs.output is None else text


def format_row(name, peer, ours, theirs):
    costs = [format_cost(run.seconds, run.megabytes) for run in (ours, theirs)]
    return [name, peer, *costs, format_speedup(ours, theirs)]


def get_arff_paths(paths):
    return [path.with_suffix(".arff") for path in paths]


class Benchmarks:
    def __init__(self, directory, run_count, name_pattern):
        self.directory, self.run_count, self.name_pattern = directory, run_count, name_pattern
        self.output = directory / f"output_{os.getpid()}"
        self.python = directory / "peers/bin/python"
        if not self.python.exists():
            venv.create(directory / "peers", with_pip=True)
        install = [self.python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt"]
        subprocess.run(install, check=True, stdout=sys.stderr)

    def run_comparison(self, comparison):
        """The fastest peer's name, our run and theirs.

        A first round fills the caches, compares the accuracies and finds the fastest peer.
        """
        our_first = measure_process(comparison.ours)
        timeout = max(MIN_TIMEOUT, TIMEOUT_FACTOR * our_first.seconds)
        first = {}
        for peer, command in comparison.peers.items():
            first[peer] = measure_process(command, timeout)
            check_accuracy(comparison, peer, our_first, first[peer])
            if first[peer].output is None and len(first) == 1 and peer != "Weka":
                break  # The reader is a small part of so long a run, so the other would time out.
            timeout = min(timeout, 1.2 * first[peer].seconds)
        fastest = min(first, key=lambda peer: (first[peer].output is None, first[peer].seconds))
        if our_first.seconds + first[fastest].seconds > MAX_REPEATED_SECONDS:
            return fastest, our_first, first[fastest]
        commands = [comparison.ours, comparison.peers[fastest]]
        rounds = [[*map(measure_process, commands)] for _ in range(self.run_count)]
        return fastest, *map(get_median_run, zip(*rounds))

    # Command lines

    def make_kit_command(self, pair, *options):
        return [self.python, ROOT / "run_NB.py", "-r", pair[0], "-e", pair[1], *options]

    def make_command(self, *args):
        return [self.python, ROOT / "run_experiments.py", *args]

    def make_evaluate_command(self, pair, *options):
        return self.make_command("evaluate", "-r", pair[0], "-e", pair[1], *options)

    def make_weka_peer(self, *args, model="NaiveBayes"):
        command = ["java", "-cp", WEKA, f"weka.classifiers.bayes.{model}", "-v", "-o", *args]
        return {"Weka": command} if WEKA.exists() else {}

    def make_python_peers(self, function, *args, library="scikit-learn"):
        command = [self.python, "-W", "ignore", HERE / "peers.py", function]
        return {f"{name} + {library}": [*command, name, *args] for name in ("polars", "pandas")}

    def make_naive_peers(self, pair, arff_pair, *args):
        weka = self.make_weka_peer("-t", arff_pair[0], "-T", arff_pair[1])
        return weka | self.make_python_peers("evaluate_naive", *pair, *args)

    # One method for each name that --only takes

    def time_census(self):
        peers = self.make_naive_peers(
            CENSUS, inputs.write_census_arff(self.directory, CENSUS), "sex"
        )
        for name, ours in [
            ("The census pair, `run_NB.py`", self.make_kit_command(CENSUS)),
            ("The same, `evaluate`", self.make_evaluate_command(CENSUS, *NAIVE, "--label", "sex")),
        ]:
            yield format_row(name, *self.run_comparison(Comparison(name, ours, peers)))

    def time_large(self):
        for name, make_command, options, *shape in [
            ("1M rows, `run_NB.py`", self.make_kit_command, [], 10**6),
            ("1M rows", self.make_evaluate_command, NAIVE, 10**6),
            (
                "1M rows, every cell quoted",
                self.make_evaluate_command,
                NAIVE,
                10**6,
                10,
                2,
                "quoted",
            ),
            ("1M rows, 100 classes", self.make_evaluate_command, NAIVE, 10**6, 10, 100),
            ("10,000 rows, 1,000 columns", self.make_evaluate_command, NAIVE, 10_000, 999),
        ]:
            pair = inputs.write_table_pair(self.directory, *shape)
            peers = self.make_naive_peers(pair, get_arff_paths(pair), "label")
            comparison = Comparison(name, make_command(pair, *options), peers)
            yield format_row(name, *self.run_comparison(comparison))

    def time_library(self):
        environment = ENVIRONMENT | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'extensions'}"}
        for function in ("time_dictionaries", "time_kde"):
            command = [self.python, HERE / "in_process.py", function, str(self.run_count)]
            output = subprocess.check_output(command, env=environment)
            for name, peer, ours, theirs in json.loads(output):
                yield format_row(name, peer, Run(ours, None, ""), Run(theirs, None, ""))

    def time_predict(self):
        """A saved model of 50,000 rows scores 200,000, against a pickled pipeline."""
        for style, kind in [("plain", "categories"), ("floats", "floats")]:
            test, train = inputs.write_table_pair(self.directory, 200_000, style=style)
            model, predictions = f"{self.output}.json", f"{self.output}.csv"
            savers = self.make_python_peers("save_pipeline", train, "label", kind, self.output)
            for command in [self.make_command("learn", "-r", train, "-o", model), *savers.values()]:
                measure_process(command)
            comparison = Comparison(
                f"`predict`, 200,000 rows of {kind}",
                self.make_command("predict", "-m", model, "-e", test, "--predictions", predictions),
                self.make_python_peers("apply_pipeline", self.output, test, "label", predictions),
                OTHER_MODEL_TOLERANCE,
            )
            yield format_row(comparison.name, *self.run_comparison(comparison))

    def time_commands(self):
        """Each command at a usual size, and at ten times the rows, the columns and the classes."""
        for comparisons in zip(*map(self.list_comparisons, SHAPES)):
            if re.search(self.name_pattern, comparisons[0].name):
                results = [self.run_comparison(comparison) for comparison in comparisons]
                peers = dict.fromkeys(peer.rpartition(" + ")[2] for peer, _, _ in results)
                cells = [
                    f"{format_cost(a.seconds)}, {format_speedup(a, b)}×" for _, a, b in results
                ]
                yield [comparisons[0].name, ", ".join(peers), *cells]

    def list_comparisons(self, shape):
        words = inputs.write_table_pair(self.directory, *shape, "plain")
        floats = inputs.write_table_pair(self.directory, *shape, "floats")
        return [
            *self.list_holdout_comparisons(words, floats),
            *self.list_cv_comparisons(words[0], floats[0]),
            *self.list_analysis_comparisons(words[0], floats[0]),
        ]

    def list_holdout_comparisons(self, words, floats):
        word_arff, float_arff = get_arff_paths(words), get_arff_paths(floats)
        peers = self.make_naive_peers(words, word_arff, "label")
        yield Comparison("`run_NB.py`", self.make_kit_command(words), peers)
        ours = self.make_kit_command(words, "--predictions", self.output)
        peers = self.make_python_peers("evaluate_naive", *words, "label", "nominal", self.output)
        yield Comparison("`run_NB.py --predictions`", ours, peers)
        for suffix, pair, kind in [("", words, "nominal"), (", floats", floats, "floats")]:
            peers = self.make_python_peers(
                "evaluate_model", "logistic", *pair, "label", kind, library="logistic"
            )
            ours = self.make_evaluate_command(pair)
            yield Comparison(f"`evaluate`{suffix}", ours, peers, OTHER_MODEL_TOLERANCE)
        ours = self.make_evaluate_command(floats, *NAIVE)
        peers = self.make_naive_peers(floats, float_arff, "label", "floats")
        yield Comparison("`evaluate --model naive`, floats", ours, peers)
        ours = self.make_evaluate_command(floats, "--kde")
        peers = self.make_weka_peer("-t", float_arff[0], "-T", float_arff[1], "-K")
        yield Comparison("`evaluate --kde`", ours, peers, OTHER_MODEL_TOLERANCE)
        ours = self.make_evaluate_command(words, *TREE)
        peers = self.make_weka_peer(
            "-t", word_arff[0], "-T", word_arff[1], *WEKA_TREE, model="BayesNet"
        )
        yield Comparison("`evaluate --model tree`", ours, peers, OTHER_MODEL_TOLERANCE)

    def list_cv_comparisons(self, words, floats):
        for suffix, path, kind in [("", words, "nominal"), (", floats", floats, "floats")]:
            ours = self.make_command("cv", "-r", path)
            for model in ("boosting", "logistic"):
                peers = self.make_python_peers(
                    "cross_validate_model", model, path, "label", kind, library=model
                )
                yield Comparison(f"`cv`{suffix}", ours, peers, OTHER_MODEL_TOLERANCE)
            peers = self.make_weka_peer("-t", path.with_suffix(".arff"))
            peers |= self.make_python_peers("cross_validate_naive", path, "label", kind)
            yield Comparison(f"`cv --model naive`{suffix}", [*ours, *NAIVE], peers)
        ours = self.make_command("cv", "-r", floats, "--kde")
        peers = self.make_weka_peer("-t", floats.with_suffix(".arff"), "-K")
        yield Comparison("`cv --kde`", ours, peers, OTHER_MODEL_TOLERANCE)
        ours = self.make_command("cv", "-r", words, *TREE)
        peers = self.make_weka_peer("-t", words.with_suffix(".arff"), *WEKA_TREE, model="BayesNet")
        yield Comparison("`cv --model tree`", ours, peers, OTHER_MODEL_TOLERANCE)

    def list_analysis_comparisons(self, words, floats):
        ours = self.make_command("learn", "-r", words, "-o", f"{self.output}.json")
        peers = self.make_python_peers(
            "save_pipeline", words, "label", "nominal", self.output, library="logistic"
        )
        yield Comparison("`learn`, to JSON", ours, peers, None)
        ours = self.make_command("learn", "-r", words, *TREE, "-o", f"{self.output}.bif")
        arguments = ["-t", words.with_suffix(".arff"), "-no-cv", "-g", *WEKA_TREE]
        peers = self.make_weka_peer(*arguments, model="BayesNet")
        yield Comparison("`learn --model tree`, to BIF", ours, peers, None)
        peers = self.make_python_peers("rank_features", floats, "label")
        yield Comparison("`rank`, floats", self.make_command("rank", "-r", floats), peers)
        peers = self.make_python_peers("compute_pair_gains", floats, "label", library="NumPy")
        yield Comparison("`pairs`, floats", self.make_command("pairs", "-r", floats), peers, None)
        peers = self.make_python_peers("compute_column_bers", words, "label")
        yield Comparison("`proxies`", self.make_command("proxies", "-r", words), peers, None)
        ours = self.make_command("proxies", "-r", floats, "--kde")
        peers = self.make_python_peers("compute_column_bers", floats, "label", "floats")
        yield Comparison("`proxies --kde`", ours, peers, None)


def main():
    names = ["census", "large", "library", "predict", "commands"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--only", nargs="+", choices=names, default=names, help="the benchmarks to run")
    add("--rows", default="", metavar="REGEX", help="of the commands, only those that match")
    add("--runs", type=int, default=3, help="timed runs of each side")
    add("--keep", type=Path, help="keep the peers and the inputs (2 GB) in this directory")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Every child inherits the one core.
    with tempfile.TemporaryDirectory() as temporary:
        benchmarks = Benchmarks((args.keep or Path(temporary)).resolve(), args.runs, args.rows)
        for name in args.only:
            for cells in getattr(benchmarks, f"time_{name}")():
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
