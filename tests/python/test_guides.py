"""Each guide's code, run as it is written."""

import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from conftest import CHECKOUT

import gazeprint


def follow(page):
    """Returns the variables that its Python leaves."""
    variables = {}
    blocks = re.findall(
        r"```(\w+) ?(\S*)\n(.*?)```", (CHECKOUT / "docs" / page).read_text("utf-8"), re.DOTALL
    )
    for language, file, code in blocks:
        if file:
            Path(file).write_text(code)
        elif language == "sh":
            subprocess.run(code, shell=True, check=True)
        elif language == "python":
            exec(code, variables)  # noqa: S102
    return variables


def test_the_package_is_the_installed_one():
    assert CHECKOUT not in Path(gazeprint.__file__).parents


def test_a_study(folder):
    variables = follow("guides/study.md")
    assert list(variables["viewers"].subject) == ["P1", "P2", "P3", "P4"]
    assert variables["viewers"].crowd_following.notna().all()
    assert 4 * len(variables["own"]) == len(variables["fixations"]) > 0
    assert len(pd.read_csv("pairs.csv")) == 16


def test_two_designs(folder):
    compared = follow("guides/designs.md")["compared"]
    saved = pd.read_csv("differences.csv")
    assert saved.set_index("name").seen_low["button"] > 0
    pd.testing.assert_frame_equal(
        compared.differences.query("subject == 'average'").reset_index(drop=True), saved
    )
    assert "population" in compared.report and "&lt;!doctype html&gt;" in compared._repr_html_()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:pkg_resources")
def test_a_model_comparison_agrees_with_evaluate(folder):
    pytest.importorskip("pysaliency")
    gains = follow("guides/models.md")["gains"]
    rows = json.loads(Path("scores.json").read_text())["saliency"]
    expected = {row["map"]: row["log_likelihood"]["mean"] for row in rows if row["viewer"] == "average"}
    print(gains, expected)
    assert gains["yours"] == 0
    assert gains["scanpath"] == pytest.approx(expected["history"], abs=0.01)
    assert gains["static"] == pytest.approx(expected["static"], abs=0.01)


def test_the_manual(folder):
    assert follow("python.md")["ada"].subject == "P1"
