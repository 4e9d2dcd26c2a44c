"""The Word file, figures for print, and the sections on a second cohort and the full model."""

import io
import tempfile
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from scipy.special import logit

import bccore
from bccore.cohorts.loading import load_table
from bccore.compute.progress import finish
from bccore.data.roles import Roles
from bccore.evaluation.curves import roc_curve
from bccore.evaluation.recalibration import fit_recalibration
from bccore.evaluation.wording import show
from bccore.files.output import check_output, signed
from bccore.models.catalogue import CATALOGUE
from bccore.plots import images
from bccore.plots.discrimination import roc_figure
from bccore.plots.paper import COLUMNS, on_paper
from bccore.reports.document import Figure, Lines, Section, Text
from bccore.reports.study import StudyReport
from bccore.reports.word import figures_zip, word_file
from bccore.store.recipes import RecipeFile
from bccore.validation.external import SecondCohort
from bccore.validation.final import train_model
from tests.reports.reading import HOSTILE, MARKERS, Report, awkward_csv
from tests.tables import patients


@pytest.fixture
def chrome():
    try:
        images.require_browser()
    except bccore.BccoreError as error:
        pytest.skip(error.problem)


@pytest.fixture(scope="module")
def validated(awkward):
    """The awkward table's report, validated on others like it."""
    comparison, table = awkward[0], load_table(awkward_csv(300), "zqfile2.csv")
    sure = [column.name for column in comparison.data.predictors]
    second = SecondCohort(table, Roles(), confirmed=sure)
    document = finish(StudyReport(comparison, RecipeFile(), "logistic", second=second).steps())
    return document, second.judge(train_model(comparison, "logistic"), comparison.data)


def test_the_report_holds_the_validation_and_the_equation_and_no_patient(validated):
    document, validation = validated
    report = Report(document.html)
    auc = report.records("Internal and external validation")[0]
    assert auc["Second cohort"] == show(validation.metrics["auc"], "auc")
    assert (
        "No external validation" not in report.text and "risk = 1 / (1 + exp(−LP))" in report.text
    )
    assert {"Nomogram", "Calibration in the second cohort"} <= report.figures.keys()
    assert not [marker for marker in MARKERS if marker in report.everything]


def test_the_word_file_has_the_reports_tables_and_text(chrome, validated, tmp_path):
    # Two figures are enough, and each takes a while to draw.
    kept = validated[0].figures[:2]
    sections = [
        Section(s.title, [b for b in s.blocks if not isinstance(b, Figure) or b in kept])
        for s in validated[0].sections
    ]
    odd = Section("Odd", [Text("bell \x07 {HYPERLINK x}"), Lines(["a = [b is <w:p/>]"])])
    document = replace(validated[0], sections=[*sections, odd])
    (path := tmp_path / "report.docx").write_bytes(word_file(document))
    file, report = docx.Document(path), Report(document.html)
    tables = [
        [[cell.text.replace("\xa0", " ") for cell in row.cells] for row in table.rows]
        for table in file.tables
    ]
    assert tables == list(report.tables.values())
    assert HOSTILE in {cell for table in tables for row in table for cell in row}
    assert len(file.inline_shapes) == 2 and file.paragraphs[-1].text == "a = [b is <w:p/>]"
    assert not [each for each in file.part.rels.values() if each.is_external]
    assert not [marker for marker in MARKERS if marker in file.element.xml]

    assert check_output(path) == path
    file.add_paragraph("My discussion")
    file.save(path)
    with pytest.raises(bccore.BccoreError, match="not a file that bccore wrote"):
        check_output(path)


