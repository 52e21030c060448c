"""The proxy audit: do the other columns predict a protected one?

The protected column is the label, and each of its classes is called a group. The audit

    1. discretizes each feature in several ways (AuditFeatures);
    2. trains models of each group against the rest, and finds their test AUCs (OneVsRest,
       AuditWeightedModel);
    3. answers yes if some group's AUC is significantly above 0.5 (AuditVerdict);
    4. finds the features, pairs and values that are responsible (AuditAttribution).

Every choice is made on the training rows. docs/proxies.md has the rules.
"""

from typing import Any

from AuditAttribution import find_predictive_pairs, find_predictive_values, rank_features
from AuditErrorRates import compute_error_rates
from AuditReport import AuditReport
from AuditReport import Finding as Finding
from AuditSampling import split_rows
from AuditVerdict import Auditor, exclude_names
from DataSplits import Seed
from Evaluation import train
from Partition import Name, Partition
from ProgressReporting import Progress


def audit(
    training: Partition,
    test: Partition | None = None,
    seed: Seed = None,
    *,
    group: Name | None = None,
    progress: Progress = None,
    **options: Any,
) -> AuditReport:
    """How well the features predict each class of the label, which is a protected column.

    Without `test`, a third of the rows is held out, with `seed` and `group` as in `split`. The
    `options` go to `train` for the BERs, and cannot change the verdict.
    """
    split = split_rows(training, test, seed, group)
    training, test = split.training.partition, split.test.partition
    model = train(training, **options)  # First, so that an invalid option is refused at once.

    auditor = Auditor(split, progress)
    verdict = auditor.compute_verdict(auditor.features)
    groups = {k: verdict.groups[training.classes[k]] for k in auditor.problems}
    predictable = [k for k in groups if groups[k]["finding"] is Finding.TOLD_APART]
    order = rank_features(auditor, predictable)
    removal_count, final_verdict = 0, verdict
    if predictable:
        removal_count = auditor.count_required_removals(order)
        kept = exclude_names(auditor.features, order[:removal_count])
        final_verdict = auditor.compute_verdict(kept)

    error_rates = compute_error_rates(model, test, order, verdict.design_effect, progress)
    for index, step in enumerate(error_rates["removal"]):
        step["predictable"] = True if index < removal_count else final_verdict.predictable

    clearest, aucs = None, {}
    if groups:
        k = max(groups, key=lambda k: groups[k]["interval"][0])
        clearest, aucs = training.classes[k], auditor.problems[k].compute_single_feature_aucs(order)
    return {
        "predictable": verdict.predictable,
        "reason": verdict.reason,
        "groups": verdict.groups,
        **error_rates,
        "label": training.label,
        "not_examined": auditor.unexamined,
        "clearest": clearest,
        "auc_alone": aucs,
        "pairs": find_predictive_pairs(auditor, predictable),
        "values": find_predictive_values(auditor.discretizations, split.training),
        "must_go": removal_count,
        "reason_left": final_verdict.reason,
        "num_train": training.n,
        "num_test": test.n,
        "split": split.description,
        "design_effect": verdict.design_effect,
    }
