"""Answer questions about a Bayesian network, exactly.

python3 run_BN.py data/fraud.bif -q Fraud -e FP=true IP=false CRP=true
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

from BayesNet import BayesNet, read_bif
from EliminationTrace import format_factor_name
from Factor import Factor
from FactorLayout import Assignment
from Partition import DataError, format_value, normalize_unicode
from ProgressReporting import Progress
from run_NB import (
    add_common_options,
    escape_control_characters,
    exit_on_error,
    format_table,
    print_json,
    print_lines,
)
from TerminalOutput import make_help_options, show_progress

PUNCTUATION = r"[^\w ]"
OPENING_UNDERSCORE = r"(?<![^\W_])_"  # One that follows a letter or digit starts no emphasis.
MARKUP = f"{PUNCTUATION}|{OPENING_UNDERSCORE}"


class TraceStep(TypedDict):
    step: str
    name: str
    variables: tuple[str, ...]
    values: Factor


class NetworkReport(TypedDict):
    """The results under their JSON keys. `convert_to_json` turns the factors into dictionaries."""

    posterior: Factor | None
    evidence: Assignment
    graph: NotRequired[str]
    query: NotRequired[list[str]]
    trace: NotRequired[list[TraceStep]]
    marginals: NotRequired[dict[str, Factor]]
    most_probable: NotRequired[Assignment]
    probability: NotRequired[float]


def parse_args(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Find P(query | evidence) in a Bayesian network by variable elimination.",
        **make_help_options("run_BN.py data/fraud.bif -q Fraud -e FP=true IP=false CRP=true"),
    )
    add = parser.add_argument
    list_options: dict[str, Any] = {
        "nargs": "+",
        "action": "extend",
        "default": [],
        "type": normalize_unicode,
    }
    add("network", metavar="NETWORK.bif", help="a network in the Bayesian Interchange Format")
    add("-q", "--query", metavar="VAR", help="the variables to ask about", **list_options)
    add("-e", "--evidence", metavar="VAR=STATE", help="what was observed", **list_options)
    add("--all", action="store_true", help="show the posterior of every variable")
    add("--most-probable", action="store_true", help="show the most probable states of all")
    add("--probability", action="store_true", help="show the probability of the evidence")
    add(
        "--order",
        type=normalize_unicode,
        metavar="A,B,C",
        help="the elimination order (default: chosen)",
    )
    add("--trace", action="store_true", help="show the factor computed at each step")
    add("--graph", action="store_true", help="show the network as a Mermaid graph")
    add_common_options(parser)
    args = parser.parse_args(argv)
    if not args.query and (args.trace or args.order):
        parser.error("--order and --trace need variables to ask about, named with -q")
    has_query = args.query or args.all or args.most_probable or args.probability
    is_graph_only = args.graph and not args.evidence
    if not has_query and not is_graph_only:
        parser.error("ask with -q, --all, --most-probable or --probability, or use --graph alone")
    return args


def parse_observation(text: str, net: BayesNet) -> tuple[str, str]:
    """VAR=STATE as a pair. Either may contain an = of its own, as in income=<=50K."""
    indexes = [i for i, character in enumerate(text) if character == "="]
    if not indexes:
        raise DataError(f"write evidence as VAR=STATE, not {format_value(text)}")
    index = next((i for i in indexes if text[:i].strip() in net.domains), indexes[0])
    return text[:index].strip(), text[index + 1 :].strip()


def make_report(net: BayesNet, args: argparse.Namespace, progress: Progress) -> NetworkReport:
    evidence = [parse_observation(text, net) for text in args.evidence]
    report: NetworkReport = {"posterior": None, "evidence": dict(evidence)}

    def record_step(description: str, factor: Factor) -> None:
        steps = report.setdefault("trace", [])
        name = format_factor_name(len(net.tables) + len(steps) + 1, factor.variables)
        steps.append(
            TraceStep(step=description, name=name, variables=factor.variables, values=factor)
        )

    if args.graph:
        report["graph"] = "\n".join(format_mermaid_graph(net))
    if args.query:
        order = None
        if args.order is not None:
            order = [name.strip() for name in args.order.split(",") if name]
        trace = record_step if args.trace else None
        report["query"] = args.query
        report["posterior"] = net.query(args.query, evidence, order, trace, progress)
    if args.all:
        report["marginals"] = net.marginals(evidence, progress)
    if args.most_probable:
        report["most_probable"] = net.most_probable(evidence, progress)
    if args.probability:
        report["probability"] = net.probability(evidence, progress)
    return report


def format_mermaid_graph(net: BayesNet) -> Iterator[str]:
    """The graph. Names appear only as labels, with entity codes for whatever could be markup."""
    nodes = {name: f"n{i}" for i, name in enumerate(net.parents)}
    yield "flowchart TD"
    for name, node in nodes.items():
        label = re.sub(MARKUP, lambda match: f"#{ord(match[0])};", escape_control_characters(name))
        yield f'    {node}["{label}"]'
    for name, parents in net.parents.items():
        for parent in parents:
            yield f"    {nodes[parent]} --> {nodes[name]}"


def convert_to_json(value: object) -> Any:
    """Factors become dictionaries, and a number too small for a float becomes a string."""
    if isinstance(value, Factor):
        return {join_states(states): float(p) for states, p in value.items()}
    if isinstance(value, dict):
        return {key: convert_to_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(convert_to_json, value))
    if value is None or isinstance(value, (str, float)):
        return value
    return f"{value:.15g}"


def join_states(states: tuple[str, ...]) -> str:
    """The states joined by commas. Of several states, one that contains a comma is quoted."""
    return ",".join(f'"{state}"' if "," in state and len(states) > 1 else state for state in states)


def format_factor(factor: Factor, heading: str) -> list[str]:
    header = [*factor.variables, heading]
    rows = ([*states, f"{value:.10g}"] for states, value in factor.items())
    return format_table([header, *rows], left_column_count=len(header))


def format_posterior(factor: Factor, evidence: str) -> list[str]:
    condition = f" | {evidence}" if evidence else ""
    return [f"P({', '.join(factor.variables)}{condition})", *format_factor(factor, "probability")]


def format_sections(report: NetworkReport) -> Iterator[list[str]]:
    evidence = ", ".join(f"{name}={state}" for name, state in report["evidence"].items())
    if "graph" in report:
        yield report["graph"].split("\n")
    for step in report.get("trace", ()):
        rows = format_factor(step["values"], heading=step["name"])
        yield [step["step"], *(f"    {row}" for row in rows)]
    if report["posterior"] is not None:
        yield format_posterior(report["posterior"], evidence)
    if "marginals" in report:
        if evidence:  # It is printed once, since it can be as long as the list of variables.
            yield [f"evidence: {evidence}"]
        for factor in report["marginals"].values():
            yield format_posterior(factor, "evidence" if evidence else "")
    if "most_probable" in report:
        rows_by_variable = [("variable", "most probable state"), *report["most_probable"].items()]
        yield format_table(rows_by_variable, left_column_count=2)
    if "probability" in report:
        yield [f"P({evidence}) = {report['probability']:.10g}"]


def format_report(report: NetworkReport) -> Iterator[str]:
    for i, section in enumerate(format_sections(report)):
        if i > 0:
            yield ""
        yield from section


def main(argv: Sequence[str] | None = None) -> None:
    with exit_on_error():
        args = parse_args(argv)
        with show_progress() as progress:
            net = read_bif(args.network, args.encoding, progress)
            report = make_report(net, args, progress)
        if args.json:
            print_json(convert_to_json(report))
        else:
            print_lines(format_report(report))
