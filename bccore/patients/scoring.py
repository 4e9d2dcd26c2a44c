"""Risks for new patients: the one path behind the form, a patient file, the commands and Python."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, Ints
from bccore.data.columns import Column
from bccore.errors import BccoreError, Finding
from bccore.files.cells import unique_names
from bccore.models.course import course, require_hazards, risk_over_time
from bccore.models.fields import Fields
from bccore.models.model import Model
from bccore.models.prevalence import prevalence_of
from bccore.models.profile import Profile
from bccore.patients.encoding import Flag, encode, may_be_centimetres
from bccore.patients.reading import PatientFile, read_patients
from bccore.patients.shaped import model_rows, on_steps, replay
from bccore.phrases import listing
from bccore.preparation.schema import Schema

Values = Mapping[str, float | str | None]  # one patient, by column name; None is unknown

ABSURD_RANGES = 100  # this many times the training range beyond it, a number is a slip
LARGEST_COUNT = 40  # whole numbers that are typically below this count or grade something
MOST_WRITTEN_FLAGS = 10
MOST_UNKNOWN = 0.25  # of the fields, or of their say in the model
_TWO_READINGS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?![\d.,])")


@dataclass(frozen=True, eq=False)
class Scored:
    """A file's rows, in order. A refused row has NaN for its risk, and a serious flag."""

    model: Model
    patients: PatientFile
    raw: Floats  # encoded by the schema of the model's fields
    x: Floats  # with the made columns, encoded by the model's own schema
    risk: Floats
    flags: tuple[Flag, ...]  # the most severe first

    def __len__(self) -> int:
        return len(self.risk)

    @property
    def refused(self) -> Bools:
        return np.isnan(self.risk)

    @property
    def warned(self) -> Bools:
        """The rows that have a risk, but one to be read with care."""
        return _rows_with(self.flags, "warning", len(self)) & ~self.refused

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """See `Model.interval`."""
        limits, rows = np.full((2, len(self)), np.nan), ~self.refused
        limits[:, rows] = self.model.interval(self.x[rows], self.risk[rows])
        return limits[0], limits[1]

    def findings(self, row: int) -> list[Finding]:
        return [finding for finding, rows in self.flags if row in rows]

    def require_any(self) -> "Scored":
        """Refuse a file in which no row has a risk."""
        if not len(self):
            raise BccoreError("The file has no patients.", "Add a row for each, under the header.")
        if self.refused.all():
            reasons = " ".join(f.message for f in self.findings(0) if f.severity == "serious")
            raise BccoreError("No patient in the file can be given a risk.", f"Row 1: {reasons}")
        return self

    def to_frame(self, interval: bool = False, at: Sequence[float] = ()) -> pd.DataFrame:
        """The file's own columns, then `risk`, any limits and other times, and `flags`."""
        text = np.full(len(self), "", dtype=object)
        counts = np.zeros(len(self), dtype=int)
        for finding, rows in self.flags:
            counts[rows] += 1
            lead = "Refused: " if finding.severity == "serious" else ""
            text[rows[counts[rows] <= MOST_WRITTEN_FLAGS]] += f"{lead}{finding.message} "
        text[counts > MOST_WRITTEN_FLAGS] += "There are more flags."
        added: dict[str, object] = {"risk": self.risk}
        if interval:
            added["risk_lower"], added["risk_upper"] = self.interval
        if len(at):
            ends = self._over_time(np.array(at, dtype=float), interval)
            for place, time in enumerate(at):
                for end, values in ends.items():
                    column = np.full(len(self), np.nan)
                    column[~self.refused] = values[:, place]
                    added[f"risk_at_{show_value(time)}{end}"] = column
        added["flags"] = pd.Series(text, dtype="str").str.rstrip()
        own = [str(name) for name in self.patients.original.columns]
        own = [f"{name} (in file)" if name.casefold() in added else name for name in own]
        original = self.patients.original.set_axis(unique_names(own), axis=1)
        return pd.concat([original, pd.DataFrame(added, index=original.index)], axis=1)

    def _over_time(self, times: Floats, interval: bool) -> dict[str, Floats]:
        """For the rows that have a risk, by the ending of each column's name."""
        model, rows = self.model, ~self.refused
        x, hazards = self.x[rows], require_hazards(model, times.tolist())
        if not interval:
            z = model.pipeline.preparation.apply(x)
            return {"": risk_over_time(hazards, z, self.risk[rows], times)}
        curves = course(model, x, times, np.array([self.risk, *self.interval])[:, rows])
        return {"": curves.risk, "_lower": curves.lower, "_upper": curves.upper}


