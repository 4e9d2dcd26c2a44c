"""The gene test as sentences, tables and JSON, shared by the browser and the command line."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.wording import UNDEFINED, show, show_p, show_rate
from bccore.files.words import counted
from bccore.genomics.analysis import HEADLINE, LEAST_R2, Gene, GeneTest
from bccore.genomics.columns import PAPERS_PANEL
from bccore.genomics.expression import STATES
from bccore.genomics.stages import FEATURE_SETS
from bccore.phrases import joined
from bccore.preparation.schema import Schema
from bccore.validation.leaderboard import SIGNIFICANCE

PAPERS_R2 = dict(zip(PAPERS_PANEL, (0.95, 0.98, 0.87, 0.89, 0.92), strict=True))  # its Table 5
MOSTLY_R2 = 0.8
TOOLTIPS = {
    "Held-out R²": "The share of the gene's variation that the record predicts in new patients.",
    "Paper's R²": "The adjusted R² that the paper reports for this gene on METABRIC.",
    "Right state": "How often the likeliest state is the third in which the measured value lies.",
    "By guessing": "How often one would be right by giving everyone the commonest state.",
    "Can be told": f"A gene needs an R² of {LEAST_R2:g} or more, with an interval above zero.",
    "Against the record": "This AUC minus the clinical record's, on the same patients and folds.",
    "p": "For the difference in AUC, adjusted for the four comparisons by Holm's method.",
}


def stage_names(pca: bool) -> tuple[str, str, str]:
    return "SVM-RFE", "Mutual information", "PCA" if pca else "ANOVA F"


def show_r2(statistic: Statistic) -> str:
    estimate, lower, upper = (
        "" if value is None else f"{value:z.2f}".replace("-", "−")
        for value in (statistic.estimate, statistic.lower, statistic.upper)
    )
    return f"{estimate} ({lower} to {upper})" if lower else estimate or UNDEFINED


def origin_sentence(test: GeneTest) -> str:
    data, recipe = test.table.clinical, test.comparisons["clinical"].recipe
    panel = "the panel was named" if test.plan.panel else "the funnel chose in each fold"
    panel += ", ending with PCA" * test.plan.pca
    origin = (
        f"{data.name}: {len(data):,} patients, {counted(len(data.predictors), 'clinical column')} "
        f"and {counted(len(test.table.genes), 'gene')}; {panel}. Predicting {data.outcome.title}, "
        f"by {recipe.design_summary}; seed {recipe.seed}."
    )
    if count := test.design.extrapolated:
        origin += (
            f" Risks are not judged in {count:,} patients, since few like them were followed to "
            "the horizon: theirs are extrapolations."
        )
    return origin


def genes_sentence(test: GeneTest) -> str:
    told = [gene for gene in test.genes if gene.can_be_told]
    untold = joined([gene.name for gene in test.genes if not gene.can_be_told], most=6)
    if not told:
        return f"{untold} cannot be told from the clinical record."
    best = max(told, key=lambda gene: gene.r2.estimate or 0)
    extent = "largely" if all(_extent(gene) == "Largely" for gene in told) else "partly"
    names = joined([gene.name for gene in told], most=6)
    return (
        f"{names} can be {extent} told from the clinical record"
        f"{f'; {untold} cannot' if untold else ''}. At best, the record predicts "
        f"{best.r2.estimate:.0%} of a gene's variation ({best.name}), and its state in "
        f"{best.agreement.estimate:.0%} of patients, against {best.chance:.0%} by guessing."
    )


def gene_sentence(gene: Gene) -> str:
    verdict = f"can be {_extent(gene).lower()}" if gene.can_be_told else "cannot be"
    return (
        f"{gene.name} {verdict} told from the clinical record: its held-out R² is "
        f"{show_r2(gene.r2)}. The likeliest state is right in {show_rate(gene.agreement)} of "
        f"patients, against {gene.chance:.1%} by guessing."
    )


def risk_sentence(test: GeneTest) -> str:
    aucs = {name: test.metrics(name)["auc"] for name in FEATURE_SETS}
    event = test.table.clinical.outcome.title
    if all((auc.lower or 0) <= 0.5 and (auc.estimate or 0) < 1 for auc in aucs.values()):
        return f"Neither the clinical record nor the genes predict {event} better than chance."

    def verdict(name: str, better: str, worse: str, same: str) -> str:
        pair, p = test.differences[name]
        gain = pair.auc_difference.estimate or 0
        words = same if p is None or p >= SIGNIFICANCE else better if gain > 0 else worse
        return f"{words} ({METRICS['auc'].format(aucs[name].estimate or 0)})"

    predicted = verdict("predicted", "do better", "do worse", "do not differ measurably")
    return (
        f"For {event}, the record itself has an AUC of {show(aucs['clinical'], 'auc')}. The genes "
        f"predicted from it {predicted}. Adding the measured genes to the record "
        f"{verdict('combined', 'improves it', 'makes it worse', 'makes no measurable difference')}."
    )


def stability_sentence(test: GeneTest) -> str:
    size = len(test.final.panel)
    verdict = (
        "The panel is stable"
        if test.shared_genes >= 0.8 * size
        else "The panel depends on which patients are sampled"
    )
    return (
        f"{verdict}: two folds agree on {test.shared_genes:.1f} of its {counted(size, 'gene')}, "
        "on average."
    )


def selection_sentence(test: GeneTest) -> str:
    """Why the listed genes' R² is not the whole story when the funnel chose them."""
    mean = float(np.mean([gene.r2.estimate or 0 for gene in test.genes]))
    return (
        f"These genes were chosen on all patients; their mean R² is {show_r2(Statistic(mean))}. "
        "Each fold's own panel, judged on patients who had no part in choosing it, has a mean R² "
        f"of {show_r2(Statistic(test.nested_r2))}. Every AUC uses the folds' own panels."
    )


