"""Recognising a known cohort by its columns, and describing any table's columns."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.cohorts import known
from bccore.cohorts.catalogue import COHORTS
from bccore.cohorts.known import Layout
from bccore.cohorts.rows import holds_cohort
from bccore.data.audit.verdict import Handled
from bccore.data.columns import Column, as_category
from bccore.data.described import Described, Endpoint
from bccore.errors import Finding, Use
from bccore.files.names import squash
from bccore.files.table import Table
from bccore.phrases import joined, listing

_FEWEST_GENES = 100  # fewer unlisted numbers than this are the user's own additions


def describe(table: Table) -> Described:
    columns = {
        name: Column(
            name,
            table.kinds[name],
            label=table.labels.get(name, ""),
            unit=table.units.get(name, ""),
        )
        for name in table.frame.columns.tolist()
    }
    by_key = {squash(name): name for name in columns}
    for layout in known.LAYOUTS:
        names = _names_in(layout, by_key)
        if layout is known.WDBC and _is_headerless_wdbc(table):
            names = {field.name: name for field, name in zip(layout.fields, columns, strict=True)}
        if all(field in names for field in layout.signature):
            if holds_cohort(table.frame, layout.cohorts[0], names):
                return _as_cohort(table, columns, layout, names)
            return _like_cohort(table, columns, layout, names)
    return Described(table.frame, columns)


def _like_cohort(
    table: Table, columns: dict[str, Column], layout: Layout, names: dict[str, str]
) -> Described:
    """Other patients under a cohort's names may be in other units, and 1 may mean another thing."""
    title = joined(COHORTS[name].title for name in layout.cohorts)
    if table.read_as.as_cohort:
        described = _as_cohort(table, columns, layout, names)
        message = f"As you chose, the table has the units, codes, bands and roles of {title}."
        findings = Handled("like-cohort", "note", None, message), *described.findings
        return replace(described, population="", findings=findings, recognised=frozenset())
    for field in layout.fields:
        if name := names.get(field.name):
            columns[name] = replace(
                columns[name],
                label=columns[name].label or field.label,
                section=field.section,
                aliases=_aliases(field, name),
            )
    message = (
        f"The table has the columns of {title}, but other patients, so it is left as it is. If it "
        "was recorded in the same way, it can take that cohort's units, codes, bands and outcome."
    )
    finding = Finding("like-cohort", "warning", None, message, (Use("as_cohort"),))
    return Described(table.frame, columns, findings=(finding,))


def _aliases(field: Column, name: str) -> tuple[str, ...]:
    return tuple(alias for alias in (field.name, *field.aliases) if alias != name)


def _names_in(layout: Layout, by_key: Mapping[str, str]) -> dict[str, str]:
    """The table's name for each field of the layout that it has."""
    return {
        field.name: by_key[key]
        for field in layout.fields
        for key in map(squash, (*field.aliases, field.name))
        if key in by_key
    }


def _is_headerless_wdbc(table: Table) -> bool:
    """32 unnamed columns with M or B second, whose radii, perimeters and areas fit circles."""
    frame, kinds = table.frame, list(table.kinds.values())
    if list(frame.columns[:33]) != [f"column {number}" for number in range(1, 33)]:
        return False
    if set(kinds[2:]) != {"number"} or not set(frame["column 2"].dropna()) <= {"M", "B"}:
        return False
    radius, perimeter, area = (frame[f"column {number}"] for number in (3, 5, 6))
    ratios = (perimeter / (2 * np.pi * radius)).median(), (area / (np.pi * radius**2)).median()
    return bool(np.allclose(ratios, 1, atol=0.1))


