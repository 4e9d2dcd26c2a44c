"""Names for runs that say how each differs from the others."""

from collections.abc import Callable, Sequence

from bccore.evaluation.wording import rule_phrase
from bccore.models.catalogue import CATALOGUE
from bccore.phrases import joined
from bccore.server.runs import Run
from bccore.store.project import TableKey

_MOST_NAMED = 3


def run_label(run: Run, runs: Sequence[Run]) -> str:
    """As in "Run 2: without Age; Box–Cox". A run that has no others is named by its table."""

    def differing(facets: Sequence[Callable[[Run], str]], among: Sequence[Run]) -> list[str]:
        return [facet(run) for facet in facets if {*map(facet, among)} - {facet(run)}]

    same_table = [each for each in runs if each.table == run.table]
    # A column that is one run's outcome or time is no choice of predictors in another.
    outcomes = {name for each in same_table for name in each.data.outcome.columns}
    used = {c.name: c.title for each in same_table for c in each.data.predictors}
    columns = {name: title for name, title in used.items() if name not in outcomes}
    words = [
        *differing([lambda each: table_name(each.table, runs)], runs),
        *differing([_outcome, _patients, lambda each: _columns(each, columns)], same_table),
        *differing(_ROLES, same_table),
        *differing(_SETTINGS, runs),
    ]
    label = "; ".join(filter(None, words)) or table_name(run.table, runs)
    return f"{run.name}: {label}"


def table_name(table: TableKey, runs: Sequence[Run]) -> str:
    """With its sheet; and numbered, where runs were made on several files of one name."""
    files = [*dict.fromkeys(run.table.digest for run in runs if run.table.name == table.name)]
    which = f" (file {files.index(table.digest) + 1})" if files[1:] else ""
    return table.name + which + table.of_sheet


def _outcome(run: Run) -> str:
    outcome = run.data.outcome
    return outcome.title + (" with competing events" if outcome.competing else "")


def _patients(run: Run) -> str:
    where, rows = run.choices.roles.where, f"{len(run.data):,} rows"
    return f"{rows} where {joined(where)}" if where else rows


def _columns(run: Run, titles: dict[str, str]) -> str:
    own = {column.name for column in run.data.predictors}
    lacking = [title for name, title in titles.items() if name not in own]
    if not lacking or lacking[_MOST_NAMED:]:
        return f"{len(own):,} predictor{'s' if len(own) > 1 else ''}"
    return f"without {joined(lacking)}"


def _treatments(run: Run) -> str:
    titles = [column.title for column in run.data.predictors if column.is_treatment]
    if not (run.choices.roles.treatment or run.choices.roles.not_treatment):
        return ""
    return f"{joined(titles) if titles else 'nothing'} as treatment"


def _patient_id(run: Run) -> str:
    name = run.choices.roles.patient_id
    return f"patients by {name}" if name else ""


def _models(run: Run) -> str:
    names = run.recipe.models
    if names[_MOST_NAMED:] or not names:
        return f"{len(names) or 'all'} models"
    return joined([CATALOGUE[name].title for name in names])


def _augmentation(run: Run) -> str:
    recipe = run.recipe
    amounts = f"noise {recipe.noise:g}, scaling {recipe.scaling:g}, mixing {recipe.mixing:g}"
    return amounts if recipe.resample == "augment" else ""


_ROLES: tuple[Callable[[Run], str], ...] = (
    lambda run: ", ".join(run.choices.roles.derive),
    _treatments,
    _patient_id,
    lambda run: "case-control" if run.data.outcome.case_control else "",
)
_SETTINGS: tuple[Callable[[Run], str], ...] = (
    lambda run: run.recipe.preparation_summary,
    _augmentation,
    lambda run: "the papers' grids" if run.recipe.tune and run.recipe.search == "papers" else "",
    _models,
    lambda run: run.recipe.design_summary,
    lambda run: f"seed {run.recipe.seed}",
    lambda run: f"threshold: {rule_phrase(run.recipe.threshold)}",
)