def score_patients(model: Model, patients: PatientFile) -> Scored:
    """Each row's risk and flags. Neither depends on any other row."""
    fields = model.fields
    raw, flags = encode(fields.schema, patients.values)
    x = measured = raw
    if model.raw_fields:
        terms = replay(fields.steps, fields.schema, raw)
        x = model_rows(model.schema, fields.schema, raw, terms)
        flags += on_steps(fields.steps, terms, len(raw))
        made = np.isin(model.schema.names, list(fields.steps.made))
        flags += _on_ranges(model.schema, model.profile, np.where(made, x, np.nan))
        # A later date is no surprise, and a field that only defines the group has its own flag.
        measured = np.where(np.isin(np.arange(raw.shape[1]), fields.variable), raw, np.nan)
    flags += _on_cells(patients.problems)
    flags += _on_ranges(fields.schema, fields.profile, measured)
    flags += _on_fractions(fields, measured)
    flags += _on_combinations(fields, measured)
    flags += _on_follow_up(model, x)
    if prevalence := prevalence_of(model):
        message = f"Adjusted to a prevalence of {show_value(100 * prevalence)}%."
        flags.append((Finding("prevalence", "note", None, message), np.arange(len(x))))
    unseen: dict[str | None, Ints] = {}
    for each, rows in flags:
        if each.code == "unseen-category":
            unseen[each.column] = np.union1d(unseen.get(each.column, rows), rows)
    flags += _on_unknowns(fields, raw[:, : fields.counted], unseen)
    flags = _with_refused_rows(flags, patients.refused)
    flags = [flag for flag in flags if len(flag[1])]
    flags.sort(key=lambda flag: ("serious", "warning", "note").index(flag[0].severity))
    refused = _rows_with(flags, "serious", len(x))
    risk = np.full(len(x), np.nan)
    risk[~refused] = model.pipeline.risk(x[~refused] if refused.any() else x)
    return Scored(model, patients, raw, x, risk, tuple(flags))


def score_rows(model: Model, raw: Floats) -> Scored:
    """For made-up rows of the model's fields, already encoded."""
    frame = model.fields.schema.decode(raw)
    return score_patients(model, PatientFile(frame, frame, {}))


def one_patient(schema: Schema, values: Values) -> PatientFile:
    """A form's values, read as the cells of a file of one row."""
    cells = {name: text or None for name, text in as_typed(schema, values).items()}
    for column in schema.columns:
        # In a file, the other rows tell which. One patient's other fields are too little to go by.
        if column.kind == "number" and (found := _TWO_READINGS.search(cells[column.name] or "")):
            raise BccoreError(
                f"{column.title}: {found[0]} can be read in two ways.",
                f"Type {found[0].replace(',', '')} or {found[0].replace(',', '.')}.",
            )
    patient = read_patients(pd.DataFrame([cells], dtype="str"), schema.columns)
    said = patient.problems.get(0, ())
    for column in schema.columns if said else ():  # the form shows titles, not names
        lead = f"{column.name}: "
        said = tuple(
            f"{column.title}: {text.removeprefix(lead)}" if text.startswith(lead) else text
            for text in said
        )
    return replace(patient, problems={0: said})


def as_typed(schema: Schema, values: Values) -> dict[str, str]:
    """Every field's text, which is empty for an unknown one."""

    def text(column: Column) -> str:
        value = values.get(column.name)
        if value is None or isinstance(value, str):
            return value or ""
        if np.isnan(value):
            return ""
        if column.kind == "date":
            return show_day(value)
        return np.format_float_positional(value, trim="-")

    return {column.name: text(column) for column in schema.columns}


def show_value(value: float) -> str:
    """A measurement, without an exponent or the noise of floating point."""
    return np.format_float_positional(value + 0.0, 8, fractional=False, trim="-")


