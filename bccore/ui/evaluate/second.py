"""External validation: the run's models, frozen, on a second cohort."""

from dataclasses import replace
from functools import partial

import streamlit as st

from bccore.arrays import Floats
from bccore.cohorts import COHORTS
from bccore.cohorts.loading import load_table
from bccore.data.dataset import Dataset
from bccore.data.roles import Roles
from bccore.data.steps.writing import CONVERSIONS
from bccore.errors import BccoreError
from bccore.evaluation.metrics import measure
from bccore.evaluation.populations import compare_populations, population_sentence
from bccore.evaluation.recalibration import FOLDS, fit_recalibration, held_out_recalibration
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from bccore.evaluation.wording import show, show_risk
from bccore.files.table import Table
from bccore.models.model import Model
from bccore.phrases import joined
from bccore.server.workspace import Workspace
from bccore.store.models import EXTENSION, rows_warning, save_model
from bccore.store.project import TableKey
from bccore.ui.evaluate.own import choose_models, groupings
from bccore.ui.evaluate.scored import Entry, Scored
from bccore.ui.evaluate.uploads import choose_roles, uploaded_table
from bccore.ui.kept import kept, recall
from bccore.ui.needs import need_comparison
from bccore.ui.widgets import caption, download, guarded, plain, say, show_findings, table
from bccore.validation.comparison import Comparison
from bccore.validation.external import SecondCohort, Validation, match_table, validate
from bccore.validation.likeness import Doubt, Unlike
from bccore.validation.timeline import second_timeline
from bccore.validation.updating import recalibrated
from bccore.workflows.suggestions import companions

_UPLOAD = "Upload a table"
_FROZEN, _LEVEL, _SLOPE = "None", "Intercept", "Intercept and slope"
_AS_IT_IS = "It is right as it is"
_MOST_MENUS = 60


def second_cohort(workspace: Workspace) -> Scored:
    comparison = need_comparison(workspace)
    run = workspace.run
    assert run is not None
    offered = {COHORTS[name].title: name for name in companions(comparison.data)}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        # A hospital's own columns may share a cohort's names, but hardly its meanings.
        choices = [*offered, _UPLOAD] if comparison.data.population else [_UPLOAD, *offered]
        key, menu = second_key(run.table), {"options": choices, "width": 190}
        source = kept(workspace, st.selectbox, "Second cohort", choices[0], key, **menu)
        recalibration = kept(
            workspace,
            st.selectbox,
            "Recalibration",
            _FROZEN,
            options=[_FROZEN, _LEVEL, _SLOPE],
            help="Shift the risks to this cohort's event rate, and optionally rescale them too.",
            width=190,
        )
        names = choose_models(workspace, comparison)
    with st.spinner("Fitting on all rows of the first cohort"):
        models = [workspace.model(comparison, name) for name in names]
    if source == _UPLOAD:
        if key not in workspace.state:  # a file that was removed is not reported or saved
            note_second_cohort(workspace, run.data, None)
        cohort, roles, columns = _upload(workspace, models[0], key)
    else:
        cohort = workspace.remember(("cohort", source), lambda: load_table(offered[source]))
        roles, columns = Roles(), {}
    roles, confirmed = _settle_doubts(workspace, models, cohort, roles, columns)
    validations = [_validate(workspace, m, cohort, roles, columns, confirmed) for m in models]
    first = validations[0]
    settled = workspace.remember(
        ("second cohort", first),
        lambda: SecondCohort(
            cohort, roles, columns, _vouched(first.model, cohort, columns, confirmed)
        ),
    )
    note_second_cohort(workspace, run.data, settled)
    show_findings(first.findings)
    _show_populations(workspace, comparison, first)
    if recalibration != _FROZEN:
        _explain_recalibration(first, recalibration == _SLOPE)
        _offer_recalibrated(workspace, first, recalibration == _SLOPE)
    entries = {
        each.model.name: _entry(workspace, comparison, each, recalibration) for each in validations
    }
    data, rule = first.data, comparison.recipe.threshold
    scored = Scored(entries, data.outcome, data.frame, first.rows, groupings(data.columns), rule)
    if first.model.hazards:
        return replace(scored, timeline=partial(second_timeline, first, scored.focus.metrics))
    return scored


def second_key(table: TableKey) -> str:
    """Each table has a second cohort of its own."""
    return f"second cohort of {table.name} {table.sheet} {table.digest}"


def note_second_cohort(workspace: Workspace, data: Dataset, second: SecondCohort | None) -> None:
    workspace.state[f"validated {data.fingerprint}"] = second


