"""A table model's part of a model file: its schema, and the parameters of its kind."""

import math
from collections import Counter
from collections.abc import Iterable

from BatchNaiveBayes import BatchNaiveBayes, convert_to_batch_model
from JsonNode import JsonNode, JsonObject
from NaiveBayes import (
    MAX_NUMBER,
    MAX_SMOOTHING,
    OPTION_CHOICES,
    Gaussian,
    LogDensity,
    MinimumDensity,
    NaiveBayes,
    Sample,
    number_classes,
)
from Partition import MISSING, DataError
from SchemaFormat import decode_ranges, decode_schema, encode_schema
from TableClassifier import TableClassifier
lazy from CountTables import CountTables, State
lazy from Discretization import make_bin_names
lazy from KDE import KernelDensity
lazy from Migrations import AbsentCounts
lazy from TermFormat import decode_term_sum, encode_term_sum
lazy from TreeBayes import TreeBayes
lazy from WeightedBayes import WeightedBayes

MAX_LOG = 1e6  # No trained model comes near it, and sums of such logs cannot overflow.


def encode_table_model(original: NaiveBayes | TableClassifier) -> JsonObject:
    model = convert_to_batch_model(original)
    if type(model) is BatchNaiveBayes:
        kind, parameters = "naive", encode_naive_model(model)
    elif type(model) is TreeBayes:
        kind, parameters = "tree", encode_tree_model(model)
    elif type(model) is WeightedBayes:
        kind, parameters = "weighted", encode_weighted_model(model)
    else:
        raise DataError(
            f"a model file holds no code, so it cannot hold the subclass {type(model).__name__}. "
            "Use pickle"
        )
    return {
        "kind": kind,
        "classes": model.classes or number_classes(model.K),
        "class_counts": model.class_counts,
        **encode_schema(model.schema, model.ranges),
        **({} if model.refuses_recoding else {"refuses_recoding": False}),
        "log_priors": encode_logs(model.log_class),
        **parameters,
    }


def decode_table_model(root: JsonNode) -> TableClassifier:
    kind = root["kind"].get_string(["naive", "tree", "weighted"])
    if kind == "naive":
        return decode_naive_model(root)
    return decode_tree_model(root) if kind == "tree" else decode_weighted_model(root)


# What all kinds share


def encode_logs(logs: Iterable[float]) -> list[float | None]:
    return [None if log == -math.inf else log for log in logs]


def encode_options(model: BatchNaiveBayes | WeightedBayes) -> JsonObject:
    names = ["smoothing", *OPTION_CHOICES, "exact_strings"]
    return {name: getattr(model, name) for name in names}


def decode_common_part[Model: TableClassifier](root: JsonNode, model_class: type[Model]) -> Model:
    """An object of `model_class` that has its schema, options and priors, and nothing else yet."""
    model = object.__new__(model_class)
    model.set_schema(decode_schema(root))
    model.K, model.ranges = len(model.classes), decode_ranges(root)
    model.class_counts = root["class_counts"].get_counts(model.K)
    model.log_class = root["log_priors"].get_logs(model.K, -MAX_LOG, MAX_LOG)
    has_key = "refuses_recoding" in root.value
    model.refuses_recoding = root["refuses_recoding"].get_boolean() if has_key else True
    options = root["options"]
    vars(model).update(
        {name: options[name].get_string(choices) for name, choices in OPTION_CHOICES.items()},
        smoothing=options["smoothing"].get_number(0, MAX_SMOOTHING),
        exact_strings=options["exact_strings"].get_boolean(),
    )
    return model


def decode_edges(root: JsonNode, model: TableClassifier) -> dict[str, list[float]]:
    members = root["edges"].iterate_members(model.numeric)
    return {j: edges.get_ascending_numbers(None, MAX_NUMBER) for j, edges in members}


# The naive model


def encode_naive_model(model: BatchNaiveBayes) -> JsonObject:
    densities = {j: encode_densities(by_class) for j, by_class in model.log_density.items()}
    return encode_naive_tables(model) | {"densities": densities}


def decode_naive_model(root: JsonNode) -> BatchNaiveBayes:
    model = decode_common_part(root, BatchNaiveBayes)
    decode_naive_tables(root, model, model.schema.features.keys() - model.numeric)
    members = root["densities"].iterate_members(model.numeric)
    model.log_density = {j: decode_densities(node, model.K) for j, node in members}
    return model


def encode_naive_tables(model: BatchNaiveBayes) -> JsonObject:
    """The logs are stored beside their counts, since a script may have edited them."""
    logs = {
        j: {v: encode_logs(by_class) for v, by_class in table.items()}
        for j, table in model.log_feature.items()
    }
    return {"options": encode_options(model), "counts": model.value_counts, "log_likelihoods": logs}


