"""`bccore explain`"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import ExplainOptions

if TYPE_CHECKING:
    from bccore.explanations.explanation import Explanation
    from bccore.patients.scoring import Scored

ROWS_BETWEEN_NEWS = 200
PRINTED_REASONS = 10


@click.command("explain")
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("patient_file", metavar="PATIENTS", type=Path)
@takes(ExplainOptions)
@json_option
def command(model_file: Path, patient_file: Path, as_json: bool, options: dict[str, Any]) -> None:
    """Split each patient's risk among their values (SHAP), in the file's order.

    A row that `bccore predict` would refuse has no risk and no contributions.
    """
    from bccore.explanations.wording import NOT_CAUSES
    from bccore.workflows.scoring import load, score, tolerance_of

    model, tolerance = load(model_file), tolerance_of(options)
    scored, findings = score(model, patient_file, options)
    output.say_findings(findings)
    flags = scored.to_frame()["flags"]
    explained = _explained(scored, tolerance, options.get("jobs"))

    if as_json:
        base = float(scored.model.pipeline.risk(scored.model.background).mean())
        entries = [_entry(found, flag) for found, flag in zip(explained, flags, strict=True)]
        output.print_json({"outcome": model.outcome.title, "base": base, "patients": entries})
        return
    click.echo(f"Risk of {model.outcome.title}, by {model.title}. {NOT_CAUSES}")
    for number, (found, flag) in enumerate(zip(explained, flags, strict=True), start=1):
        click.echo(f"\nPatient {number}. {flag}".rstrip())
        if found:
            _print(*found)


def _explained(
    scored: Scored, tolerance: float, jobs: int | None
) -> Iterator[tuple[Explanation, int] | None]:
    """For each row of the file: its explanation and its place there, or None if it is refused."""
    from bccore.explanations.shapley import explain

    refused = scored.refused
    for first in range(0, len(scored), ROWS_BETWEEN_NEWS):
        if first:
            output.say_progress(f"[{first:,}/{len(scored):,}] patients explained")
        some = slice(first, first + ROWS_BETWEEN_NEWS)
        accepted = ~refused[some]
        explanation = explain(scored.model, scored.x[some][accepted], tolerance, jobs)
        for is_accepted, row in zip(accepted, accepted.cumsum() - 1, strict=True):
            yield (explanation, row) if is_accepted else None


def _entry(found: tuple[Explanation, int] | None, flags: str) -> dict[str, Any]:
    if found is None:
        return {"risk": None, "contributions": None, "errors": None, "flags": flags}
    explanation, row = found
    names = explanation.schema.names
    return {
        "risk": float(explanation.risks[row]),
        "contributions": dict(zip(names, explanation.contributions[row].tolist(), strict=True)),
        "errors": dict(zip(names, explanation.errors[row].tolist(), strict=True)),
        "flags": flags,
    }


def _print(explanation: Explanation, row: int) -> None:
    import pandas as pd

    from bccore.explanations.wording import error_note, points, risk_text, steps

    lines = [
        ("Average patient", "", risk_text(explanation.base)),
        *((t, value, points(step)) for t, value, step in steps(explanation, row, PRINTED_REASONS)),
        ("This patient", "", risk_text(explanation.risks[row])),
    ]
    output.print_table(pd.DataFrame(lines, columns=["Field", "Value", "Percentage points"]))
    if note := error_note(explanation, row):
        click.echo(f"{note}.")