def last_second_cohort(workspace: Workspace, data: Dataset) -> SecondCohort | None:
    """The one on which this dataset's models were last judged."""
    return workspace.state.get(f"validated {data.fingerprint}")


def _upload(workspace: Workspace, model: Model, key: str) -> tuple[Table, Roles, dict[str, str]]:
    with st.expander("The file and its columns", expanded=True):
        label = "Other patients, with the same predictors and outcome"
        cohort = uploaded_table(workspace, label, key, model.steps.joined)
        columns = _match(workspace, model, cohort)
        roles, problem = Roles(), None
        try:
            _doubts(workspace, model, cohort, roles, columns)
        except BccoreError as error:
            problem = error.problem
            caption(problem)
        label = "Choose the outcome and follow-up time myself"
        if problem or kept(workspace, st.toggle, label, False, f"roles of {cohort.fingerprint}"):
            roles = choose_roles(workspace, cohort, like=model.outcome)
    return cohort, roles, columns


def _match(workspace: Workspace, model: Model, cohort: Table) -> dict[str, str]:
    """The file's column for each of the model's. Stops the page while one is unmatched."""
    found = workspace.remember(("matched", model, cohort), lambda: match_table(model, cohort))
    every = model.fields.schema.columns
    label = f"{len(found):,} of {len(every):,} predictors were recognised. Review them"
    review = len(every) <= _MOST_MENUS and kept(workspace, st.toggle, label, False, "review")
    shown = [column for column in every if review or column.name not in found]
    if len(shown) > _MOST_MENUS:
        raise BccoreError(f"The file lacks {len(shown):,} of the model's columns.", "Rename them.")
    chosen = {}
    with st.container(horizontal=True):
        for column in every:
            key, default = f"match {cohort.fingerprint} {column.name}", found.get(column.name)
            if column in shown:
                options = list(dict.fromkeys(filter(None, [default, *cohort.frame.columns])))
                title = plain(column.title_with_unit)
                kept(workspace, st.selectbox, title, default, key, options=options, width=220)
            chosen[column.name] = recall(workspace, key, default, cohort.frame.columns)
    optional = model.fields.optional
    if any(theirs is None and ours not in optional for ours, theirs in chosen.items()):
        st.info("Say which column of the file holds each of the model's predictors.")
        st.stop()
    label = plain(f"All of these patients meet {joined(model.steps.where)}")
    if None in chosen.values() and not kept(
        workspace, st.checkbox, label, False, f"all of {cohort.fingerprint}"
    ):
        st.stop()
    return {ours: theirs for ours, theirs in chosen.items() if theirs != found.get(ours)}


def _settle_doubts(
    workspace: Workspace, models: list[Model], cohort: Table, roles: Roles, columns: dict[str, str]
) -> tuple[Roles, tuple[str, ...]]:
    """The conversions, and the columns that are confirmed. Stops the page while one is open."""
    doubts = {d.column: d for m in models for d in _doubts(workspace, m, cohort, roles, columns)}
    if len(doubts) > _MOST_MENUS:
        first = next(iter(doubts.values()))
        st.warning(plain(f"{len(doubts):,} columns are in doubt. {first.cause}"))
        key = f"all right {cohort.fingerprint}"
        if not kept(workspace, st.checkbox, "All are right", False, key):
            st.stop()
        return roles, tuple(doubts)
    answers = {}
    for doubt in doubts.values():
        options = {_AS_IT_IS: ""}
        if doubt.conversion:
            verb = "Multiply" if doubt.conversion[0] == "*" else "Divide"
            options = {f"{verb} it by {doubt.conversion[2:]}": doubt.conversion, **options}
        if doubt.convertible:
            options |= {f"Convert {name}": sum_ for name, sum_ in CONVERSIONS.items()}
        key = f"doubt {cohort.fingerprint} {doubt.column} {doubt.theirs}"
        cause, menu = st.columns([3, 1], vertical_alignment="bottom")
        is_open = recall(workspace, key, None, options) is None
        (cause.warning if is_open else cause.caption)(plain(doubt.cause))
        with menu:
            label = plain(f"What to do with {doubt.theirs}")
            answer = kept(workspace, st.selectbox, label, None, key, options=[*options])
        answers[doubt] = options.get(answer)
    if None in answers.values():
        caption("The model is judged once each of these is converted, matched again or confirmed.")
        st.stop()
    derive = dict.fromkeys(doubt.definition(sum_) for doubt, sum_ in answers.items() if sum_)
    confirmed = tuple(doubt.column for doubt, sum_ in answers.items() if not sum_)
    return replace(roles, derive=tuple(derive)), confirmed


