"""The verbs that describe a table, and fit nothing."""

from typing import Unpack

from bccore.cohorts.loading import Source, inspect_table
from bccore.data.inspection import Inspection
from bccore.evaluation.supplied import Evaluation, evaluate_table
from bccore.workflows.calling import verb
from bccore.workflows.choices import read
from bccore.workflows.option import Names
from bccore.workflows.options import EvaluateOptions, TableOptions


@verb
def inspect(data: Source, **options: Unpack[TableOptions]) -> Inspection:
    """Describe a table: its `columns`, its `outcome` and the audit's `findings`.

    Parameters
    ----------
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> bccore.inspect("gbsg").outcome.column
    'status'
    """
    table, choices = read(data, options)
    return inspect_table(table, choices.roles)


@verb
def evaluate(data: Source, risk: Names, **options: Unpack[EvaluateOptions]) -> Evaluation:
    """Judge risks that were computed elsewhere. See the result's `risks` and `comparisons`.

    Parameters
    ----------
    data : frame or path
    risk : str or list of str
        The columns of risks. Several are compared in pairs.
    **options

    Examples
    --------
    >>> table = pd.DataFrame({"died": [0, 0, 1, 1] * 10, "score": [0.1, 0.4, 0.3, 0.8] * 10})
    >>> bccore.evaluate(table, "score", outcome="died").risks["score"]
    <Metrics of 40 rows: AUC 0.750>
    """
    # Here the threshold is a plain risk, and no rule of a recipe.
    threshold = options.pop("threshold", None)
    table, choices = read(data, options)
    return evaluate_table(table, choices.roles, risk, threshold, options.get("percent", False))