def test_figures_fit_a_column_whole_and_leave_nothing_on_disk(
    chrome, validated, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    curve = roc_curve(validated[1].metrics)
    titles = {name: entry.title for name, entry in CATALOGUE.items()}
    figure = roc_figure(dict.fromkeys(titles, curve), titles)
    assert len({trace.line.dash for trace in on_paper(figure).data[:6]}) == 6
    document = replace(validated[0], sections=[Section("", [Figure("ROC", figure)])])
    archive = zipfile.ZipFile(io.BytesIO(figures_zip(document, "tiff", "single")))
    image = Image.open(io.BytesIO(archive.read("figure-01.tiff")))
    assert (image.mode, image.info["dpi"]) == ("RGB", (600, 600))
    assert image.width / 600 * 25.4 == pytest.approx(85, abs=0.1)
    pixels = np.asarray(image)
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255 > pixels.min()
    [svg] = images.draw([figure], "svg", "single")
    assert b'class="scrollbar" rx="20" ry="3" width="0"' in svg  # the legend shows every entry
    assert not list(tmp_path.iterdir())

    (path := tmp_path / "roc.svg").write_bytes(signed(svg))
    assert check_output(path) == path
    path.write_bytes(signed(svg).replace(b"Chance", b"Luck"))
    with pytest.raises(bccore.BccoreError, match="not a file that bccore wrote"):
        check_output(path)


def test_named_rows_get_two_columns_and_a_colour_scale_survives_grey(validated):
    figures = {each.title: on_paper(each.figure, "single") for each in validated[0].figures}
    swarm, wide = figures["Contributions (SHAP values)"], COLUMNS["double"].pixels
    assert swarm.layout.width == figures["Nomogram"].layout.width == wide
    assert figures["Each model against no skill"].layout.width == wide
    assert figures["Importance of each predictor"].layout.width == wide
    assert figures["ROC curves"].layout.width < wide
    scale = swarm.layout.coloraxis.colorscale or swarm.data[0].marker.colorscale
    low, high = (ImageColor.getcolor(scale[end][1], "L") for end in (0, -1))
    assert low - high > 100


def test_without_a_browser_word_is_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "absent"))
    with pytest.raises(bccore.BccoreError, match="Install Chrome, Edge or Chromium"):
        bccore.report("no such table", tmp_path / "report.docx")


def test_a_second_cohort_with_its_own_outcome_takes_a_recipe(tmp_path):
    first, second = (patients(seed=seed).drop(columns=["months", "site"]) for seed in (0, 1))
    second["fate"] = second.pop("outcome").map({"dead": "A", "alive": "B"})
    options = {"models": "logistic", "folds": 2, "event": "dead", "validate": second}
    with pytest.raises(bccore.BccoreError, match=r"The second cohort: .*validate_recipe"):
        bccore.report(first, tmp_path / "report.html", **options)
    recipe = tmp_path / "second.json"
    bccore.compare(
        second, outcome="fate", event="A", models="logistic", folds=2, save_recipe=recipe
    )
    bccore.report(first, tmp_path / "report.html", validate_recipe=recipe, **options)
    told = f"of which {(second.fate == 'A').sum()} have the event, the unchanged model"
    assert told in Report((tmp_path / "report.html").read_text("utf-8")).text


@pytest.mark.parametrize("slope", [False, True])
def test_a_recalibrated_model_is_saved_whole(slope, tmp_path):
    first, second = (
        patients(500, seed).drop(columns=["months", "site"]).dropna() for seed in (0, 1)
    )
    second = pd.concat([second[second.outcome == "dead"], second[second.outcome != "dead"][::3]])
    model = bccore.train(first, "logistic", event="dead", folds=2)
    before = bccore.validate(model, second)
    bccore.recalibrate(model, second, slope=slope, output=tmp_path / "new.bccore")
    new = bccore.load(tmp_path / "new.bccore")
    after = bccore.validate(new, second)
    line = fit_recalibration(before.metrics.observed, before.risks, slope)
    assert after.risks == pytest.approx(line.apply(before.risks)) and line.intercept > 0.5
    assert after.risks.mean() == pytest.approx((second.outcome == "dead").mean())
    assert after.metrics.tp == before.metrics.tp
    assert logit(new.interval(after.x)) == pytest.approx(logit(line.apply(model.interval(after.x))))
    assert bccore.equation(new).values(after.x)["risk"] == pytest.approx(after.risks, abs=3e-4)
    assert after.findings[0].code == "recalibration-rows"
    assert bccore.validate(new, first).findings[0].code == "training-rows"
