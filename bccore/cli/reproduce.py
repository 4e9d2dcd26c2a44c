"""`bccore reproduce`"""

import textwrap
from dataclasses import asdict

import click

from bccore.cli import options as shared
from bccore.cli import output
from bccore.studies.registry import STUDIES, load_study


@click.command("reproduce")
@click.argument("name", type=click.Choice(list(STUDIES)))
@shared.worker_options
@shared.json_option
def command(name: str, jobs: int | None, spark: str | None, as_json: bool) -> None:
    """Set a paper's figures beside a rerun of its protocol and an honest validation."""
    from bccore.compute.spark import choose_workers
    from bccore.studies import wording

    study = load_study(name)
    result = output.aloud(study.run(choose_workers(jobs, spark)))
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
