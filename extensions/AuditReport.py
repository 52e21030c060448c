"""The structure of the proxy audit's report. Its keys are those of --json (docs/proxies.md)."""

from enum import StrEnum
from typing import NotRequired, TypedDict

from Partition import ConfusionMatrix

CHANCE_AUC = 0.5  # the AUC of scores that are independent of the label
MAX_CLEARED_AUC = 0.6  # A group is cleared only if its interval excludes every higher AUC.

# The wording of each value of "predictable".
ANSWERS = frozendict({True: "Yes", False: "Not to these models", None: "Cannot tell"})


class Finding(StrEnum):
    """The audit's conclusion about one group."""

    TOLD_APART = "told apart"
    UNCERTAIN = "uncertain"
    CLEARED = f"at most {MAX_CLEARED_AUC}"


class GroupReport(TypedDict):
    """One group against the rest. With too few rows, `auc` and `model` are None."""

    n: int
    n_train: int
    auc: float | None
    interval: list[float]
    model: str | None
    finding: Finding


class PairReport(TypedDict):
    columns: list[str]
    group: str
    auc: float
    auc_apart: float


class ValueReport(TypedDict):
    feature: str
    value: str
    favours: str
    log_ratio: float
    counts: list[int]


class FeatureErrorRates(TypedDict):
    ber_alone: float | None
    ber_without: float | None


class RemovalStep(TypedDict):
    removed: str | None
    ber: float | None
    interval: list[float] | None
    predictable: NotRequired[bool | None]  # added once the verdicts are known


class ErrorRates(TypedDict):
    """The BERs of ordinary naive Bayes. A BER is None if a group has no test row."""

    ber: float | None
    interval: list[float] | None
    chance: float
    matrix: ConfusionMatrix
    skipped: int
    features: dict[str, FeatureErrorRates]
    removal: list[RemovalStep]


class AuditReport(ErrorRates):
    predictable: bool | None  # None if the audit is inconclusive
    reason: str
    groups: dict[str, GroupReport]
    label: str
    not_examined: list[str]
    clearest: str | None
    auc_alone: dict[str, float]
    pairs: list[PairReport]
    values: list[ValueReport]
    must_go: int
    reason_left: str
    num_train: int
    num_test: int
    split: str | None  # None if the test rows were given
    design_effect: float  # how many test rows count as one in the intervals
