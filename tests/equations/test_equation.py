"""The printed equation, the spreadsheet and the nomogram each give the model's own risks."""

import io
import math
import re
import shutil
import subprocess
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import bccore
from bccore.equations import spreadsheet
from bccore.equations.equation import equation_of
from bccore.equations.nomogram import nomogram_of
from bccore.plots.nomogram import nomogram_figure
from bccore.validation.effects import effects
from bccore.validation.final import train_model

SAVED = Path(__file__).parents[1] / "store"
STRAIGHT = {"logistic": {"splines": False}}


def awkward(rows=500):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "risk": random.normal(size=rows).round(2),
            "=1+1": random.lognormal(3, 1, rows).round(1),
            "2 site": random.choice(["a*", "ab", "=B2", '"x"'], rows),
            "stage": random.choice(["I", "II", "III"], rows),
        }
    )
    odds = frame.risk**2 - 1 + np.log(frame["=1+1"]) - 3 + (frame["2 site"] == "ab")
    odds += frame.stage.str.len() - 2
    return frame.assign(outcome=(random.logistic(size=rows) < odds).astype(int))


def on_awkward(**options):
    return lambda: bccore.train(awkward(), "logistic", outcome="outcome", folds=2, **options)


MODELS = {
    "plain": on_awkward(transform="none", settings=STRAIGHT),
    "logarithm and splines": on_awkward(),
    "Box-Cox, clipped": on_awkward(transform="box-cox", lam=-0.7, clip=0.02),
    "Yeo-Johnson, codes": on_awkward(
        transform="yeo-johnson", label_encode=True, transform_all=True
    ),
    "Cox by period": lambda: bccore.train("gbsg", "cox", folds=2),
    "Cox, competing": lambda: bccore.train("rotterdam", "cox", outcome="recur", folds=2),
    "format 1, Cox": lambda: bccore.load(SAVED / "format1" / "cox.bccore"),
    "format 1, bands": lambda: bccore.load(SAVED / "format1" / "bands.bccore"),
}


@cache
def case(name):
    """The equation, complete patients of whom some lie beyond the training range, and risks."""
    model, random = MODELS[name](), np.random.default_rng(1)
    x = model.background[~np.isnan(model.background).any(axis=1)][:60].copy()
    for row in x[::2]:
        at = random.choice(np.flatnonzero(~model.schema.categorical))
        low, high, lowest = (
            model.profile.low[at],
            model.profile.high[at],
            model.schema.columns[at].lowest,
        )
        beyond = random.choice([low - 0.1 * (high - low), high + 0.1 * (high - low)])
        row[at] = beyond if lowest is None else max(beyond, lowest)
    return equation_of(model), x, model.pipeline.risk(x)


def by_hand(text, patient, levels):
    """As a reader would, from the printed text alone."""
    values = {"exp": math.exp, "ln": math.log, **patient}

    def truth(found):
        order, own = levels[found[1]].index, patient[found[1]]
        return str(int(order(own) >= order(found[2]) if found[3] else own == found[2]))

    for line in text.splitlines():
        symbol, sum_ = line.split(" = ", 1)
        sum_ = re.sub(r"\[(\w+) is (.+?)( or higher)?\]", truth, sum_)
        values[symbol] = eval(sum_.replace("−", "-").replace("×", "*").replace("^", "**"), values)
    return values["risk"]


def typed(equation, row):
    return {e.symbol: e.levels[int(row[e.at])] if e.levels else row[e.at] for e in equation.inputs}


@pytest.mark.parametrize("name", MODELS)
def test_the_printed_equation_gives_the_risks(name):
    equation, x, risks = case(name)
    levels = {each.symbol: each.levels for each in equation.inputs}
    found = [by_hand(str(equation), typed(equation, row), levels) for row in x]
    assert len(found) > 20 and found == pytest.approx(risks, abs=3e-4)


def test_the_cox_cases_have_periods_and_a_competing_event():
    assert {"LP2", "LC", "S2"} <= {symbol for symbol, _ in case("Cox, competing")[0].lines}
    assert "LP2" in str(case("Cox by period")[0])


def test_a_plain_model_has_a_plain_equation():
    *_, score, risk = case("plain")[0].printed()
    assert risk == "risk = 1 / (1 + exp(−LP))"
    assert "(" not in score and "x_risk" in score


