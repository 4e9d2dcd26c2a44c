"""Carrying the steps out on a table, and inspecting what results."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Floats, Ints
from bccore.data.audit.verdict import Handled
from bccore.data.columns import TREATMENT
from bccore.data.described import Described
from bccore.data.inspection import Inspection, inspect_described
from bccore.data.roles import Roles, find_column
from bccore.data.steps import npi, weights
from bccore.data.steps.formula import parse
from bccore.data.steps.join import rows_of, take_rows
from bccore.data.steps.leaks import inherit_leaks, refuse_conditions, unusable_sources
from bccore.data.steps.plan import NO_STEPS, Shaping, Steps, blaming, unmet
from bccore.data.steps.terms import Term
from bccore.errors import BccoreError, Finding, Use
from bccore.files.limits import check_shape
from bccore.files.names import squash
from bccore.files.table import Table
from bccore.phrases import joined, listing

MOST_STEPS = 50

Describe = Callable[[Table], Described]


def inspect_shaped(table: Table, describe: Describe, roles: Roles) -> Inspection:
    """As `inspect_described`, after the steps that the roles hold."""
    table, steps = _planned(table, describe, roles)
    described = describe(table).with_treatments(roles.treatment, roles.not_treatment)
    described, steps = _with_count(described, steps, roles)
    if steps == NO_STEPS:
        return inspect_described(table, described, roles)

    # Rows go by their positions, so that the sources' values can follow them through the audit.
    labels, table = table.source_rows, replace(table, source_rows=pd.RangeIndex(len(table.frame)))
    sources = _sources(table, described, steps)
    unusable: dict[str, str] = {}
    if sources:
        # What a column is shows in the whole table, before any is left out or patients are chosen.
        whole = inspect_described(
            *_with_made(table, described, steps, sources)[:2], _undropped(roles, steps, sources)
        )
        unusable = unusable_sources(whole, described, roles)
        refuse_conditions(steps, described.columns, unusable)
        sources = {name: _repaired(term, whole) for name, term in sources.items()}
    table, described, terms = _with_made(table, described, steps, sources)
    described = inherit_leaks(described, steps, unusable, roles)
    table, described = _chosen(table, described, steps, steps.conditions(terms, len(table.frame)))

    waive = (*roles.waive, ("oversampled", "")) if steps.weight else roles.waive
    found = inspect_described(table, described, replace(roles, waive=waive))
    findings = tuple(f for f in found.findings if not (steps.weight and f.code == "oversampled"))
    if data := found.dataset:
        rows = np.asarray(data.source_rows)
        values = pd.DataFrame({n: t.values for n, t in sources.items()}, pd.RangeIndex(len(labels)))
        shaping = Shaping(
            steps,
            tuple(term.column for term in sources.values()),
            values.iloc[rows].reset_index(drop=True),
            {n: t.labels.value_counts(sort=False) for n, t in sources.items() if _is_worded(t)},
        )
        data = replace(data, findings=findings, source_rows=labels[rows], shaping=shaping)
    roles = replace(found.roles, waive=roles.waive, derive=steps.derive)
    return replace(found, roles=roles, findings=findings, dataset=data)


def with_columns(table: Table, describe: Describe, derive: tuple[str, ...]) -> Table:
    """The table with new columns, each of which may take the place of one that it has."""
    for text in derive:
        described = describe(table)
        with blaming("derive"):
            steps = Steps(derive=(npi.written_out(text, described.columns),))
            ((name, formula),) = steps.made.items()
            used = [find_column(typed, list(described.columns)) for typed in formula.columns]
        terms = {each: source_term(table, described, each) for each in used}
        made = steps.with_made(terms, len(table.frame))[name]
        name = next((each for each in table.kinds if squash(each) == squash(name)), name)
        table = replace(
            table,
            frame=table.frame.assign(**{name: made.values}),
            kinds={**table.kinds, name: made.column.kind},
            units={each: unit for each, unit in table.units.items() if each != name},
            unreadable=_unreadable(table, {name: used}),
        )
    return table


def source_term(table: Table, described: Described, name: str) -> Term:
    """A measurement that a cohort's preset cuts into bands is the measurement in a formula."""
    column, values = described.columns[name], described.frame[name]
    if column.bands and table.kinds.get(name) == "number":
        column, values = replace(column, kind="number", bands=()), table.frame[name]
    elif column.kind == "text":
        column = replace(column, kind="category")
    return Term(column, values, strict=True)