def decode_naive_tables(root: JsonNode, model: BatchNaiveBayes, features: Iterable[str]) -> None:
    """Give `model` its counts, logs and domains, which must be those of `features`."""
    K = model.K
    model.log_feature = {
        j: {v: logs.get_logs(K, -MAX_LOG, 1) for v, logs in table.iterate_members()}
        for j, table in root["log_likelihoods"].iterate_members(set(features))
    }
    model.F = {j: list(model.log_feature.get(j, ())) for j in model.schema.features}
    if root["counts"].value == {}:  # A pickle of 1.0.0 has none to save.
        model.value_counts = AbsentCounts()
    else:
        model.value_counts = {
            j: {v: counts.get_counts(K) for v, counts in table.iterate_members()}
            for j, table in root["counts"].iterate_members(model.log_feature)
        }


def encode_densities(by_class: list[LogDensity]) -> JsonObject:
    """The distinct densities, and each class's index among them, or null for their minimum."""
    distinct = [d for d in dict.fromkeys(by_class) if type(d) is not MinimumDensity]
    index = {density: i for i, density in enumerate(distinct)}
    return {
        "fits": list(map(encode_density, distinct)),
        "fit_of_class": [index.get(density) for density in by_class],
    }


def decode_densities(node: JsonNode, K: int) -> list[LogDensity]:
    fits = list(map(decode_density, node["fits"].get_items()))
    minimum, by_class = MinimumDensity(fits), list[LogDensity]()
    for index in node["fit_of_class"].get_items(K if fits else 0):
        index.require(index.is_null or index.get_count() < len(fits), "an index of the fits")
        by_class.append(minimum if index.is_null else fits[index.value])
    return by_class


def encode_density(density: LogDensity) -> JsonObject:
    if type(density) is Gaussian:
        return {"type": "gaussian", "mean": density.mean, "sd": density.sd}
    if type(density) is KernelDensity:
        values, counts = density.values, density.weights
        return {"type": "kernel", "bandwidth": density.h, "values": values, "counts": counts}
    raise DataError("a model file holds no code, so it cannot hold a custom `density`. Use pickle")


def decode_density(node: JsonNode) -> LogDensity:
    # A mean or a deviation of numbers within MAX_NUMBER may exceed it by rounding.
    limit, smallest = 2 * MAX_NUMBER, math.ulp(0)
    if node["type"].get_string(["gaussian", "kernel"]) == "gaussian":
        mean, sd = node["mean"].get_number(-limit, limit), node["sd"].get_number(smallest, limit)
        return Gaussian(Sample(mean=mean, sd=sd))
    values = node["values"].get_ascending_numbers(None, MAX_NUMBER)
    node["values"].require(0 < len(values) == len(set(values)), "one or more distinct numbers")
    counts = [count.get_count(minimum=1) for count in node["counts"].get_items(len(values))]
    bandwidth = node["bandwidth"].get_number(smallest, math.nextafter(math.inf, 0))
    return KernelDensity(Counter(dict(zip(values, counts))), bandwidth)


# The tree model


def encode_tree_model(model: TreeBayes) -> JsonObject:
    pairs = {
        j: {"parent": p, "counts": [[*uv, N] for uv, N in model.tables.N_uv[j].items()]}
        for j, p in model.parents.items()
        if p is not None
    }
    return encode_naive_tables(model.tables.naive) | {"edges": model.edges, "pairs": pairs}


def decode_tree_model(root: JsonNode) -> TreeBayes:
    model, naive = decode_common_part(root, TreeBayes), decode_common_part(root, BatchNaiveBayes)
    decode_naive_tables(root, naive, model.schema.features)
    naive.log_density = {}
    tables = CountTables(naive, decode_edges(root, model))
    for j, edges in tables.edges.items():
        bins = make_bin_names(edges)
        if naive.log_feature[j].keys() - {MISSING} != set(bins):
            raise root["log_likelihoods"][j].make_error("must have one key for each bin")
        naive.F[j] = bins + [MISSING] * (MISSING in naive.F[j])  # in order, whatever the file's
    for j, node in root["pairs"].iterate_members():
        if j not in naive.F:
            raise node.make_error("is not a feature")
        tables.parents[j] = node["parent"].get_string(naive.F)
        N_uv = {}
        for entry in node["counts"].get_items():
            u, v, counts = entry.get_items(3)
            N_uv[decode_state(u), decode_state(v)] = counts.get_counts(model.K)
        tables.set_pair_counts(j, N_uv)
    model.set_tables(tables)
    return model


def decode_state(node: JsonNode) -> State:
    return None if node.is_null else node.get_string()


# The weighted model


def encode_weighted_model(model: WeightedBayes) -> JsonObject:
    return {
        "options": encode_options(model),
        "edges": model.edges,
        **encode_term_sum(model.term_sum),
    }


def decode_weighted_model(root: JsonNode) -> WeightedBayes:
    model = decode_common_part(root, WeightedBayes)
    model.term_sum = decode_term_sum(root, model.schema, decode_edges(root, model))
    model.F = model.term_sum.get_domains()
    return model