def _doubts(
    workspace: Workspace, model: Model, cohort: Table, roles: Roles, columns: dict[str, str]
) -> tuple[Doubt, ...]:
    def find() -> tuple[Doubt, ...]:
        try:
            _validate(workspace, model, cohort, roles, columns)
        except Unlike as error:
            return error.doubts
        return ()

    return workspace.remember(("doubts", model, cohort, roles, *columns.items()), find)


def _validate(
    workspace: Workspace,
    model: Model,
    cohort: Table,
    roles: Roles,
    columns: dict[str, str],
    confirmed: tuple[str, ...] = (),
) -> Validation:
    training = workspace.run.data if workspace.run else None

    def judge() -> Validation:
        sure = _vouched(model, cohort, columns, confirmed)
        return validate(model, cohort, roles, columns, training, sure)

    return workspace.remember(
        ("validation", model, cohort, roles, confirmed, *columns.items()), judge
    )


def _vouched(
    model: Model, cohort: Table, columns: dict[str, str], confirmed: tuple[str, ...]
) -> tuple[str, ...]:
    """`_match` has made the user vouch for any field of the group that the table lacks."""
    ours, found = model.fields.schema.names, match_table(model, cohort) | columns
    return tuple(name for name in ours if name in confirmed or name not in found)


def _entry(
    workspace: Workspace, comparison: Comparison, validation: Validation, recalibration: str
) -> Entry:
    model, metrics = validation.model, validation.metrics
    result = comparison.results[model.name]

    def frozen(rule: ThresholdRule) -> float:
        if rule == result.rule:
            return model.threshold
        return choose_threshold(comparison.observed, result.risks[0], rule)

    def build() -> Entry:
        chosen_on = f"on {comparison.data.name} alone"
        if recalibration == _FROZEN:
            return Entry(model.title, metrics, frozen, chosen_on)
        update = held_out_recalibration(metrics.observed, validation.risks, recalibration == _SLOPE)

        def moved(rule: ThresholdRule) -> float | Floats:
            # A threshold that was learned moves with the risks, and flags the same patients.
            return update.apply(frozen(rule)) if rule.uses_data else frozen(rule)

        updated = measure(metrics.observed, update.apply(validation.risks), model.threshold)
        return Entry(model.title, updated, moved, chosen_on)

    return workspace.remember(("validated", validation, recalibration), build)


def _explain_recalibration(validation: Validation, with_slope: bool) -> None:
    fitted = fit_recalibration(validation.metrics.observed, validation.risks, with_slope)
    caption(
        f"Recalibrated: new log odds = {fitted.intercept:.3f} + {fitted.slope:.3f} × old log odds. "
        f"The figures below cross-validate that step in {FOLDS} folds, which also blurs the AUC a "
        "little. They describe an updated model, and are no longer a pure external validation."
    )


def _offer_recalibrated(workspace: Workspace, validation: Validation, with_slope: bool) -> None:
    if validation.model.keeps_rows:
        caption(f"{rows_warning(validation.model.name)} It is not offered here as a file.")
        return
    with guarded():
        model = workspace.remember(
            ("recalibrated", validation, with_slope), lambda: recalibrated(validation, with_slope)
        )
        download(
            "Download the recalibrated model",
            lambda: save_model(model),
            f"recalibrated-{model.name}.{EXTENSION}",
            "application/zip",
            help="Open it on the Patient page.",
        )


def _show_populations(workspace: Workspace, comparison: Comparison, validation: Validation) -> None:
    model, metrics, first = validation.model, validation.metrics, comparison.data
    second = validation.data.name
    caption(
        f"Unchanged, the model has an AUC of {show(metrics['auc'], 'auc')} on the "
        f"{len(metrics.observed):,} rows of {second}, against "
        f"{show(model.performance['auc'], 'auc')} on held-out rows of {first.name}."
    )
    box = st.expander("How the two cohorts differ", key="populations", on_change="rerun")
    if not box.open:
        return
    schema = model.schema
    differences = workspace.remember(
        ("populations", validation),
        lambda: compare_populations(
            schema.columns,
            {
                f"First: {first.name}": schema.decode(schema.encode(first.frame)),
                f"Second: {second}": schema.decode(validation.x),
            },
        ),
    )
    with box:
        say(
            f"The event rate is {show_risk(first.observed.event_rate)} in {first.name} and "
            f"{show_risk(metrics.observed.event_rate)} in {second}. "
            f"{population_sentence(differences)}"
        )
        table(differences, "The two cohorts")
        caption(
            "Numbers are medians with their quartiles. A standardised difference of 0.1 is "
            "negligible, 0.5 moderate and 0.8 large. A very large one may be a change of unit."
        )