def _is_worded(term: Term) -> bool:
    return term.column.kind == "category"


def _planned(table: Table, describe: Describe, roles: Roles) -> tuple[Table, Steps]:
    if len(roles.derive) + len(roles.where) > MOST_STEPS:
        raise BccoreError(f"A study may have {MOST_STEPS} conditions and new columns.")
    steps = Steps(table.read_as.joins, (), tuple(dict.fromkeys(roles.where)), roles.weight)
    with blaming("where"):
        formulas = list(map(parse, steps.where))
    with blaming("derive"):
        columns = describe(table).columns if roles.derive else {}
        taken = set(map(squash, [*columns, *table.counters])) | set(columns)
        for text in roles.derive:
            text = npi.written_out(text, columns)
            ((name, formula),) = Steps(derive=(text,)).made.items()
            if (squash(name) or name) in taken:
                raise BccoreError(f"There is already a column '{name}'.", "Choose another name.")
            taken.add(squash(name) or name)
            steps, formulas = replace(steps, derive=(*steps.derive, text)), [*formulas, formula]
    if idle := [formula.text for formula in formulas if not formula.columns]:
        raise BccoreError(f"The formula '{idle[0]}' uses no column.")
    named = [name for formula in formulas for name in formula.columns]
    return table.including([*roles.named, *named, roles.weight]), steps


def _with_count(described: Described, steps: Steps, roles: Roles) -> tuple[Described, Steps]:
    """Takes the column that counts people, named or evident, out of the predictors."""
    if steps.weight:
        with blaming("weight"):
            name: str | None = find_column(steps.weight, list(described.columns))
        if squash(str(name)) in {squash(each) for each in (roles.outcome, *roles.keep) if each}:
            raise BccoreError(f"'{name}' counts people, so it has no other use.", "", Use("weight"))
    else:
        said = {squash(each) for each in roles.named if each}
        spoken_for = {n for n in described.columns if squash(n) in said} if said else set()
        name = weights.likely_count(described.frame, spoken_for | described.recognised)
    if name is None:
        return described, steps
    if steps.weight or weights.is_named_as_count(name):
        steps = replace(steps, weight=name)
        message = f"Each row is counted as the number of people in '{name}', which is no predictor."
        finding: Finding = Handled("weight", "warning", name, message)
    else:
        message = (
            f"'{name}' is left out: it seems to count the people in each row, since no two rows "
            "agree in the other columns. If so, every risk is wrong until rows are counted by it."
        )
        finding = Finding("weight", "serious", name, message, (Use("weight", name),))
    column = replace(described.columns[name], role="excluded", reason="It counts people.")
    columns = {**described.columns, name: column}
    return replace(described, columns=columns, findings=(*described.findings, finding)), steps


def _sources(table: Table, described: Described, steps: Steps) -> dict[str, Term]:
    with blaming("derive"):
        names = steps.sources(steps.made.values(), described.columns)
    with blaming("where"):
        names += steps.sources(map(parse, steps.where), described.columns)
    return {
        name: source_term(table, described, name) for name in described.columns if name in names
    }


def _undropped(roles: Roles, steps: Steps, sources: Mapping[str, Term]) -> Roles:
    """The audit says nothing of a column that the user has left out."""
    used = set(map(squash, [*sources, *steps.made]))
    return replace(roles, drop=tuple(name for name in roles.drop if squash(name) not in used))