def gene_table(test: GeneTest) -> pd.DataFrame:
    frame = pd.DataFrame(
        {
            "Gene": gene.name,
            "Can be told": _extent(gene),
            "Held-out R²": show_r2(gene.r2),
            "Paper's R²": f"{r2:.2f}" if (r2 := PAPERS_R2.get(gene.name.upper())) else "",
            "Right state": show_rate(gene.agreement),
            "By guessing": f"{gene.chance:.1%}",
        }
        for gene in test.genes
    )
    return frame if frame["Paper's R²"].any() else frame.drop(columns="Paper's R²")


def state_table(gene: Gene) -> pd.DataFrame:
    columns = [f"Predicted {name.lower()}" for name in STATES.values()]
    frame = pd.DataFrame(gene.states, columns=columns)
    frame.insert(0, "Measured", list(STATES.values()))
    return frame


def coefficients(test: GeneTest, position: int) -> dict[str, float]:
    """The terms that the LASSO keeps for one gene of the panel, the largest first.

    Each is the change in expression for a standard deviation of a number, for a category, or
    for a step up in an ordered one.
    """
    preparation, schema = test.final.preparation, test.clinical.schema
    terms = [
        f"{schema.columns[at].title} ({'higher value' if distinct == 2 else 'per SD'})"
        for at, distinct in zip(preparation.numbers, preparation.distinct, strict=True)
    ] + [
        _category(schema, each.column, code)
        for each in preparation.categories
        for code in each.codes[-each.width :]
    ]
    values = test.final.models[test.final.panel[position]].coefficients
    return {terms[at]: float(values[at]) for at in np.argsort(-np.abs(values)) if values[at]}


def feature_set_table(test: GeneTest) -> pd.DataFrame:
    rows = []
    for name, title in FEATURE_SETS.items():
        metrics, (pair, p) = test.metrics(name), test.differences.get(name, (None, None))
        row = {"Predictors": title, METRICS["auc"].label: show(metrics["auc"], "auc")}
        row["Against the record"] = show(pair.auc_difference, "auc") if pair else ""
        row["p"] = show_p(p) if pair else ""
        for metric in ("brier", "sensitivity", "specificity"):
            row[METRICS[metric].label] = show(Statistic(metrics[metric].estimate), metric)
        rows.append(row)
    return pd.DataFrame(rows)


