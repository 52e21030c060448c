"""Finding the columns of new rows whose values are mostly unlike those of the training rows.

A model gives probabilities for such rows too, as for cents where it learned dollars, but its
measured accuracy does not apply to them.
"""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from CellValues import remove_missing
from Columns import Column
from NumberStyles import format_styled_number
from Partition import MISSING, format_value, format_values
from TableClassifier import Examples, TableClassifier, find_unseen_categories

MAX_DRIFT_NOTES = 10
MAX_LISTED_VALUES = 3


class Drift(TypedDict):
    """Of a column's `total` values, not counting the missing ones, `count` are new."""

    count: int
    total: int
    example: str | float  # the commonest unseen category, or the median number out of range


def find_drift(model: TableClassifier, examples: Examples) -> dict[str, Drift]:
    """The features in which over half of the values are unseen, or outside the training range."""
    table, drifts = model.make_table(examples), {}
    for j, domain in model.F.items():
        drift = None
        if j not in model.numeric:
            drift = measure_unseen(table.get_categories(j), domain)
        elif j in model.ranges:
            drift = measure_out_of_range(table.get_numbers(j), *model.ranges[j])
        if drift and drift["count"] > drift["total"] / 2:
            drifts[j] = drift
    return drifts


def measure_unseen(column: Column, domain: list[str]) -> Drift | None:
    unseen = find_unseen_categories(column, domain)
    if not unseen:
        return None
    counts = column.count_values()
    return Drift(
        count=sum(counts[value] for value in unseen),
        total=len(column.codes) - counts.get(MISSING, 0),
        example=max(unseen, key=counts.__getitem__),
    )


def measure_out_of_range(numbers: Sequence[float], low: float, high: float) -> Drift | None:
    outside = sorted([x for x in numbers if x < low or x > high])
    if not outside:
        return None
    total = len(remove_missing(numbers))
    return Drift(count=len(outside), total=total, example=outside[len(outside) // 2])


def describe_drift(model: TableClassifier, drifts: dict[str, Drift], source: str) -> Iterator[str]:
    """A sentence for each feature of `drifts`. `source` names the file of the new rows."""
    features = list(drifts)
    for j in features[:MAX_DRIFT_NOTES]:
        count, total, example = drifts[j]["count"], drifts[j]["total"], drifts[j]["example"]
        start = f"{source}: column {format_value(j)} is mostly"
        if isinstance(example, str):
            known = format_values([v for v in model.F[j] if v != MISSING], MAX_LISTED_VALUES)
            yield (
                f"{start} unseen values ({count:,} of {total:,}), which are skipped: it has "
                f"{format_value(example)} where the training rows have {known or 'no values'}"
            )
        else:
            style = model.schema.features[j].style
            low, high, shown = (format_styled_number(x, style) for x in (*model.ranges[j], example))
            yield (
                f"{start} outside the training range ({count:,} of {total:,}): it has {shown} "
                f"where the training rows have {low} to {high}"
            )
    if others := features[MAX_DRIFT_NOTES:]:
        yield f"{source}: these columns are mostly new values too: {format_values(others)}"
