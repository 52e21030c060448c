"""Opening the pickles of 1.0.0, 2.0.0 and 3.0.0. No other module knows how they were laid out.

Models and networks of 2.0.0 and 3.0.0 also open with `pickle.load`: their classes and modules call
the functions here.
"""

from collections import Counter
from importlib import import_module
from itertools import chain
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn
lazy import pickle

from Partition import MISSING, DataError, Filename, Partition
lazy import WordTokenizer
lazy from BatchNaiveBayes import BatchNaiveBayes
lazy from ColumnarPartition import ColumnarPartition
lazy from Columns import Table, gather_rows
lazy from CountTables import CountTables
lazy from CountTerms import CountOptions, TreeTerm, make_count_term
lazy from GaussianTerm import GaussianTerm
lazy from ModelTerms import WeightedTerm
lazy from NaiveBayes import ValueCounts
lazy from Roles import get_schema
lazy from TermSum import TermSum
lazy from TreeBayes import TreeBayes
lazy from WeightedBayes import WeightedBayes

type State = dict[str, Any]  # an object's attributes, as a pickle holds them

# The module and name in a pickle, and today's.
MOVED_CLASSES = frozendict(
    {
        ("Columns", "Spellings"): ("CellValues", "ValueIndex"),
        ("Densities", "Gaussian"): ("NaiveBayes", "Gaussian"),
        ("Densities", "Lowest"): ("NaiveBayes", "MinimumDensity"),
        ("NaiveBayes", "NaiveBayes"): ("Migrations", "StoredNaiveBayes"),
        ("Partition", "Column"): ("Columns", "Column"),
        ("Partition", "Partition"): ("Migrations", "StoredPartition"),
        ("WeightedBayes", "Bells"): ("Migrations", "StoredGaussians"),
    }
)


def load_pickle(path: Filename) -> Any:
    """The object in a pickle of any release. Like `pickle.load`, it runs code that the file names.

    A naive model comes back as a BatchNaiveBayes, which matches values as its release did.
    """

    class Unpickler(pickle.Unpickler):  # Defined here, so that other callers need not load pickle.
        def find_class(self, module: str, name: str) -> Any:
            return super().find_class(*MOVED_CLASSES.get((module, name), (module, name)))

    with open(path, "rb") as file:
        return Unpickler(file).load()


def find_moved_class(module: str, name: str) -> type:
    """The class that pickles call `module`.`name`, for that module's `__getattr__`."""
    if (module, name) not in MOVED_CLASSES:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new_module, new_name = MOVED_CLASSES[module, name]
    moved_class: type = getattr(import_module(new_module), new_name)
    return moved_class


# Partitions


class StoredPartition:
    """A placeholder, which becomes a partition when it receives its state."""

    def __setstate__(self: Any, state: State) -> None:
        if "data" in state:  # the layout of today's kit
            self.__class__ = Partition
            vars(self).update(state)
            return
        table = make_table_1_0(state) if "_columns" in state else state.get("table")
        self.__class__ = ColumnarPartition
        self.__init__(state["_data"] or [], state["F"], state["K"])
        for name, value in state.items():
            if name != "table" and not name.startswith("_"):
                setattr(self, name, value)
        if table is not None:
            self.table = table


def make_table_1_0(state: State) -> Table | None:
    """The table that 1.0.0 stored as four attributes, or None if the partition held examples."""
    if state["_data"] is not None:
        return None
    labels, file_lines = state["_labels"], list(chain.from_iterable(state["_lines"]))
    lines = gather_rows(file_lines, state["_rows"]) if file_lines else [0] * len(labels.codes)
    return Table(state["_columns"], labels, lines, state["filename"], {})


# Table models

NAIVE_ATTRIBUTES = (
    *("smoothing", "missing", "unseen", "priors", "exact_strings", "K", "F"),
    *("class_counts", "value_counts", "log_class", "log_feature", "log_density"),
    *("classes", "label", "na", "styles", "numeric"),
)
TREE_ATTRIBUTES = ("edges", "bins", "parents", "log_naive", "N_uv", "N_u")


class AbsentCounts(dict[str, "ValueCounts"]):
    """The value counts of a model of 1.0.0, which stored only their logs."""

    def __missing__(self, feature: str) -> NoReturn:
        raise DataError("this model was saved without its counts; train it again")


class StoredNaiveBayes:
    """A placeholder, which becomes a naive model when it receives its state."""

    def __setstate__(self: Any, state: State) -> None:
        self.__class__ = BatchNaiveBayes
        vars(self).update(upgrade_naive_state(state))
        self.set_schema(get_schema(self))