def _as_cohort(
    table: Table, columns: dict[str, Column], layout: Layout, names: dict[str, str]
) -> Described:
    frame = table.frame.copy(deep=False)
    findings = []
    if layout is known.ROTTERDAM_GBSG:
        findings += _add_recurrence_or_death(frame, columns, names)
    set_by_user = dict(table.read_as.kinds)
    for field in layout.fields:
        if name := names.get(field.name):
            column = _fit(field, columns[name], frame[name], name in set_by_user)
            if column.bands and columns[name].kind == "number":
                bands = listing([band for _, band in column.bands])
                message = (
                    f"'{name}' is cut into the bands {bands}, which are all that Rotterdam has."
                )
                findings.append(Handled("banded", "note", name, message))
            columns[name], frame[name] = column, column.recode(frame[name])
    if layout is known.SEER and {"Grade", "differentiate"} <= names.keys():
        reason = f"It repeats '{names['differentiate']}'."
        columns[names["Grade"]] = replace(columns[names["Grade"]], role="excluded", reason=reason)
    genes = _genes(columns, set(names.values())) if layout is known.METABRIC else {}
    columns |= genes
    recognised = frozenset([*names.values(), *genes]) - {names.get("id"), names.get("pid")}
    endpoints = [_endpoint_in(frame, names, endpoint) for endpoint in layout.endpoints]
    # The same columns may hold a hospital's own patients, who are not the cohort's population.
    cohorts = [COHORTS[name] for name in layout.cohorts if COHORTS[name].rows == len(frame)]
    population = cohorts[0].population if cohorts else ""
    return Described(
        frame, columns, tuple(filter(None, endpoints)), population, tuple(findings), recognised
    )


def _fit(field: Column, found: Column, values: pd.Series, kind_is_set: bool) -> Column:
    """The cohort's description of a column, less whatever this file's values contradict."""
    column = replace(field, name=found.name, kind=found.kind, aliases=_aliases(field, found.name))
    if found.kind != "number":
        column = replace(column, lowest=None, highest=None)
        return column if found.kind == "category" else replace(column, codes=(), bands=())
    if field.lowest is not None and (values < field.lowest).mean() > 0.2:  # standardised
        return replace(column, unit="", lowest=None, highest=None)
    coded = (
        bool(field.codes) and set(as_category(values).cat.categories) <= dict(field.codes).keys()
    )
    # Sizes that all lie in the lowest band are in another unit.
    banded = bool(field.bands) and values.max() > field.bands[1][0]
    if (coded or banded) and not kind_is_set:
        return replace(column, kind="category")
    return replace(column, codes=(), bands=(), unit="" if field.bands else field.unit)


def _add_recurrence_or_death(
    frame: pd.DataFrame, columns: dict[str, Column], names: dict[str, str]
) -> list[Finding]:
    """Give Rotterdam the outcome that GBSG has, under GBSG's names."""
    parts = [names.get(part, "") for part in ("recur", "death", "rtime", "dtime")]
    if {"status", "rfstime"} & names.keys() or not all(
        part and columns[part].kind == "number" for part in parts
    ):
        return []
    recur, death, rtime, dtime = (frame[part] for part in parts)
    frame["rfstime"] = rtime.where(recur == 1, dtime)
    frame["status"] = np.maximum(recur, death).mask((recur == 1) | (death == 1), 1.0)
    for name in ("rfstime", "status"):
        names[name], columns[name] = name, Column(name, "number")
    message = (
        "Two columns were added: 'status' is 1 after a recurrence or death, and 'rfstime' is the "
        "time to recurrence where there was one, and otherwise to death or last contact."
    )
    return [Finding("derived-outcome", "note", "status", message)]


def _genes(columns: Mapping[str, Column], listed: set[str]) -> dict[str, Column]:
    others = [column for name, column in columns.items() if name not in listed]
    mutations = {column.name for column in others if column.name.casefold().endswith("_mut")}
    expression = {
        column.name
        for column in others
        if column.kind == "number" and column.name.replace("-", "").isalnum()
    }
    sections = dict.fromkeys(mutations, known.MUTATIONS)
    if len(expression) >= _FEWEST_GENES:
        sections |= dict.fromkeys(expression, known.GENE_EXPRESSION)
    return {
        name: replace(
            columns[name],
            role="excluded",
            reason=known.NEEDS_GENE_TEST,
            section=section,
            label=f"{name[:-4].upper()} mutation" if name in mutations else name.upper(),
        )
        for name, section in sections.items()
    }


def _endpoint_in(frame: pd.DataFrame, names: dict[str, str], endpoint: Endpoint) -> Endpoint | None:
    if endpoint.column not in names:
        return None
    labels = as_category(frame[names[endpoint.column]]).cat.categories
    event = tuple(label for label in labels if squash(label) in map(squash, endpoint.event))
    competing = tuple(x for x in labels if squash(x) in map(squash, endpoint.competing))
    if len(event) != 1 or len(labels) - len(competing) > 2:
        return None
    time = names.get(endpoint.time or "")
    if time and not pd.api.types.is_numeric_dtype(frame[time]):
        time = None
    return replace(
        endpoint, column=names[endpoint.column], event=event, time=time, competing=competing
    )