def _repaired(term: Term, whole: Inspection) -> Term:
    """A formula must not take 999 for an age where the audit does not."""
    name, data = term.column.name, whole.dataset
    if data is None or not term.column.kind == data.column(name).kind == "number":
        return term
    values = term.values.mask(term.values.isin(data.column(name).missing_codes))
    values.iloc[np.asarray(data.source_rows)] = data.frame[name].to_numpy()
    return Term(data.column(name), values, strict=True)


def _with_made(
    table: Table, described: Described, steps: Steps, sources: Mapping[str, Term]
) -> tuple[Table, Described, dict[str, Term]]:
    terms = steps.with_made(sources, len(table.frame))
    made = {name: terms[name] for name in steps.made}
    used = {name: steps.sources([formula], sources) for name, formula in steps.made.items()}
    columns = {
        name: replace(term.column, section=TREATMENT)
        if any(sources[each].column.is_treatment for each in used[name] if each in sources)
        else term.column
        for name, term in made.items()
    }
    described = replace(
        described,
        frame=pd.concat([described.frame, *(t.values.rename(n) for n, t in made.items())], axis=1),
        columns={**described.columns, **columns},
        findings=(*described.findings, *_on_made(steps, terms, used)),
    )
    return replace(table, unreadable=_unreadable(table, used)), described, terms


def _unreadable(table: Table, used: Mapping[str, list[str]]) -> dict[str, np.ndarray]:
    """What is made from a cell that cannot be read cannot be read either."""
    lost = dict(table.unreadable)
    for name, sources in used.items():
        if masks := [table.unreadable[each] for each in sources if each in table.unreadable]:
            lost[name] = np.any(masks, axis=0)
    return lost


def _on_made(
    steps: Steps, terms: Mapping[str, Term], used: Mapping[str, list[str]]
) -> Iterator[Finding]:
    for name, formula in steps.made.items():
        unknown = terms[name].values.isna()
        if unknown.all():
            raise BccoreError(f"'{name}' has no value in any row.", "", Use("derive"))
        yield Handled("derived", "note", name, f"'{name}' is made as {formula.text}.")
        with blaming("derive"):
            yield from npi.assumptions(name, formula, terms, len(unknown))
        for source in used[name]:
            unknown &= terms[source].values.notna()
        if unknown.any():
            message = (
                f"Rows in which '{name}' has no answer, as with the logarithm of 0, and so is "
                f"unknown: {unknown.sum():,}."
            )
            yield Finding("derived", "warning", name, message)


def _chosen(
    table: Table, described: Described, steps: Steps, conditions: Mapping[str, Floats]
) -> tuple[Table, Described]:
    """The rows that meet the conditions, each as often as it has people."""
    people: Ints = np.ones(len(table.frame), dtype=np.int64)
    left_out = []
    if steps.weight:
        people = weights.people_in_rows(described.frame[steps.weight])
        uncounted = int(described.frame[steps.weight].isna().sum())
        left_out.append((f"'{steps.weight}' is missing", uncounted))
    for text, met in conditions.items():
        left_out += [(why, int(people[rows].sum())) for why, rows in unmet(text, met).items()]
        people = people * (met == 1)
    if not people.any():
        why = f"No row meets {listing(conditions)}." if conditions else "No row has any people."
        raise BccoreError(why, "", Use("where" if conditions else "weight"))
    with blaming("weight"):
        check_shape(int(people.sum()), len(described.columns))
    rows = np.arange(len(people)).repeat(people)
    findings = [
        Handled("rows-left-out", "warning", None, f"Rows left out because {why}: {count:,}.")
        for why, count in left_out
        if count
    ]
    population = described.population
    if population and conditions:
        population += f" Only those who meet {joined(conditions)}."
    described = replace(
        described,
        frame=rows_of(described.frame, rows),
        population=population,
        findings=(*described.findings, *findings),
    )
    return take_rows(table, rows, left_out), described