def upgrade_naive_state(state: State) -> State:
    """The attributes of a naive model, with a default for each that its release lacked."""
    upgraded: State = {"exact_strings": False, "styles": {}} | state
    upgraded.pop("spellings", None)  # a cache
    if "F" in state:
        return upgraded
    domains = {j: list(state["log_feature"].get(j, ())) for j in upgraded.pop("features")}
    return upgraded | {
        "F": domains,
        "numeric": set(state["log_density"]),
        "value_counts": AbsentCounts(),
        "priors": "data",
        "classes": [],
        "label": "class",
        "na": None,
    }


def restore_tree_model(model: TreeBayes, state: State) -> None:
    """Give `model` its state. Before 4.0.0 it was a naive model with further attributes."""
    if "log_naive" not in state:
        vars(model).update(state)
        return
    state = upgrade_naive_state(state)
    for name in state.keys() - {*NAIVE_ATTRIBUTES, *TREE_ATTRIBUTES}:
        setattr(model, name, state[name])
    model.K = state["K"]
    model.set_schema(get_schema(SimpleNamespace(**state)))
    model.set_tables(make_count_tables(state))


def make_count_tables(state: State) -> CountTables:
    """The tables of a tree model of 2.0.0 or 3.0.0."""
    tables = object.__new__(CountTables)
    tables.naive = object.__new__(BatchNaiveBayes)
    vars(tables.naive).update({name: state[name] for name in NAIVE_ATTRIBUTES})
    tables.naive.log_feature, tables.naive.numeric = state["log_naive"], set()
    tables.edges, tables.parents = state["edges"], state["parents"]
    tables.N_uv, tables.N_u = state["N_uv"], state["N_u"]
    return tables


class StoredGaussians(NamedTuple):
    """One number's Gaussians in a weighted model of 3.0.0, which called them Bells."""

    low: float
    high: float
    means: list[float]
    sizes: list[float]
    variance: float


def restore_weighted_model(model: WeightedBayes, state: State) -> None:
    """Give `model` its state. In 3.0.0 it was a tree model with weights, some of them negative."""
    if "term_sum" in state:
        vars(model).update(state)
        return
    terms = [WeightedTerm(make_tree_term(state, j), w) for j, w in state["weights"].items()]
    bounds = {}
    for j, (low, high, *gaussians) in state["bells"].items():
        terms.append(WeightedTerm(GaussianTerm(j, *gaussians), state["number_weights"][j]))
        bounds[j] = low, high
    replaced = {*TREE_ATTRIBUTES, "weights", "number_weights", "bells"}
    replaced |= {"value_counts", "log_feature", "log_density", "styles"}
    state = upgrade_naive_state(state)
    vars(model).update({name: value for name, value in state.items() if name not in replaced})
    model.set_schema(get_schema(SimpleNamespace(**state)))
    model.term_sum = TermSum(terms, state["edges"], bounds)
    model.F = model.term_sum.get_domains()


def make_tree_term(state: State, j: str) -> TreeTerm:
    """Feature j's counts in 3.0.0, which named each bin, and had None for an ignored value."""

    def convert_value(feature: str, value: str | None) -> str | int:
        if value is None or value == MISSING:
            return MISSING
        return state["bins"][feature].index(value) if feature in state["bins"] else value

    p = state["parents"][j]
    cells: dict[tuple[str | int, ...], list[int]]
    if p is None:
        cells = {(convert_value(j, v),): N for v, N in state["value_counts"][j].items()}
    else:
        pairs = state["N_uv"][j].items()
        cells = {(convert_value(j, v), convert_value(p, u)): N for (u, v), N in pairs}
    options = CountOptions(state["K"], state["smoothing"], state["missing"])
    domain = [convert_value(j, v) for v in state["F"][j]]
    return make_count_term(TreeTerm, [j] if p is None else [j, p], cells, options, domain)


# Text models


def tokenize_basic_words(text: str) -> list[str]:
    """The tokenizer of 1.0.0 and 2.0.0, whose models were trained on no other words."""
    return WordTokenizer.find_basic_words(WordTokenizer.fold_text(text))


def restore_text_model(model: Any, state: State) -> None:
    """Give `model` its counts, and compute its tables from them."""
    vars(model).update(state if "tokenize" in state else upgrade_text_state(state))
    model.fill_tables()


def upgrade_text_state(state: State) -> State:
    upgraded = {"smoothing": 1.0, "columns": ("text", "label")} | state  # 1.0.0 stored neither.
    is_basic = upgraded.pop("basic_words_only", True)
    upgraded["tokenize"] = tokenize_basic_words if is_basic else WordTokenizer.tokenize
    if upgraded.pop("log_odds", None) is not None:  # 1.0.0 stored tables, and dense counts.
        upgraded["N_kw"] = [
            Counter({w: N for w, N in enumerate(counts) if N}) for counts in state["N_kw"]
        ]
    return upgraded
