"""`bccore report`"""

from pathlib import Path
from typing import Any

import click

from bccore.cli import options as shared
from bccore.cli import output
from bccore.errors import BccoreError


@click.command("report")
@click.argument("source", metavar="DATA")
@click.option("--output", "path", required=True, type=Path, metavar="FILE.html", help="The report.")
@click.option("--model", "name", metavar="NAME", help="In detail. Default: the recommended one.")
@click.option("--subgroup", metavar="COL", multiple=True, help="Divide the results by this column.")
@click.option("--recipes-tried", type=click.IntRange(min=0), help="How many others you tried.")
@click.option("--save-recipe", type=Path, metavar="FILE.json", help="Write all choices made.")
@shared.role_options
@shared.read_options
@shared.recipe_options
def command(
    source: str,
    path: Path,
    name: str | None,
    subgroup: tuple[str, ...],
    recipes_tried: int | None,
    save_recipe: Path | None,
    **options: Any,
) -> None:
    """Compare models and write one HTML report. DATA is a cohort's name or a file."""
    from bccore.reports.results import find_groupings
    from bccore.reports.study import StudyReport

    path = output.check_output(path, source, options["recipe"])
    if save_recipe:
        save_recipe = output.check_output(save_recipe, source)
        if save_recipe.resolve() == path.resolve():
            raise BccoreError("The report and the recipe need different files.")
    data, choices = shared.analysis(source, options)
    columns = find_groupings(data, subgroup) or None
    name, planned = name and name.lower(), choices.recipe.resolved(data).models
    if name and name not in planned:
        raise BccoreError(f"{name!r} is not in this run.", f"Choose from {', '.join(planned)}.")

    fitter = shared.fitter(options)
    comparison = output.compare_aloud(data, choices.recipe, fitter)
    output.say_progress("Writing the report")
    report = StudyReport(comparison, choices, name, recipes_tried, fitter, columns)
    path.write_bytes(report.html().encode())
    if save_recipe:
        save_recipe.write_bytes(choices.to_json())
    click.echo(f"The report is in {path}. Open it in a browser, and print it there for a PDF.")
