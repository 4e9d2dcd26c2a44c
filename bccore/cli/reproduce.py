"""`bccore reproduce`"""

import textwrap
from dataclasses import asdict
from typing import Any

import click

from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.studies.registry import STUDIES, load_study
from bccore.workflows.options import WorkOptions


@click.command("reproduce")
@click.argument("name", type=click.Choice(list(STUDIES)))
@takes(WorkOptions)
@json_option
def command(name: str, as_json: bool, options: dict[str, Any]) -> None:
    """Set a paper's figures beside a rerun of its protocol and an honest validation."""
    from bccore.compute.progress import finish
    from bccore.studies import wording
    from bccore.workflows.training import fitter_for

    study = load_study(name)
    result = finish(study.run(fitter_for(options).workers), options["progress"])
    for sentence in result.skipped:
        output.say_progress(sentence)

    if as_json:
        output.print_json(
            {
                "study": name,
                "citation": study.citation,
                "caution": wording.CAUTION,
                "protocol": study.protocol,
                "validation": study.validation,
                "results": [row.to_json() for row in result.rows],
                "skipped": result.skipped,
                "gaps": [asdict(note) for note in study.gaps],
                "left_open": study.left_open,
            }
        )
        return
    _paragraphs(study.citation, f"The claim: {study.claim}")
    output.print_table(wording.rows_table(study, result.rows))
    click.echo()
    _paragraphs(
        *result.skipped,
        f"{wording.REPRODUCED}: {study.protocol} {wording.CAUTION}",
        f"{wording.HONEST}: {study.validation}",
        *(f"{note.title}. {note.text}" for note in study.gaps),
    )
    click.echo("What the paper leaves open:")
    for detail in study.left_open:
        click.echo(textwrap.fill(detail, 100, initial_indent="- ", subsequent_indent="  "))


def _paragraphs(*texts: str) -> None:
    for text in texts:
        click.echo(textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False) + "\n")
