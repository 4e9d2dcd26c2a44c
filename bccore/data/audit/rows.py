"""Rows that are not independent: those to leave out, and those to keep in one fold."""

from collections.abc import Mapping, Sequence

import pandas as pd

from bccore.arrays import Bools, Ints
from bccore.data.audit import copies, identifiers
from bccore.data.audit.persons import filled_down, person_codes, stem_codes, without_namesakes
from bccore.data.audit.profile import Profile
from bccore.data.audit.verdict import Handled
from bccore.data.columns import Column
from bccore.data.observed import Observed
from bccore.data.roles import Roles
from bccore.errors import Finding
from bccore.files import names
from bccore.phrases import listing


def surplus_rows(
    frame: pd.DataFrame,
    predictors: Sequence[Profile],
    patterns: copies.Patterns | None,
    observed: Observed,
    roles: Roles,
) -> tuple[Bools, str, list[Finding]]:
    """The rows that oversampling added, why they are left out (if they are), and a finding."""
    surplus = copies.interpolated_rows(frame, predictors, observed)
    what = "have more decimals than any row of the other class, as SMOTE's synthetic rows do"
    why, action = "they are synthetic", "They are left out"
    if patterns is not None and not surplus.any():
        surplus = copies.oversampled_rows(patterns, observed)
        what = "are copies of other rows, mostly in one class, as in a file that was oversampled"
        why, action = "they are oversampled copies", "One of each is kept"
    if not surplus.any():
        return surplus, "", []
    seen = f"{surplus.sum():,} rows {what}."
    if ("oversampled", "") in roles.waive:
        message = f"{seen} You chose to keep them, so risks and scores may be inflated."
        return surplus, "", [Finding("oversampled", "serious", None, message)]
    message = f"{seen} {action}, since they would inflate risks and scores."
    return surplus, why, [Handled("oversampled", "warning", None, message)]


def row_groups(
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    profiles: Sequence[Profile],
    patterns: copies.Patterns | None,
    roles: Roles,
) -> tuple[Ints | None, list[Finding]]:
    """Which rows must stay in one fold."""
    found = {}
    patients = (
        [roles.patient_id]
        if roles.patient_id
        else [
            profile.name
            for profile in profiles
            if (
                columns[profile.name].role == "id"
                or (profile.name in roles.keep and identifiers.is_named(profile))
            )
            and identifiers.names_patients(profile)
            and (
                profile.filled >= len(frame) / 2
                or names.says_patient(profile.text)
                or profile.text == "id"
            )
        ]
    )
    keys = [([name], identifiers.patient_codes(filled_down(frame, name))) for name in patients]
    if not roles.patient_id:
        keys = list(without_namesakes(frame, profiles, keys))
    if not roles.patient_id and (person := person_codes(frame, profiles)):
        keys.append(person)
    for key, codes in keys:
        if (count := len(pd.unique(codes))) < len(frame):
            seen = f"By {listing(key)}, the {len(frame):,} rows belong to {count:,} patients."
            found["repeated-patients", key[0]] = codes, seen, "A patient's rows stay in one fold."
    for name in () if found or roles.patient_id else patients:
        if (stems := stem_codes(frame[name])) is not None and stems.max() + 1 < len(frame):
            seen = (
                f"By '{name}' without its last number, the {len(frame):,} rows belong to "
                f"{stems.max() + 1:,} patients."
            )
            found["repeated-patients", name] = stems, seen, "A patient's rows stay in one fold."
    if patterns is not None and patterns.exceed_chance():
        codes = copies.copy_codes(patterns)
        seen = (
            f"{len(frame) - codes.max() - 1:,} rows repeat another row's predictors, more than "
            "chance explains."
        )
        found["duplicate-rows", ""] = codes, seen, "Copies stay in one fold."
    findings = [
        Finding(code, "serious", name or None, f"{seen} You chose to treat them as independent.")
        if (code, name) in roles.waive
        else Handled(code, "warning", name or None, f"{seen} {action}")
        for (code, name), (_, seen, action) in found.items()
    ]
    used = [codes for key, (codes, _, _) in found.items() if key not in roles.waive]
    return identifiers.join_groups(used), findings
