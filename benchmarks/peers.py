"""The default comparison against PyCaret and scikit-survival, each as a whole process."""

from pathlib import Path

import bccore
from bccore.cohorts.loading import load_dataset
from benchmarks import accuracy
from benchmarks.measuring import BCCORE, environment, heading, line, process, ratio, typical_process

COHORTS = ("wdbc", "seer")
PEER = ("pycaret==3.3.2", "xgboost-cpu<3", "catboost")


def against_pycaret(folder, options):
    """PyCaret knows no follow-up, so AUCs are compared on SEER's plain status."""
    python = options.pycaret or environment(folder / "pycaret", *PEER)
    ways = ("PyCaret's defaults", "ratio", "on our rows and folds", "ratio")
    heading("PyCaret", "cohort", "bccore", *ways, "best AUC", "PyCaret's")
    for cohort in COHORTS:
        comparison = bccore.compare(cohort, yes_no=True)
        data = comparison.data
        table = data.frame[[column.name for column in data.predictors]]
        table = table.assign(label=data.observed.labels * 1, fold=comparison.design.fold_of[0])
        table.to_csv(folder / "peer.csv", index=False)
        best = max(result.metrics()["auc"].estimate for result in comparison.results.values())
        script = Path(__file__).with_name("pycaret_peer.py")
        ours = typical_process(*BCCORE, "compare", cohort)
        own, alike = (
            process(python, script, "peer.csv", way, cwd=folder) for way in ("own", "ours")
        )
        cells = (cell for run in (own, alike) for cell in (run, ratio(run, ours)))
        line(cohort, ours, *cells, f"{best:.4f}", alike.output.split()[-1])


def against_scikit_survival(folder, options):
    """The default comparison of all models, against a tuned Cox model and a forest alone."""
    python = accuracy.survival_python(folder, options)
    process(python, accuracy.PEER, "export", folder, "support2")
    support, observed = accuracy.read_cohort(folder / "support2.csv", most_rows=9_000)
    rotterdam = load_dataset("rotterdam")
    own = rotterdam.frame[[column.name for column in rotterdam.predictors]]
    own = own.assign(died=rotterdam.observed.event * 1, followed=rotterdam.observed.time)
    heading("With follow-up", "rows", "bccore", "scikit-survival", "ratio")
    for table, horizon in ((own, rotterdam.observed.horizon), (support, observed.horizon)):
        table.to_csv(path := folder / "timed.csv", index=False)
        roles = ("--outcome", "died", "--event", 1, "--time", "followed", "--horizon", horizon)
        ours = typical_process(*BCCORE, "compare", path, *roles)
        run = bccore.compare(path, outcome="died", time="followed", horizon=horizon, models="cox")
        same = table.loc[
            run.data.source_rows, [*(c.name for c in run.data.predictors), "died", "followed"]
        ]
        same["fold 0"] = run.design.gather(range(5), run.design.scored)[0]
        same.to_csv(path, index=False)
        theirs = process(python, accuracy.PEER, "risks", path, horizon)
        line(f"{len(table):,}", ours, theirs, ratio(theirs, ours))