def filled(workbook, patients):
    """With values typed into the first rows of the sheet for many patients."""
    source, result = zipfile.ZipFile(io.BytesIO(workbook)), io.BytesIO()
    with zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode()
            for row, patient in enumerate(patients if name.endswith("sheet2.xml") else (), 2):
                for letter, value in zip("ABCDEFGHIJKLMNOP", patient, strict=False):
                    text = f' t="inlineStr"><is><t>{str(value).replace("<", "&lt;")}</t></is>'
                    cell = text if isinstance(value, str) else f"><v>{value}</v>"
                    typed_in = f'<c r="{letter}{row}"{cell}</c>' if value is not None else ""
                    xml = re.sub(rf'<c r="{letter}{row}" s="\d+"/>', typed_in, xml, count=1)
            # Without its stored result, each formula must be worked out.
            target.writestr(name, re.sub(r"</f><v>[^<]*</v>", "</f>", xml))
    return result.getvalue()


def test_libreoffice_gets_the_risks_from_the_spreadsheet(tmp_path):
    if not (office := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    for at, name in enumerate(MODELS):
        equation, x, _ = case(name)
        patients = [list(typed(equation, row).values()) for row in x]
        patients += [[None, *patients[0][1:]], [*patients[0][:-1], "unheard of"]]
        (tmp_path / f"{at}.xlsx").write_bytes(filled(spreadsheet.spreadsheet(equation), patients))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = office, profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"
    subprocess.run([*convert, *tmp_path.glob("*.xlsx")], check=True, capture_output=True)
    for at, name in enumerate(MODELS):
        equation, x, risks = case(name)
        book = CalamineWorkbook.from_path(tmp_path / "out" / f"{at}.xlsx")
        head, *rows = book.get_sheet_by_name("Many patients", load_merged_cells=False).to_python()
        found, checks = ([row[head.index(title)] for row in rows] for title in ("Risk", "Check"))
        assert found[: len(x)] == pytest.approx(risks, abs=3e-4), name
        assert {"", spreadsheet.OUTSIDE} == set(checks[: len(x)])
        assert found[len(x) : len(x) + 2] == ["", ""]
        assert checks[len(x) : len(x) + 2] == [spreadsheet.INCOMPLETE] * 2
        one = {
            row[0]: row[1]
            for row in book.get_sheet_by_name("One patient", load_merged_cells=False).to_python()
        }
        example = equation.model.profile.examples[:1]
        assert one["Risk"] == pytest.approx(equation.model.pipeline.risk(example)[0], abs=3e-4)
        assert "=1+1" in one or "=1+1" not in equation.model.schema.names


@pytest.mark.parametrize("name", ["logarithm and splines", "format 1, bands", "steady Cox"])
def test_the_nomograms_points_lead_to_the_risk(name):
    if name == "steady Cox":
        equation = equation_of(bccore.train("gbsg", "cox", drop=["pgr", "er", "grade"], folds=2))
    else:
        equation = case(name)[0]
    model, nomogram, random = equation.model, nomogram_of(equation), np.random.default_rng(0)
    x, total = np.zeros((200, len(model.schema.columns))), np.zeros(200)
    for each, scale in zip(equation.inputs, nomogram.scales, strict=True):
        ticks = random.integers(len(scale.labels), size=200)
        x[:, each.at] = np.array(
            list(map(each.levels.index if each.levels else float, scale.labels))
        )[ticks]
        total += scale.points[ticks]
    marks = np.array([float(label[:-1]) / 100 for label in nomogram.risk.labels])
    on_scale = (total > nomogram.risk.points[0]) & (total < nomogram.risk.points[-1])
    read = np.interp(total, nomogram.risk.points, marks)
    assert on_scale.sum() > 100
    assert read[on_scale] == pytest.approx(model.pipeline.risk(x)[on_scale], abs=0.012)
    drawn = {text for trace in nomogram_figure(nomogram).data for text in trace.text or ()}
    assert all(len(drawn) >= len(each.levels) for each in equation.inputs) and "100" in drawn


def test_what_has_no_equation_or_nomogram_says_what_has():
    with pytest.raises(bccore.BccoreError, match="Logistic regression for the same horizon"):
        nomogram_of(case("Cox, competing")[0])
    with pytest.raises(bccore.BccoreError, match="Train the regression"):
        equation_of(bccore.load(SAVED / "format2" / "average.bccore"))


@pytest.mark.parametrize("options", [{}, {"resample": "smote", "select": "anova", "features": 3}])
def test_the_printed_odds_ratios_are_those_of_the_risks(options):
    comparison = bccore.compare(awkward(), outcome="outcome", models="logistic", folds=2, **options)
    ratio = next(e.ratio for e in effects(comparison, "logistic") if "III against I" in e.contrast)
    pair = pd.concat([awkward().head(1).assign(stage=stage) for stage in ("I", "III")])
    odds = bccore.predict(train_model(comparison, "logistic"), pair).risk.map(lambda p: p / (1 - p))
    assert ratio.estimate == pytest.approx(odds.iloc[1] / odds.iloc[0])
    assert ratio.lower < ratio.estimate < ratio.upper
