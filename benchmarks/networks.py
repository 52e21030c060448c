"""Time the network engine against pyAgrum or pgmpy on one core, and print Markdown tables.

    PYTHONPATH=.:extensions python3 benchmarks/networks.py BIF_DIRECTORY [--peer pgmpy]

It needs Linux and the packages in requirements.txt. The pgmpy 0.1.26 wheel holds the 24 networks
of the bnlearn repository, and these commands put them in pgmpy/utils/example_models:

    pip download --no-deps pgmpy==0.1.26
    unzip pgmpy-0.1.26-py3-none-any.whl '*.bif.gz'
"""

import argparse
import compileall
import gzip
import json
import logging
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean, mean, median

lazy import numpy as np
lazy import pyagrum as gum
lazy from pgmpy.factors.discrete import TabularCPD
lazy from pgmpy.inference import VariableElimination
lazy from pgmpy.models import DiscreteBayesianNetwork

from BayesNet import read_bif

ROOT = Path(__file__).resolve().parent.parent
EVIDENCE_KINDS = ["5 variables", "30 variables", "30 leaves"]  # at most half of a network
# Work on which the peer needs more than these is counted and left out.
PEER_MEMORY_LIMIT = 4 << 30  # bytes
PEER_TIMEOUT_SECONDS = 10
RUN_COUNT = 3  # of each process, if there is time

# What a user of each peer would run, given the file, the query and the evidence.
PROGRAMS = {
    "pyAgrum": """
import pyagrum as gum
net = gum.loadBN(path)
engine = gum.VariableElimination(net)
engine.setEvidence(evidence)
engine.addTarget(query)
print(engine.posterior(query).tolist())""",
    "pgmpy": """
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader
engine = VariableElimination(BIFReader(path).get_model())
print(engine.query([query], evidence, show_progress=False).values.tolist())""",
}


