"""The report's section on a second cohort."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bccore.data.dataset import Dataset
from bccore.errors import BccoreError, Finding
from bccore.evaluation import tables, wording
from bccore.evaluation.populations import compare_populations, population_sentence
from bccore.evaluation.recalibration import FOLDS, fit_recalibration
from bccore.plots.discrimination import roc_figure
from bccore.reports import disclosure, small_cells
from bccore.reports.cohort import MOST_IN_TABLE_ONE, public_cohort
from bccore.reports.document import Block, Figure, Table, Text
from bccore.reports.results import risk_figures, timeline_blocks
from bccore.validation.comparison import Comparison
from bccore.validation.external import Validation
from bccore.validation.timeline import second_timeline
from bccore.validation.updating import recalibrated_metrics

_UPDATED = ("brier", "calibration_in_the_large", "calibration_slope", "oe_ratio")
# These quote only counts, and the names of columns and outcomes.
_QUOTABLE = ("other-outcome", "competing-events", "unseen-values", "shared-rows")


def cohort_name(validation: Validation) -> str:
    cohort = public_cohort(validation.data)
    return cohort.title if cohort else "a second table"


def external_sentence(validation: Validation) -> str:
    metrics = validation.metrics
    return (
        f"In {len(metrics.observed):,} rows of {cohort_name(validation)}, of which "
        f"{metrics.observed.labels.sum():,} have the event, the unchanged model has an AUC of "
        f"{wording.show(metrics['auc'], 'auc')}. {wording.calibration_sentence(metrics)}"
    )


def external_blocks(comparison: Comparison, validation: Validation) -> Iterator[Block]:
    model, metrics, first = validation.model, validation.metrics, comparison.data
    yield Text(external_sentence(validation), "lead")
    for finding in validation.findings:
        yield Text(_told(finding, first), "alert" if finding.severity == "serious" else "")
    schema, cohort = model.schema, public_cohort(validation.data)
    frame = schema.decode(validation.x)
    both = {"first": schema.decode(schema.encode(first.frame)), "second": frame}
    source = f"{cohort.population} Source: {cohort.source} " if cohort else ""
    yield Text(
        f"{source}Of {validation.data.flow[0][1]:,} rows, {len(frame):,} were scored. "
        f"{model.title} was fitted on all rows of the first cohort, and neither it nor its "
        "threshold learned anything from the second. Unknown values were inferred as in the first. "
        f"{population_sentence(compare_populations(schema.columns, both))}"
    )
    scored = replace(
        validation.data, frame=frame, columns=schema.columns, observed=metrics.observed
    )
    yield Table(
        "The second cohort's patients, by outcome",
        small_cells.safe_table_one(scored, schema.columns[:MOST_IN_TABLE_ONE]),
        "Predictors are in the model's terms. Rare values are pooled, and small counts withheld, "
        "as for the first cohort.",
    )
    internal = comparison.results[model.name].metrics()
    names = [name for name in metrics.names if name in internal.names]
    yield Table(
        "Internal and external validation",
        tables.by_statistic({"First cohort, held out": internal, "Second cohort": metrics}, names),
        " ".join(
            [
                f"The second cohort's threshold is a risk of {wording.show_risk(model.threshold)}.",
                *tables.reasons(metrics, names),
            ]
        ),
    )
    if metrics["auc"].estimate is not None:
        curve = roc_figure({model.name: disclosure.coarse_roc(metrics)}, {model.name: model.title})
        yield Figure("ROC curve in the second cohort", curve, disclosure.COARSE)
    yield from risk_figures(metrics, model.name, model.title, " in the second cohort")
    if model.hazards:
        line = second_timeline(validation, metrics)
        yield from timeline_blocks(line, model.name, " in the second cohort")
    with suppress(BccoreError):  # the table above says why there is no calibration line
        yield _recalibration(validation)


def _recalibration(validation: Validation) -> Table:
    observed, risks = validation.metrics.observed, validation.risks
    level, line = (fit_recalibration(observed, risks, slope) for slope in (False, True))
    columns = {
        "Unchanged": validation.metrics,
        "New intercept": recalibrated_metrics(validation, False),
        "New intercept and slope": recalibrated_metrics(validation, True),
    }
    return Table(
        "Recalibration to the second cohort",
        tables.by_statistic(columns, _UPDATED),
        f"A new intercept adds {level.intercept:.3f} to the log-odds. With a new slope too, they "
        f"become {line.intercept:.3f} + {line.slope:.3f} × the old log-odds. That step is "
        f"cross-validated in {FOLDS} folds. An updated model needs an external validation of its "
        "own.",
    )


def _told(finding: Finding, first: Dataset) -> str:
    if finding.code == "confirmed":
        which = f"'{finding.column}' looks" if finding.column else "Further columns look"
        return f"{which} unlike the first cohort's, and the author confirmed the values."
    if finding.code in _QUOTABLE:
        return finding.message.replace(f"a row of {first.name} ", "a row of the first cohort ")
    return disclosure.finding_text(finding)
