"""What the user has said about the columns. Whatever is left unsaid is worked out."""

import difflib
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from bccore.data.columns import Role
from bccore.data.outcome import PER_YEAR
from bccore.errors import BccoreError
from bccore.files.names import squash
from bccore.phrases import listing


@dataclass(frozen=True)
class Roles:
    """The user's choices, which win over a cohort's defaults and over the audit."""

    outcome: str | None = None
    event: tuple[str, ...] = ()  # the outcome's values that count as the event
    # Times to the event, death or the last contact; or a start date, and then such end dates.
    time: str | tuple[str, ...] | None = None
    horizon: float | None = None  # in the time column's unit; for dates in `time_unit`, or years
    time_unit: str = ""
    patient_id: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # predictors, whatever the audit says of them
    yes_no: bool = False  # predict the plain status, though there is a follow-up time
    # Findings, as (code, column or ""): optional remedies to carry out, default ones to hold back.
    apply: tuple[tuple[str, str], ...] = ()
    waive: tuple[tuple[str, str], ...] = ()
    # The steps that shape the table; see `data.steps`.
    derive: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    weight: str | None = None
    # What rules the event out: the outcome's values, a column of deaths, COLUMN=VALUE, or "none".
    competing: tuple[str, ...] = ()
    treatment: tuple[str, ...] = ()  # columns that are treatments, beside a cohort's own
    case_control: bool | None = None  # None leaves it to the cohort
    not_treatment: tuple[str, ...] = ()  # though a cohort says so, or they are made from one

    @property
    def times(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.time] if isinstance(self.time, str) else self.time or ()))

    @property
    def named(self) -> tuple[str | None, ...]:
        marked = *self.drop, *self.keep, *self.treatment, *self.not_treatment
        return self.outcome, *self.times, self.patient_id, *marked

    def matched_to(self, names: Sequence[str]) -> "Roles":
        """These roles in the table's own spelling. Contradictions are refused."""
        exact = set(names)

        def find(name: str) -> str:
            return name if name in exact else find_column(name, names)

        times = tuple(dict.fromkeys(map(find, self.times)))
        roles = replace(
            self,
            outcome=self.outcome and find(self.outcome),
            time=times[0] if len(times) == 1 else times or None,
            patient_id=self.patient_id and find(self.patient_id),
            drop=tuple(map(find, self.drop)),
            keep=tuple(map(find, self.keep)),
            treatment=tuple(map(find, self.treatment)),
            not_treatment=tuple(map(find, self.not_treatment)),
            time_unit=_unit(self.time_unit),
        )
        roles._refuse_contradictions()
        return roles

    def without(self, name: str) -> "Roles":
        """These roles with all that was said of one column's use withdrawn."""
        roles = replace(
            self,
            keep=tuple(each for each in self.keep if each != name),
            drop=tuple(each for each in self.drop if each != name),
            treatment=tuple(each for each in self.treatment if each != name),
            not_treatment=tuple(each for each in self.not_treatment if each != name),
            patient_id=None if self.patient_id == name else self.patient_id,
        )
        return roles.without_follow_up() if name in self.times else roles

    def without_follow_up(self) -> "Roles":
        return replace(self, time=None, horizon=None, time_unit="", yes_no=False, competing=())

    def with_role(self, name: str, role: Role | None) -> "Roles":
        """With a column made a predictor, the identifier or excluded. None resets it."""
        if role == "excluded" and name in self.times:
            return self  # it is no predictor as it is, and the horizon rests on it
        roles = self.without(name)
        if role == "predictor":
            roles = replace(roles, treatment=self.treatment, not_treatment=self.not_treatment)
            return replace(roles, keep=(*roles.keep, name))
        if role == "id":
            return replace(roles, patient_id=name)
        return replace(roles, drop=(*roles.drop, name)) if role else roles

    def with_treatment(self, name: str, marked: bool) -> "Roles":
        """With a column marked as a treatment, or unmarked."""
        yes = tuple(each for each in self.treatment if each != name)
        no = tuple(each for each in self.not_treatment if each != name)
        if marked:
            return replace(self, treatment=(*yes, name), not_treatment=no)
        return replace(self, treatment=yes, not_treatment=(*no, name))

    def _refuse_contradictions(self) -> None:
        if both := [name for name in self.treatment if name in self.not_treatment]:
            raise BccoreError(f"'{both[0]}' is both a treatment and not.", "Choose one of the two.")
        # The date of an event may be both the outcome and one end of the follow-up.
        uses: dict[str, Set[str | None]] = {
            "the outcome": {self.outcome},
            "the follow-up time": set(self.times) - ({self.outcome} if self.times[1:] else set()),
            "the patient identifier": {self.patient_id},
        }
        for use, names in [*uses.items(), ("left out", set(self.drop))]:
            for other, others in [*uses.items(), ("a predictor", set(self.keep))]:
                both = [name for name in names if name and name in others]
                # Leaving the time or the identifier out of the predictors is what happens anyway.
                harmless = use == "left out" and other in list(uses)[1:]
                if both and use != other and not harmless:
                    raise BccoreError(
                        f"'{both[0]}' cannot be both {use} and {other}.",
                        "Choose one of the two.",
                    )
        if self.yes_no and (self.time or self.horizon is not None):
            raise BccoreError(
                "A plain yes/no outcome has no follow-up time or horizon.", "Choose one of the two."
            )


def find_column(name: str, names: Sequence[str], owner: str = "table") -> str:
    """The column of this exact name, or else the one that differs in case or punctuation."""
    found = [name] if name in names else _same(name, names)
    if len(found) == 1:
        return found[0]
    close = found or difflib.get_close_matches(name, names, n=1)
    guess = f"Did you mean {listing(close, 'or')}? " if close else ""
    raise BccoreError(
        f"The {owner} has no column '{name}'.", f"{guess}Its columns are {listing(names, most=40)}."
    )


def find_label(label: str, labels: Sequence[str], column: str) -> str:
    """The value that the user means: "1" finds 1.0 or 1:DECEASED, and "M" finds Malignant."""
    wanted = str(label).strip().casefold()
    for found in (
        [each for each in labels if each.casefold() == wanted],
        [each for each in labels if _number(each) is not None and _number(each) == _number(wanted)],
        [each for each in labels if wanted in map(str.strip, each.casefold().split(":"))],
        [each for each in labels if wanted.isalpha() and each[:1].casefold() == wanted],
        [each for each in labels if _spaceless(each) == _spaceless(wanted)],
    ):
        if len(found) == 1:
            return found[0]
    raise BccoreError(f"'{column}' has no value '{label}'.", f"Its values are {listing(labels)}.")


def _same(name: str, names: Sequence[str]) -> list[str]:
    return [each for each in names if _spaceless(each) == _spaceless(name)] or [
        each for each in names if squash(each) == squash(name) != ""
    ]


def _spaceless(text: str) -> str:
    return "".join(text.casefold().replace("_", " ").split())


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _unit(text: str) -> str:
    unit = text.strip().casefold().removesuffix("s") + "s"
    if text and unit not in PER_YEAR:
        raise BccoreError(f"'{text}' is not a unit of time.", f"Use {listing([*PER_YEAR], 'or')}.")
    return unit if text else ""