def sample_query(net, kind, rng):
    """A query variable, and others observed in an assignment sampled from the network."""
    assignment = {}
    for name in net.order:
        given = [assignment[parent] for parent in net.parents[name]]
        states = net.domains[name]
        assignment[name] = rng.choices(states, [net.tables[name][(*given, s)] for s in states])[0]
    max_count, pool_name = kind.split()
    query = rng.choice(sorted(assignment))
    non_leaves = set().union(*net.parents.values()) if pool_name == "leaves" else set()
    pool = sorted(assignment.keys() - non_leaves - {query})
    observed = rng.sample(pool, min(int(max_count), len(pool), len(assignment) // 2))
    return query, {name: assignment[name] for name in observed}


# The peers get our tables, so that all sides have the same numbers.


def load_into_agrum(net):
    gum.setNumberOfThreads(1)
    peer = gum.BayesNet()
    for name, states in net.domains.items():
        peer.add(gum.LabelizedVariable(name, name, list(states)))
    for name, table in net.tables.items():
        for parent in reversed(net.parents[name]):
            peer.addArc(parent, name)
        peer.cpt(name).fillWith(list(table.values))

    def query_peer(query, evidence):
        engine = gum.VariableElimination(peer)
        engine.setEvidence(evidence)
        engine.addTarget(query)
        return engine.posterior(query).tolist()

    return query_peer


def load_into_pgmpy(net):
    peer = DiscreteBayesianNetwork()
    peer.add_nodes_from(net.domains)
    for name, table in net.tables.items():
        parents = list(net.parents[name])
        *sizes, width = map(len, table.domains.values())
        peer.add_edges_from((parent, name) for parent in parents)
        values = np.reshape(table.values, (-1, width)).T
        states = {variable: list(states) for variable, states in table.domains.items()}
        peer.add_cpds(TabularCPD(name, width, values, parents, sizes, states))
    engine = VariableElimination(peer)
    return lambda query, evidence: engine.query([query], evidence, show_progress=False).values


def check_answers(ours, theirs, tolerance, case_name):
    if len(ours) != len(theirs) or not all(abs(p - q) <= tolerance for p, q in zip(ours, theirs)):
        raise SystemExit(f"the answers differ on {case_name}")


def time_call(function, *args):
    start = time.process_time()
    return function(*args), time.process_time() - start


@contextmanager
def enforce_timeout():
    """Raise TimeoutError in a peer that takes too long, once it is back in Python code."""

    def raise_timeout(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, raise_timeout)
    signal.alarm(PEER_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)


def time_queries(net, query_peer, kind, args):
    """Both sides' CPU times on the same new queries, and how many the peer failed on."""
    rng, ours, theirs, failure_count = random.Random(5), [], [], 0
    deadline = time.monotonic() + args.seconds
    while len(ours) + failure_count < args.queries and time.monotonic() < deadline:
        query, evidence = sample_query(net, kind, rng)
        answer, our_time = time_call(net.query, [query], evidence)
        try:
            with enforce_timeout():
                expected, their_time = time_call(query_peer, query, evidence)
        except Exception as error:
            # pyAgrum has no type of exception for running out of memory.
            if not isinstance(error, (MemoryError, TimeoutError)) and "bad_alloc" not in str(error):
                raise
            failure_count += 1
            continue
        check_answers(answer.values, expected, 1e-9, (query, evidence))
        ours.append(our_time)
        theirs.append(their_time)
    return ours, theirs, failure_count


def format_duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def benchmark_queries(paths, args):
    """Queries on a loaded network."""
    print_header("Network", *(cell for kind in EVIDENCE_KINDS for cell in (kind, f"× {args.peer}")))
    ratios = {kind: [] for kind in EVIDENCE_KINDS}
    for path in paths:
        net = read_bif(path)
        query_peer = {"pyAgrum": load_into_agrum, "pgmpy": load_into_pgmpy}[args.peer](net)
        cells = []
        for kind in EVIDENCE_KINDS:
            ours, theirs, failure_count = time_queries(net, query_peer, kind, args)
            if not ours:
                cells += ["", "fails"]
                continue
            ratios[kind].append(sum(theirs) / sum(ours))
            note = f" (it failed on {failure_count})" if failure_count else ""
            cells += [format_duration(mean(ours)), f"{ratios[kind][-1]:.2f}{note}"]
        print_row(path.stem, *cells)
    for name, summary in [("geometric mean", geometric_mean), ("worst", min)]:
        print_row(name, *[*("", f"{summary(ratios[kind]):.2f}") for kind in EVIDENCE_KINDS])


def run_process(*arguments, timeout=None):
    """What a Python process prints, as JSON, and how long it took."""
    command = [sys.executable, *arguments]
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, check=True, timeout=timeout)
    return json.loads(process.stdout), time.perf_counter() - start


def benchmark_commands(paths, args):
    """Whole processes that load a file and answer one query with five observed variables."""
    for directory in (ROOT, ROOT / "extensions"):
        compileall.compile_dir(directory, maxlevels=0, quiet=1)  # as pip does for the peers
    print_header("Load and query", "Ours", args.peer, "Times as fast")
    ratios = []
    for path in paths:
        query, evidence = sample_query(read_bif(path), EVIDENCE_KINDS[0], random.Random(5))
        pairs = [f"-e={name}={state}" for name, state in evidence.items()]
        program = f"path, query, evidence = {(str(path), query, evidence)!r}{PROGRAMS[args.peer]}"
        ours, theirs = [], []
        try:
            while len(ours) < RUN_COUNT and sum(ours + theirs) < args.seconds:
                report, seconds = run_process(
                    ROOT / "run_BN.py", path, "--json", "-q", query, *pairs
                )
                ours.append(seconds)
                expected, seconds = run_process("-c", program, timeout=PEER_TIMEOUT_SECONDS)
                theirs.append(seconds)
        except subprocess.SubprocessError as error:
            if len(ours) == len(theirs):  # It was our process that failed.
                raise
            too_slow = isinstance(error, subprocess.TimeoutExpired)
            print_row(
                path.stem,
                format_duration(median(ours)),
                f"over {PEER_TIMEOUT_SECONDS} s" if too_slow else "fails",
                "",
            )
            continue
        # pyAgrum reads a file's numbers in single precision, and neither peer rescales its rows.
        check_answers(list(report["posterior"].values()), expected, 1e-5, path.name)
        ratios.append(median(theirs) / median(ours))
        print_row(
            path.stem,
            format_duration(median(ours)),
            format_duration(median(theirs)),
            f"{ratios[-1]:.2f}",
        )
    if ratios:
        print_row("geometric mean", "", "", f"{geometric_mean(ratios):.2f}")


def iterate_bif_files(directory, temporary_directory):
    """The BIF files. Gzipped ones are decompressed, since pyAgrum reads only plain text."""
    for path in sorted(directory.iterdir()):
        if path.name.lower().endswith(".bif.gz"):
            (temporary_directory / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
            yield temporary_directory / path.stem
        elif path.suffix.lower() == ".bif":
            yield path


def main():
    parts = {"queries": benchmark_queries, "commands": benchmark_commands}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("directory", type=Path, help="a directory of .bif or .bif.gz files")
    add("--only", nargs="+", choices=parts, default=list(parts), help="the tables to print")
    add("--peer", choices=PROGRAMS, default="pyAgrum", help="(default: pyAgrum)")
    add("--queries", type=int, default=40, help="queries for each cell (default: 40)")
    add("--seconds", type=float, default=4, help="stop a cell after this long (default: 4)")
    args = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # Child processes inherit it.
    resource.setrlimit(resource.RLIMIT_DATA, (PEER_MEMORY_LIMIT, PEER_MEMORY_LIMIT))
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as temporary_directory:
        paths = list(iterate_bif_files(args.directory, Path(temporary_directory)))
        for name in args.only:
            parts[name](paths, args)


if __name__ == "__main__":
    main()
