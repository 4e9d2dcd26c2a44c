"""The recommended model on real cohorts, in outer folds that it has no say in."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import bccore
from bccore.cohorts.loading import build_dataset, load_table
from bccore.data.columns import as_category
from bccore.data.observed import Observed
from bccore.data.roles import Roles
from bccore.validation.final import train_model
from benchmarks.measuring import environment, heading, line, process

PEER = Path(__file__).with_name("survival_peer.py")
COHORTS = (
    *("nki70", "pbc", "ova", "phpl04K8a", "prostate", "follic", "dataOvarian1", "LeukSurv"),
    *("dataDIVAT2", "nwtco", "rhc", "flchain"),
)
# Not known at the start, or calendar time, which would bias a score that ignores it.
LEFT_OUT = {
    *("los", "week", "surv2m", "surv6m", "surv2md1", "chapter", "sdate", "in_subcohort"),
    *("sfdm2", "dnr", "year", "sample_yr"),
}
MOST_ROWS = 4_000
SAVED_FILES = Path(__file__).resolve().parents[2] / "shared/data/as-saved"
YES_NO_FILES = (
    *("immunotherapy_semicolon.csv", "kidney_disease.csv", "ljubljana.arff", "lowbwt.sav"),
    *("ovarian_labs.csv", "pcos_two_sheets.xlsx", "wisconsin_original.csv"),
)


def survival_python(folder, options):
    return options.survival or environment(folder / "survival", "scikit-survival", "SurvSet")


def with_follow_up(folder, options):
    python = survival_python(folder, options)
    process(python, PEER, "export", folder, *COHORTS)
    columns = ("recommended", "AUC", "IPA", "scikit-survival's AUC", "IPA")
    heading("Cohorts from SurvSet", "cohort", "rows", *columns)
    found = []
    for name in COHORTS:
        table, observed = read_cohort(folder / f"{name}.csv")
        folds = _folds(observed.labels + 2 * ~observed.known)
        roles = {"outcome": "died", "event": "1", "time": "followed", "time_unit": "days"}
        ours, names = _recommended(table, folds, horizon=observed.horizon, **roles)
        table.join(folds).to_csv(folder / "peer.csv", index=False)
        theirs = process(python, PEER, "risks", folder / "peer.csv", observed.horizon).output
        both = ours, pd.read_csv(io.StringIO(theirs))
        found.append(np.ravel([_auc_and_ipa(observed, risks, folds) for risks in both]))
        line(name, len(table), names, *(f"{value:.3f}" for value in found[-1]))
    line("mean", "", "", *(f"{value:.4f}" for value in np.mean(found, axis=0)))


def yes_no(folder, options):
    """Log loss against default CatBoost, cross-validated logistic regression, and their mean."""
    if not SAVED_FILES.is_dir():
        return print("\nThe yes/no tables are read from ../shared, which is absent.")
    expected = json.loads((SAVED_FILES / "expected.json").read_text())
    heading(
        "Log loss", "table", "rows", "recommended", "bccore", "CatBoost", "logistic", "their mean"
    )
    found = []
    for name in YES_NO_FILES:
        table, known = load_table(SAVED_FILES / name), expected[name]
        outcome = known["outcome"]
        outcome = outcome if isinstance(outcome, str) else table.frame.columns[outcome]
        counts = as_category(table.frame[outcome]).value_counts()
        data = build_dataset(table, Roles(outcome, ((counts - known["events"]).abs().idxmin(),)))
        x, labels = data.frame[[column.name for column in data.predictors]], data.observed.labels
        folds = _folds(labels)
        ours, names = _recommended(
            x.assign(ill=labels * 1), folds, outcome="ill", event="1", keep=list(x)
        )
        boosted, linear = _plain_peers(x, labels, folds)
        each = ours, boosted, linear, (boosted + linear) / 2
        found.append(
            [risks.apply(lambda risk, y=labels: log_loss(y, risk)).mean() for risks in each]
        )
        line(name, len(x), names, *(f"{value:.3f}" for value in found[-1]))
    line("mean", "", "", *(f"{value:.4f}" for value in np.mean(found, axis=0)))


def read_cohort(path, most_rows=MOST_ROWS):
    """SurvSet prefixes numbers with num_ and categories with fac_, and some columns are both."""
    raw = pd.read_csv(path, keep_default_na=False, na_values=[""]).query("time > 0")
    raw = raw.sample(min(most_rows, len(raw)), random_state=0, ignore_index=True)
    numbers = raw.filter(regex="^num_").rename(columns=lambda name: name[4:])
    levels = raw.filter(regex="^fac_").rename(columns=lambda name: name[4:]).astype(str)
    levels = (
        ("level " + levels).mask(levels == "missing").drop(columns=numbers.columns, errors="ignore")
    )
    table = numbers.join(levels).drop(columns=LEFT_OUT, errors="ignore")
    time, event = raw["time"].to_numpy(float), raw["event"].to_numpy() == 1
    horizon = round(min(np.quantile(time[event], 0.7), np.quantile(time, 0.7)), 2) + 0.003
    return table.copy().assign(died=event * 1, followed=time), Observed(event, time, float(horizon))


def _folds(strata):
    """Four folds, twice over on a small table."""
    repeats = 2 if len(strata) < 500 else 1
    folds = np.empty((len(strata), repeats), dtype=int)
    splitter = RepeatedStratifiedKFold(n_splits=4, n_repeats=repeats, random_state=0)
    for number, (_, held) in enumerate(splitter.split(strata, strata)):
        folds[held, number // 4] = number % 4
    return pd.DataFrame(folds).add_prefix("fold ")


def _held_out(folds):
    return (
        (repeat, (fold == each).to_numpy()) for repeat, fold in folds.items() for each in range(4)
    )


def _recommended(table, folds, **roles):
    """Held-out risks, and how often each model gave them. With no skill, it is logistic."""
    risks, names = folds.astype(float), []
    for repeat, held in _held_out(folds):
        comparison = bccore.compare(table[~held], **roles)
        names.append(bccore.recommend(comparison).model)
        risk = bccore.predict(train_model(comparison, names[-1] or "logistic"), table[held])["risk"]
        risks.loc[held, repeat] = risk.fillna(risk.mean())
    counts = pd.Series(names).fillna("none").value_counts()
    return risks, ", ".join(f"{name} {count}" for name, count in counts.items())


def _auc_and_ipa(observed, risks, folds):
    """The mean over folds, with the whole cohort's censoring weights."""
    found = []
    for repeat, held in _held_out(folds):
        labels, weights, risk = observed.labels[held], observed.weights[held], risks[repeat][held]
        rate = np.average(labels, weights=weights)
        brier = brier_score_loss(labels, risk, sample_weight=weights)
        found.append(
            [roc_auc_score(labels, risk, sample_weight=weights), 1 - brier / rate / (1 - rate)]
        )
    return np.mean(found, axis=0)


def _plain_peers(x, labels, folds):
    from catboost import CatBoostClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x = pd.get_dummies(x).to_numpy(float)
    steps = SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(max_iter=2_000)
    penalties = {"logisticregression__C": np.logspace(-4, 4, 10)}
    for model in (
        CatBoostClassifier(silent=True, allow_writing_files=False),
        GridSearchCV(make_pipeline(*steps), penalties, scoring="neg_log_loss"),
    ):
        risks = folds.astype(float)
        for repeat, held in _held_out(folds):
            risks.loc[held, repeat] = model.fit(x[~held], labels[~held]).predict_proba(x[held])[
                :, 1
            ]
        yield risks