def show_day(days: float) -> str:
    """A date that is counted in days since 1970."""
    return str(np.datetime64(int(days // 1), "D"))


def show_range(low: float, high: float, unit: str = "") -> str:
    return f"{show_value(low)} to {show_value(high)} {unit}".rstrip()


def _rows_with(flags: Sequence[Flag], severity: str, count: int) -> Bools:
    mask = np.zeros(count, dtype=bool)
    for finding, rows in flags:
        mask[rows] |= finding.severity == severity
    return mask


def _on_cells(problems: Mapping[int, tuple[str, ...]]) -> Iterator[Flag]:
    rows = defaultdict(list)
    for row, sentences in problems.items():
        for sentence in sentences:
            rows[sentence].append(row)
    for sentence, chosen in rows.items():
        yield Finding("doubtful-cell", "warning", None, sentence), np.array(chosen)


def _with_refused_rows(flags: list[Flag], refused: Mapping[int, str]) -> list[Flag]:
    """A row that the reader refused has no values, and gets the cause as its only flag."""
    if not refused:
        return flags
    rows, causes = np.array(list(refused)), np.array(list(refused.values()))
    return [(finding, np.setdiff1d(chosen, rows)) for finding, chosen in flags] + [
        (Finding("refused-row", "serious", None, f"{why.capitalize()}."), rows[causes == why])
        for why in dict.fromkeys(refused.values())
    ]


def _on_ranges(schema: Schema, profile: Profile, x: Floats) -> Iterator[Flag]:
    lowest = np.array([-np.inf if c.lowest is None else c.lowest for c in schema.columns])
    highest = np.array([np.inf if c.highest is None else c.highest for c in schema.columns])
    odd = (x < np.fmax(profile.low, lowest)) | (x > np.fmin(profile.high, highest))
    for at in np.flatnonzero(odd.any(axis=0) & ~schema.categorical):
        column, low, high = schema.columns[at], profile.low[at], profile.high[at]
        rows = np.flatnonzero(odd[:, at])
        values = x[rows, at]
        reach = ABSURD_RANGES * max(high - low, abs(low), abs(high), 1e-3)
        seen = f"the range of the training patients ({show_range(low, high, column.unit)})"
        refusals = {
            f"cannot be below {show_value(lowest[at])}": values < lowest[at],
            f"cannot be above {show_value(highest[at])}": values > highest[at],
            f"is too far from {seen} to be real": (values < low - reach) | (values > high + reach),
        }
        left = np.ones(len(rows), dtype=bool)
        for reason, wrong in refusals.items():
            message = f"{column.title} {reason}."
            yield Finding("impossible", "serious", column.name, message), rows[wrong & left]
            left &= ~wrong
        message = f"{column.title} is outside {seen}."
        yield Finding("out-of-range", "warning", column.name, message), rows[left]


def _on_fractions(fields: Fields, x: Floats) -> Iterator[Flag]:
    """Grade 2.5 and 4.5 nodes are slips; an age of 52.5 is not."""
    for at in np.flatnonzero(fields.profile.whole & ~fields.schema.categorical):
        column, values = fields.schema.columns[at], x[:, at]
        if column.unit:
            yield may_be_centimetres(column, values)
        elif fields.profile.typical_high[at] <= LARGEST_COUNT:
            message = f"{column.title} is not a whole number, as every training patient's was."
            rows = np.flatnonzero(np.abs(np.modf(values)[0]) > 0)  # an unknown is not
            yield Finding("not-whole", "warning", column.name, message), rows


def _on_combinations(fields: Fields, x: Floats) -> Iterator[Flag]:
    """One flag a row: a single slip would otherwise be reported against every related column."""
    columns, free = fields.schema.columns, np.ones(len(x), dtype=bool)
    checks = [(a, "is above", b, x[:, a] > x[:, b]) for a, b in fields.profile.ordered]
    checks += [
        (g.first, "does not go with", g.second, rows) for g, rows in fields.profile.in_gaps(x)
    ]
    for at, verb, other, rows in checks:
        claim = f"'{columns[at].title}' {verb} '{columns[other].title}'"
        message = f"{claim}: hardly any training patient had such a combination."
        finding = Finding("unseen-combination", "warning", columns[at].name, message)
        yield finding, np.flatnonzero(rows & free)
        free &= ~rows


def _on_follow_up(model: Model, x: Floats) -> Iterator[Flag]:
    if model.follow_up is not None:
        columns = dict.fromkeys(model.schema.columns[at].title for at in model.follow_up.columns)
        message = (
            f"This risk is an extrapolation: going by {listing(columns)}, hardly any training "
            "patient like this was followed to the horizon."
        )
        rows = np.flatnonzero(~model.follow_up.is_followed(x))
        yield Finding("extrapolated", "warning", None, message), rows


def _on_unknowns(fields: Fields, x: Floats, unseen: Mapping[str | None, Ints]) -> Iterator[Flag]:
    """`unseen` has the rows whose category is already said to count as unknown, by column."""
    columns, weights = fields.schema.columns, fields.profile.weights[: x.shape[1]]
    unknown = np.isnan(x)
    empty = unknown.all(axis=1)
    message = "Nothing that the model uses is known about this patient."
    yield Finding("nothing-known", "serious", None, message), np.flatnonzero(empty)

    unknown[empty] = False
    many = np.maximum(unknown.mean(axis=1), np.einsum("ij,j", unknown, weights)) > MOST_UNKNOWN
    for at in sorted(np.flatnonzero(unknown.any(axis=0)), key=lambda at: -weights[at]):
        name, title, rows = columns[at].name, columns[at].title, np.flatnonzero(unknown[:, at])
        message = f"Much of what the model relies on is unknown, above all '{title}'."
        yield Finding("many-unknown", "warning", name, message), rows[many[rows]]
        untold = np.setdiff1d(rows[~many[rows]], unseen.get(name, rows[:0]), assume_unique=True)
        yield Finding("unknown", "note", name, f"{title} is unknown."), untold
        many[rows] = False
