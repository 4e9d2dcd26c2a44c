import importlib.util
import os
import socket
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import bccore
from bccore.cli.main import main
from bccore.compute.spark import Spark, has_java
from bccore.errors import BccoreError
from bccore.genomics.stages import Plan, learn_stages
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.server.workspace import Workspace
from bccore.validation.crossfit import Fitter, compare

needs_spark = pytest.mark.skipif(
    not (importlib.util.find_spec("joblibspark") and has_java()),
    reason="needs Java and the spark extra",
)


@needs_spark
def test_local_spark_gives_the_same_risks(table, monkeypatch):
    from pyspark.sql import SparkSession

    monkeypatch.setattr(os, "environ", os.environ.copy())
    spark, recipe = Spark("local[1]"), Recipe(models=("logistic", "svm"), folds=4)
    learn = partial(learn_stages, table, EncodedData.of(table.clinical), Plan(), np.arange(300))
    try:
        there = compare(table.clinical, recipe, Fitter(spark))
        process, stages = spark.run([os.getpid, learn])
        with pytest.raises(BccoreError, match="cannot keep"):
            list(spark.run([partial(Plan, sizes=(1, 2, 3))]))
    finally:
        SparkSession.builder.getOrCreate().stop()
    assert process != os.getpid()
    np.testing.assert_array_equal(stages.panel, learn().panel)
    for name, result in compare(table.clinical, recipe).results.items():
        np.testing.assert_array_equal(there.results[name].risks, result.risks)


def test_an_unreachable_master_is_refused_plainly(capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        url = f"spark://127.0.0.1:{closed.getsockname()[1]}"
        message = f"The Spark master at {url} cannot be reached"
        for command in (["compare", "gamma"], ["reproduce", "catboost-mlp"]):
            with pytest.raises(SystemExit, match="2"):
                main([*command, "--spark", url])
            assert message in capsys.readouterr().err
        with pytest.raises(BccoreError, match=message):
            bccore.compare("gamma", spark=url)


@pytest.mark.parametrize("url", ["", "local[0]", "spark://", "spark://127.0.0.1", "cluster"])
def test_what_is_not_an_address_is_refused(url):
    with pytest.raises(BccoreError, match="not a Spark address"):
        list(Spark(url).run([int]))


def test_the_dashboard_uses_spark_only_when_told_to(monkeypatch):
    monkeypatch.delenv("BCCORE_SPARK", raising=False)
    assert not isinstance(Workspace().fitter.workers, Spark)
    monkeypatch.setenv("BCCORE_SPARK", "local[2]")
    assert Workspace().fitter.workers == Spark("local[2]")


def test_the_default_imports_no_pyspark():
    script = (
        "import sys; from bccore.workflows.training import fitter_for;"
        "list(fitter_for({'jobs': 1}).workers.run([int]));"
        "sys.exit('pyspark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
