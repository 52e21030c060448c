"""The weighted model's terms in a model file."""

from collections.abc import Collection
from typing import Any

from CountTerms import Counts, CountTerm, InteractionTerm, NumberCategoryTerm, TreeTerm
from GaussianTerm import GaussianTerm
from JointGaussianTerm import JointGaussianTerm
from JsonNode import MAX_COUNT, JsonNode, JsonObject
from LinearAlgebra import decompose_cholesky
from ModelTerms import Term, WeightedTerm
from NaiveBayes import MAX_SMOOTHING
from Partition import MAX_NUMBER
from Roles import Schema
from TermSum import TermSum

COUNT_TERM_CLASSES = frozendict[str, type[CountTerm]](
    tree=TreeTerm, interaction=InteractionTerm, number_category=NumberCategoryTerm
)
TYPE_OF_COUNT_TERM = {term_class: name for name, term_class in COUNT_TERM_CLASSES.items()}
MAX_PARAMETER = 1e50  # Far above any trained value, and a product of a few cannot overflow.


def encode_term_sum(term_sum: TermSum) -> JsonObject:
    terms = [encode_term(term) | {"weight": weight} for term, weight in term_sum.terms]
    return {"bounds": term_sum.bounds, "terms": terms}


def decode_term_sum(root: JsonNode, schema: Schema, edges: dict[str, list[float]]) -> TermSum:
    bounds = {}
    for j, node in root["bounds"].iterate_members():
        low, high = node.get_ascending_numbers(2, MAX_NUMBER)
        node.require(j in edges and low < high, "two different bounds of a numeric feature")
        bounds[j] = low, high
    decoder = TermDecoder(schema, bounds)
    terms = [
        WeightedTerm(decoder.decode_term(node), decode_parameter(node["weight"]))
        for node in root["terms"].get_items()
    ]
    term_sum = TermSum(terms, edges, bounds)
    if term_sum.get_tree_terms().keys() != schema.features.keys():
        raise root["terms"].make_error("must have a tree term for every feature")
    return term_sum


def encode_term(term: Term) -> JsonObject:
    if isinstance(term, CountTerm):
        return {
            "type": TYPE_OF_COUNT_TERM[type(term)],
            "features": term.features,
            "smoothing": term.smoothing,
            "counts": list(term.counts.items()),
            "totals": list(term.totals.items()),
        }
    if isinstance(term, GaussianTerm):
        return {
            "type": "gaussian",
            "feature": term.feature,
            "means": term.means,
            "sizes": term.sizes,
            "variance": term.variance,
        }
    assert isinstance(term, JointGaussianTerm)
    return {
        "type": "joint_gaussian",
        "features": term.features,
        "center": term.center,
        "means": term.means,
        "sizes": term.sizes,
        "precision": term.precision,
    }


class TermDecoder:
    """Reads terms, and checks them against the model's classes and features."""

    def __init__(self, schema: Schema, scaled_features: Collection[str]) -> None:
        self.K, self.features, self.numeric = len(schema.classes), schema.features, schema.numeric
        self.scaled_features = scaled_features

    def decode_term(self, node: JsonNode) -> Term:
        term_type = node["type"].get_string([*COUNT_TERM_CLASSES, "gaussian", "joint_gaussian"])
        if term_type == "gaussian":
            return self.decode_gaussian(node)
        if term_type == "joint_gaussian":
            return self.decode_joint_gaussian(node)
        return self.decode_count_term(node, COUNT_TERM_CLASSES[term_type])

    def decode_count_term(self, node: JsonNode, term_class: type[CountTerm]) -> CountTerm:
        allowed = self.numeric if term_class is NumberCategoryTerm else self.features
        features = decode_features(node["features"], allowed)
        counts = self.decode_counts(node["counts"], features)
        totals = self.decode_counts(node["totals"], features[1:])
        if () not in totals:
            raise node["totals"].make_error("lacks the cell []")
        domain_size = sum(len(cell) == 1 for cell in counts)
        smoothing = node["smoothing"].get_number(0, MAX_SMOOTHING)
        return term_class(features, counts, totals, domain_size, smoothing)

    def decode_counts(self, node: JsonNode, features: list[str]) -> Counts:
        """Counts by cell, where a cell has the values of some first `features`."""
        counts = {}
        for entry in node.get_items():
            cell, by_class = entry.get_items(2)
            values = cell.get_items()
            cell.require(len(values) <= len(features), f"at most {len(features)} values")
            counts[tuple(map(self.decode_value, values, features))] = by_class.get_counts(self.K)
        return counts

    def decode_value(self, node: JsonNode, feature: str) -> Any:
        """A category; or for a numeric feature, a bin's index, a number or MISSING."""
        if feature in self.numeric and not isinstance(node.value, str):
            node.get_number(-MAX_NUMBER, MAX_NUMBER)
            return node.value
        return node.get_string()

    def decode_gaussian(self, node: JsonNode) -> GaussianTerm:
        return GaussianTerm(
            node["feature"].get_string(self.scaled_features),
            decode_vector(node["means"], self.K),
            node["sizes"].get_numbers(self.K, 0, MAX_COUNT),
            node["variance"].get_number(1 / MAX_PARAMETER, MAX_PARAMETER),
        )

    def decode_joint_gaussian(self, node: JsonNode) -> JointGaussianTerm:
        features = decode_features(node["features"], self.scaled_features)
        D = len(features)
        precision = [decode_vector(row, D) for row in node["precision"].get_items(D)]
        try:
            decompose_cholesky(precision)
        except ValueError, ZeroDivisionError:
            raise node["precision"].make_error("must be positive definite") from None
        means = [decode_vector(row, D) for row in node["means"].get_items(self.K)]
        center, sizes = decode_vector(node["center"], D), node["sizes"].get_counts(self.K)
        return JointGaussianTerm(features, center, means, sizes, precision)


def decode_features(node: JsonNode, allowed: Collection[str]) -> list[str]:
    node.require(bool(node.get_distinct_strings()), "an array of at least one feature")
    return [item.get_string(allowed) for item in node.get_items()]


def decode_parameter(node: JsonNode) -> float:
    return node.get_number(-MAX_PARAMETER, MAX_PARAMETER)


def decode_vector(node: JsonNode, length: int) -> list[float]:
    return list(map(decode_parameter, node.get_items(length)))