def classifier_table(test: GeneTest) -> pd.DataFrame:
    """Each classifier's AUC on each feature set."""
    return pd.DataFrame(
        {"Predictors": FEATURE_SETS[name]}
        | {
            "Hard voting" if model == "voting" else result.title: show(
                Statistic(result.metrics()["auc"].estimate), "auc"
            )
            for model, result in comparison.results.items()
        }
        for name, comparison in test.comparisons.items()
    )


def stability_table(test: GeneTest) -> pd.DataFrame:
    """The final shortlist and every fold's panel, with the folds in which each passed a stage."""
    final, funnels = test.final.funnel, [s.funnel for s in test.by_fold if s.funnel]
    assert final is not None
    passed = [
        Counter(int(gene) for funnel in funnels for gene in getattr(funnel, stage))
        for stage in ("by_svm", "by_information", "panel")
    ]
    information = dict(zip(final.by_information.tolist(), final.information, strict=True))
    genes = dict.fromkeys([*final.panel.tolist(), *information, *passed[2]])
    return pd.DataFrame(
        {
            "Gene": test.table.genes[gene],
            "On all patients": "Panel"
            if gene in final.panel
            else "Shortlist" * (gene in information),
            "Information (nats)": f"{information[gene]:.4f}" if gene in information else "",
        }
        | {
            f"Past {stage}": f"{count[gene]} of {len(funnels)} folds"
            for stage, count in zip(stage_names(test.plan.pca), passed, strict=True)
        }
        for gene in genes
    )


def correlations(test: GeneTest) -> pd.DataFrame:
    """Pearson's, between the panel's genes, in the patients where both were measured."""
    panel = test.final.panel
    return pd.DataFrame(test.table.expression[panel].T, columns=test.table.names(panel)).corr()


def to_json(test: GeneTest) -> dict[str, Any]:
    table, funnel = test.table, test.final.funnel
    return {
        "rows": len(table.clinical),
        "outcome": table.clinical.outcome.title,
        "clinical_record": [column.name for column in table.clinical.predictors],
        "gene_count": len(table.genes),
        "genes": {
            gene.name: {
                "r2": gene.r2.to_json(),
                "adjusted_r2": gene.adjusted_r2,
                "published_r2": PAPERS_R2.get(gene.name.upper()),
                "state_agreement": gene.agreement.to_json(),
                "can_be_told": gene.can_be_told,
                "coefficients": coefficients(test, position),
            }
            for position, gene in enumerate(test.genes)
        },
        "classifier": HEADLINE,
        "models": {name: test.metrics(name).to_json() for name in FEATURE_SETS},
        "comparisons": [
            {"a": name, "b": "clinical", **pair.to_json(), "p_holm": p}
            for name, (pair, p) in test.differences.items()
        ],
        "auc_by_classifier": {
            name: {model: each.metrics()["auc"].to_json() for model, each in run.results.items()}
            for name, run in test.comparisons.items()
        },
        "funnel": funnel
        and {
            "svm_rfe": table.names(funnel.by_svm),
            "mutual_information": table.names(funnel.by_information),
            "explained_variance": funnel.variance.tolist(),
            "panel": table.names(funnel.panel),
            "fold_panels": [table.names(stages.panel) for stages in test.by_fold],
            "fold_panels_r2": test.nested_r2,
        },
        "plan": asdict(test.plan),
    }


def _extent(gene: Gene) -> str:
    if not gene.can_be_told:
        return "No"
    return "Largely" if (gene.r2.lower or 0) >= MOSTLY_R2 else "Partly"


def _category(schema: Schema, at: int, code: int) -> str:
    column, levels = schema.columns[at], schema.levels[at]
    above = " or above" if column.ordered and code + 1 < len(levels) else ""
    return f"{column.title}: {levels[code]}{above}"
