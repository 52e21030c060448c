"""--explain ROW: one row's prediction, and the features that moved it most.

The score of a class is a sum of one term for each feature. So the odds of the predicted class
against another are a product: the odds before any feature, times one factor for each feature.
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from typing import TypedDict

from Columns import Table
from NaiveBayes import compute_posterior
from NumberStyles import format_styled_number
from Partition import MISSING, DataError
from run_NB import format_table
from TableClassifier import TableClassifier, find_unseen_categories

MAX_SHOWN_FEATURES = 10
MAX_SHOWN_FACTOR = 1_000_000
MIN_SHOWN_PROBABILITY = 0.001


class Effect(TypedDict):
    """A factor in the odds of the predicted class against the alternative."""

    favours: str | None  # one of those two classes, or None for a factor of 1
    log_odds: float | None  # the factor's natural log, or None if it is infinite


class FeatureEffect(Effect):
    feature: str
    value: str
    remark: str | None  # why the value is unlike the training values


class RowExplanation(TypedDict):
    row: int  # counted from 1
    location: str
    ids: dict[str, str]
    label: str  # the name of the label column
    actual: str | None
    predicted: str
    alternative: str  # the most probable of the other classes
    probabilities: dict[str, float]
    start: Effect  # the odds before any feature
    features: list[FeatureEffect]  # every feature, the largest effect first


def add_explain_option(parser: argparse.ArgumentParser) -> None:
    description = "show the features that decide a test row, counted from 1"
    parser.add_argument("--explain", type=int, metavar="ROW", help=description)


def check_row_number(number: int | None, row_count: int) -> None:
    if number is not None and not 1 <= number <= row_count:
        raise DataError(f"`explain` takes a test row from 1 to {row_count}, not {number}")


def explain_row(
    model: TableClassifier, table: Table, number: int | None, y_pred: Sequence[int]
) -> RowExplanation | None:
    """The explanation of row `number`, if that is given. `y_pred` has every row's class."""
    if number is None:
        return None
    row, predicted = table.take([number - 1]), y_pred[number - 1]
    [batch] = model.score_batch(row)
    scores = [score for [score] in batch]
    others = [k for k in range(model.K) if k != predicted]
    alternative = max(others, key=scores.__getitem__, default=predicted)
    pair = model.classes[predicted], model.classes[alternative]

    log_odds = {}
    for j, get_terms in model.get_column_terms(row).items():
        terms = get_terms(slice(0, 1))
        log_odds[j] = terms[predicted][0] - terms[alternative][0]
    features: list[FeatureEffect] = []
    for j in sorted(log_odds, key=lambda j: -abs(log_odds[j])):
        value, remark = describe_value(model, row, j)
        effect = make_effect(log_odds[j], pair)
        features.append({"feature": j, "value": value, "remark": remark, **effect})

    [label] = row.labels.get_cells()
    return {
        "row": number,
        "location": table.locate_row(number - 1),
        "ids": {name: cell for name, [cell] in row.ids.items()},
        "label": model.label,
        "actual": None if label is None else model.classes[label],
        "predicted": pair[0],
        "alternative": pair[1],
        "probabilities": dict(zip(model.classes, compute_posterior(scores))),
        "start": make_effect(model.log_class[predicted] - model.log_class[alternative], pair),
        "features": features,
    }


def make_effect(log_odds: float, pair: tuple[str, str]) -> Effect:
    favours = pair[0] if log_odds > 0 else pair[1] if log_odds < 0 else None
    return {"favours": favours, "log_odds": log_odds if math.isfinite(log_odds) else None}


def describe_value(model: TableClassifier, row: Table, feature: str) -> tuple[str, str | None]:
    """The feature's value in a table of one row, and a remark if it is missing or new."""
    [value] = row.iterate_cells(feature)
    if value == MISSING:
        return value, "missing"
    if feature not in model.numeric:
        is_unseen = find_unseen_categories(row.get_categories(feature), model.F[feature])
        return value, "unseen in training" if is_unseen else None
    [x], (low, high) = row.get_numbers(feature), model.ranges.get(feature, (-math.inf, math.inf))
    value = format_styled_number(x, model.schema.features[feature].style)
    return value, None if low <= x <= high else "outside the training range"


def format_explanation(explanation: RowExplanation | None) -> Iterator[str]:
    """An empty line and then the explanation, or nothing for None."""
    if explanation is None:
        return
    predicted, alternative = explanation["predicted"], explanation["alternative"]
    ids = [f"{name} = {cell}" for name, cell in explanation["ids"].items()]
    yield ""
    yield ", ".join([f"row {explanation['row']} ({explanation['location']})", *ids])
    label, probabilities = explanation["label"], explanation["probabilities"]
    p, q = (format_probability(probabilities[name]) for name in (predicted, alternative))
    yield f"predicted: {label} = {predicted}, with probability {p} ({alternative} has {q})"
    if explanation["actual"] is not None:
        yield f"actual: {label} = {explanation['actual']}"
    yield ""
    yield from format_effects(explanation)
    yield "Each line multiplies the odds of the class that it favours against the other class."


def format_effects(explanation: RowExplanation) -> list[str]:
    features = explanation["features"]
    shown_count = len(features) if len(features) <= MAX_SHOWN_FEATURES + 1 else MAX_SHOWN_FEATURES
    rows = [["feature", "value", "favours", "by a factor of"]]
    for effect in features[:shown_count]:
        value = effect["value"] + (f" ({effect['remark']})" if effect["remark"] else "")
        rows.append([effect["feature"], value, *format_effect(effect)])
    pair = explanation["predicted"], explanation["alternative"]
    if others := features[shown_count:]:
        rows.append([f"({len(others)} others)", "", *format_effect(add_effects(others, pair))])
    rows.append(["(starting odds)", "", *format_effect(explanation["start"])])
    total = add_effects([explanation["start"], *features], pair)
    rows.append(["(all together)", "", *format_effect(total)])
    return format_table(rows, left_column_count=3)


def add_effects(effects: Sequence[Effect], pair: tuple[str, str]) -> Effect:
    """The product of the factors. An infinite one decides it, as the row has a possible class."""
    for effect in effects:
        if effect["log_odds"] is None:
            return effect
    return make_effect(math.fsum(effect["log_odds"] or 0 for effect in effects), pair)


def format_effect(effect: Effect) -> tuple[str, str]:
    """The favoured class and the factor, which is 1 or more."""
    favours, log_odds = effect["favours"] or "neither", effect["log_odds"]
    if log_odds is None:
        return favours, "infinity"
    if abs(log_odds) > math.log(MAX_SHOWN_FACTOR):
        return favours, f"over {MAX_SHOWN_FACTOR:,}"
    factor = f"{math.exp(abs(log_odds)):,.2f}"
    return "neither" if factor == "1.00" else favours, factor


def format_probability(p: float) -> str:
    """A percentage, which rounding never turns into 0% or 100%."""
    if p < MIN_SHOWN_PROBABILITY:
        return f"under {MIN_SHOWN_PROBABILITY:.1%}"
    return f"over {1 - MIN_SHOWN_PROBABILITY:.1%}" if p > 1 - MIN_SHOWN_PROBABILITY else f"{p:.1%}"
