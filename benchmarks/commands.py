"""Every verb through the command line and from Python; small and long tables; scoring in bulk."""

import json
import statistics
import subprocess
from functools import partial
from pathlib import Path

import pandas as pd

import bccore
from bccore.cohorts.loading import load_dataset
from benchmarks.measuring import (
    BCCORE,
    SHAPES,
    generated,
    heading,
    line,
    process,
    ratio,
    seconds,
    typical_process,
    write_table,
)

PATIENTS = 100_000
FEW = ["nodes", "stage", "smoker", "marker 0", "marker 1", "marker 2"]
KEYWORDS = {
    "regress": {"column": FEW},
    "added-value": {"add": "nodes", "base": FEW[1:]},
    "report": {"models": ["logistic", "xgboost"]},
}
RELEASED = "86b14e8"
ROOT = Path(__file__).resolve().parents[1]


def every_verb(folder, options):
    """The command's whole process, then the same work from a warm Python, on a frame."""
    results = {}
    for rows, columns in SHAPES.values():
        path, other = (write_table(folder, rows, columns, options.seed + n) for n in (0, 1))
        frame, second, saved = pd.read_csv(path), pd.read_csv(other), folder / "model.bccore"
        second.head(20).to_csv(folder / "few.csv", index=False)
        model = bccore.train(frame, "stacking")
        scored = bccore.predict(model, second)[["status", "risk"]].dropna()
        scored.to_csv(folder / "scored.csv", index=False)
        verbs = {
            "inspect": ([path], [frame]),
            "compare": ([path], [frame]),
            "train": ([path, "--model", "stacking", "--output", saved], [frame, "stacking"]),
            "predict": ([saved, other], [model, second]),
            "validate": ([saved, other], [model, second]),
            "explain": ([saved, folder / "few.csv"], [model, second.head(20)]),
            "evaluate": (
                [folder / "scored.csv", "--outcome", "status", "--risk", "risk"],
                [scored, "risk"],
            ),
            "regress": ([path, *(f"--column={name}" for name in FEW)], [frame]),
            "added-value": ([path, "--add=nodes", *(f"--base={n}" for n in FEW[1:])], [frame]),
            "markers": ([path], [frame]),
            "report": (
                [path, "--models", "logistic,xgboost", "--output", folder / "report.html"],
                [frame, folder / "report.html"],
            ),
        }
        for verb, (arguments, given) in verbs.items():
            command = process(*BCCORE, verb, *arguments)
            function = getattr(bccore, verb.replace("-", "_"))
            python = seconds(partial(function, *given, **KEYWORDS.get(verb, {})))
            results.setdefault(verb, []).append(f"{command}; {python:.2f} s")
    shapes = (f"{name}, {rows:,} × {columns:,}" for name, (rows, columns) in SHAPES.items())
    heading("Command line; Python", "verb", *shapes)
    for verb, cells in results.items():
        line(verb, *cells)


def small_tables(folder, options):
    """WDBC as a file: a sample, which is repeated five times, and one worker against two."""
    data = load_dataset("wdbc")
    table = data.frame[[column.name for column in data.predictors]].assign(
        ill=data.observed.labels * 1
    )
    table.to_csv(folder / "all.csv", index=False)
    table.sample(150, random_state=options.seed).to_csv(folder / "some.csv", index=False)
    runs = {"150 rows": ("some.csv", 2), "569 rows": ("all.csv", 2), "one worker": ("all.csv", 1)}
    whole, warm = {}, {}
    bccore.compare("wdbc")
    for title, (name, jobs) in runs.items():
        whole[title] = typical_process(
            *BCCORE, "compare", folder / name, "--outcome", "ill", "--jobs", jobs
        )
        warm[title] = seconds(partial(bccore.compare, folder / name, outcome="ill", jobs=jobs), 3)
    heading(
        "Small tables", "run", "process", "against 569 rows", "in a warm Python", "against 569 rows"
    )
    for title in runs:
        relative = f"{warm[title] / warm['569 rows']:.1f}×"
        line(
            title,
            whole[title],
            ratio(whole[title], whole["569 rows"]),
            f"{warm[title]:.2f} s",
            relative,
        )


def long_tables(folder, options):
    """Against the first release, from this repository's history, with the same libraries."""
    (released := folder / "released").mkdir()
    archive = subprocess.run(
        ["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=True
    )
    subprocess.run(["tar", "-x"], cwd=released, input=archive.stdout, check=True)
    heading(
        "Long tables", "rows × 30", "now", RELEASED, "ratio", "best AUC", "then", "mean AUC", "then"
    )
    for rows in (100_000, 1_000_000):
        path = write_table(folder, rows, 30, options.seed)
        now, then = (
            process(*BCCORE, "compare", path, "--json", cwd=cwd) for cwd in (ROOT, released)
        )
        ours, theirs = (json.loads(run.output)["models"] for run in (now, then))
        aucs = [[models[name]["auc"]["estimate"] for name in theirs] for models in (ours, theirs)]
        summaries = (f"{summary(each):.4f}" for summary in (max, statistics.mean) for each in aucs)
        line(f"{rows:,}", now, then, ratio(then, now), *summaries)


def scoring(folder, options):
    """`bccore.predict` on a file, against pandas reading it and the estimators scoring it."""
    heading(f"Scoring {PATIENTS:,} patients", "model", "bccore", "read + estimator", "ratio")
    path = write_table(folder, PATIENTS, 30, options.seed + 1)
    for name in ("logistic", "random-forest", "stacking", "mlp"):
        model = bccore.train(generated(4_000, 30, options.seed), name)
        z = model.pipeline.preparation.apply(model.schema.encode(pd.read_csv(path)))
        bare = seconds(partial(pd.read_csv, path), 5)
        bare += sum(seconds(partial(scorer.score, z), 5) for scorer in model.pipeline.scorers)
        ours = seconds(partial(bccore.predict, model, path), 5)
        line(name, f"{ours:.2f} s", f"{bare:.2f} s", f"{ours / bare:.1f}×")
