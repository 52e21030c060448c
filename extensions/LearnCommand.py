"""The `learn` command, which trains on a whole file and saves a model file or a BIF network."""

import argparse
from collections.abc import Iterator
from typing import TypedDict

from CellValues import format_number
from CommandOptions import add_group_option
from Partition import DataError
from run_NB import DataSummary, format_table, get_extension, open_output, summarize_data
from TableJob import EXAMPLE_INPUT, Command, Job, add_kde_option, format_header, get_model_keywords
lazy import Evaluation
lazy from BayesNet import bif_text
lazy from EvaluationCommands import get_model_class, get_model_name
lazy from ModelFile import save_model
lazy from TreeBayes import TreeBayes, to_network


class Structure(TypedDict, total=False):
    """A network's arcs between features, and its bins. A model file's report has neither."""

    parents: dict[str, str | None]
    edges: dict[str, list[float]]


class LearnReport(DataSummary, Structure):
    model: str
    num_train: int
    output: str


def add_options(parser: argparse.ArgumentParser) -> None:
    description = "the model file to write, or a network if the name ends in .bif"
    parser.add_argument("-o", "--output", required=True, metavar="MODEL.json", help=description)
    description = "the classifier (default: weighted, or naive with --kde or for a network)"
    parser.add_argument("--model", choices=["weighted", "tree", "naive"], help=description)
    add_kde_option(parser)
    add_group_option(parser)


def make_report(job: Job) -> LearnReport:
    is_network = get_extension(job.args.output) == ".bif"
    return save_network(job) if is_network else save_classifier(job)


def save_classifier(job: Job) -> LearnReport:
    """Save the model that `evaluate -e` trains with the same options."""
    args, data, _, progress = job
    name = get_model_name(args)
    keywords = get_model_keywords(args)
    model = Evaluation.train(data, get_model_class(name), progress=progress, **keywords)
    save_model(model, args.output)
    return summarize_job(job, name, Structure())


def save_network(job: Job) -> LearnReport:
    """A network has no densities, so even the naive model gets bins."""
    args, data, _, progress = job
    name = args.model or "naive"
    if name == "weighted" or args.kde is not None:
        raise DataError(
            "a BIF network holds neither weights nor densities. Name the output MODEL.json, or "
            "use --model naive or tree without --kde"
        )
    model = TreeBayes(data, tree=name == "tree", progress=progress, **get_model_keywords(args))
    text = bif_text(to_network(model))
    with open_output(args.output) as file:
        file.write(text.encode())
    return summarize_job(job, name, Structure(parents=model.parents, edges=model.edges))


def summarize_job(job: Job, model_name: str, structure: Structure) -> LearnReport:
    return {
        **summarize_data(job.data),
        "model": model_name,
        "num_train": job.data.n,
        "output": job.args.output,
        **structure,
    }


def format_report(report: LearnReport) -> Iterator[str]:
    yield f"num train = {report['num_train']}"
    yield f"model: {report['model']}"
    yield from format_header(report)
    if "parents" in report:
        yield from format_structure(report["parents"], report["edges"])
        yield ""
    yield f"wrote {report['output']}"


def format_structure(parents: dict[str, str | None], edges: dict[str, list[float]]) -> list[str]:
    rows = [["feature", "second parent", "numbers cut at"]]
    for j, parent in parents.items():
        rows.append([j, parent or "-", ", ".join(map(format_number, edges.get(j, [])))])
    return format_table(rows, left_column_count=3)


LEARN = Command(
    add_options,
    make_report,
    format_report,
    example=f"{EXAMPLE_INPUT} -o model.json",
)
