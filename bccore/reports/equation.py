"""The report's section on the full model, which is item 22 of TRIPOD+AI."""

from collections.abc import Iterator
from dataclasses import replace

from bccore.equations import wording
from bccore.equations.equation import REGRESSIONS, equation_of
from bccore.equations.expressions import categories_in
from bccore.equations.nomogram import HOW_TO_READ, nomogram_of
from bccore.errors import BccoreError
from bccore.evaluation.wording import show
from bccore.plots.nomogram import nomogram_figure
from bccore.reports.disclosure import FEWEST, patients_by_value
from bccore.reports.document import Block, Figure, Lines, Table, Text
from bccore.reports.external import external_sentence
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter
from bccore.validation.external import SecondCohort
from bccore.validation.final import train_model


def equation_blocks(
    comparison: Comparison, name: str, fitter: Fitter | None, second: SecondCohort | None
) -> Iterator[Block]:
    """Of the reported model, or else of the run's regression."""
    results, data = comparison.results, comparison.data
    offered = (each for each in (name, *REGRESSIONS) if each in REGRESSIONS and each in results)
    if (regression := next(offered, None)) != name:
        told = f"{results[name].title} has no equation, so share it as a saved model."
        if regression is None:
            yield Text(f"{told} For an equation, add logistic regression to the run.")
            return
        own, other = (show(results[each].metrics()["auc"], "auc") for each in (regression, name))
        yield Text(f"{told} This is the run's regression, whose AUC is {own} against {other}.")
    try:
        model = train_model(comparison, regression, fitter)
        equation = equation_of(model, extremes=False)
        if second and regression != name:
            yield Text(external_sentence(second.judge(model, data)))
    except BccoreError as error:
        yield Text(error.problem)
        return
    sizes = {
        each: patients_by_value(data.frame[each.column.name], data.observed)
        for each in equation.inputs
        if each.levels
    }
    rare = {
        (each.symbol, level)
        for each, counts in sizes.items()
        for level in each.levels
        if counts.get(level, 0) < FEWEST
    }
    if any(rare & categories_in(expression) for _, expression in equation.lines):
        yield Text(f"The equation is withheld: it names a category of under {FEWEST} patients.")
        return
    yield Text(f"{wording.purpose(equation)} {wording.NEEDS_EVERY_VALUE}")
    inputs = tuple(
        replace(each, levels=tuple(v for v in each.levels if (each.symbol, v) not in rare))
        for each in equation.inputs
    )
    symbols = wording.inputs_table(replace(equation, inputs=inputs))
    yield Table("The equation's symbols", symbols, "Rare categories are not named." * bool(rare))
    yield Text("The equation", "heading")
    yield Lines(equation.printed())
    yield Text(
        f"{wording.notation(equation)} It holds within the range of the training patients' values, "
        "which this report does not give. The spreadsheet also holds beyond it.",
        "note",
    )
    try:
        yield Figure("Nomogram", nomogram_figure(nomogram_of(equation, rare)), HOW_TO_READ)
    except BccoreError as error:
        yield Text(error.problem, "note")
