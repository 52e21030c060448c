"""A schema's part of a model file, with each numeric feature's range in training."""

from collections.abc import Mapping

from JsonNode import JsonNode, JsonObject
from NumberStyles import NumberStyle
from Partition import MAX_NUMBER
from Roles import Feature, Schema, make_schema

type Range = tuple[float, float]

TIME_FORMATS = ("", "duration", "ymd", "dmy", "mdy")


def encode_schema(schema: Schema, ranges: Mapping[str, Range]) -> JsonObject:
    features = {j: encode_feature(feature, ranges.get(j)) for j, feature in schema.features.items()}
    return {"label": schema.label, "na": schema.na, "features": features}


def decode_schema(root: JsonNode) -> Schema:
    classes = root["classes"].get_strings()
    root["classes"].require(bool(classes), "an array of at least one name")
    features = {j: decode_feature(node) for j, node in root["features"].iterate_members()}
    na = None if root["na"].is_null else root["na"].get_strings()
    return make_schema(root["label"].get_string(), classes, features, na)


def encode_feature(feature: Feature, training_range: Range | None) -> JsonObject:
    if feature.type == "category":
        return {"type": "category", "categories": feature.categories}
    style = None if feature.style is None else encode_style(feature.style)
    return {"type": "number", "style": style, "range": training_range}


def decode_feature(node: JsonNode) -> Feature:
    if node["type"].get_string(["category", "number"]) == "category":
        return Feature("category", tuple(node["categories"].get_strings()))
    return Feature("number", style=None if node["style"].is_null else decode_style(node["style"]))


def encode_style(style: NumberStyle) -> JsonObject:
    return {
        "decimal_mark": style.point,
        "unit": style.unit,
        "marks": style.marks,
        "time": style.time,
    }


def decode_style(node: JsonNode) -> NumberStyle:
    return NumberStyle(
        point=node["decimal_mark"].get_string([".", ","]),
        unit=node["unit"].get_string(),
        marks=node["marks"].get_string(["", ".", ",", ".,"]),
        time=node["time"].get_string(TIME_FORMATS),
    )


def decode_ranges(root: JsonNode) -> dict[str, Range]:
    ranges = {}
    for j, node in root["features"].iterate_members():
        if node["type"].value == "number" and not node["range"].is_null:
            low, high = node["range"].get_ascending_numbers(2, MAX_NUMBER)
            ranges[j] = low, high
    return ranges
