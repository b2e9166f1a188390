"""The package gives what the command gives, from whatever Python holds."""

import io
import json
import pickle
import subprocess
import xml.dom.minidom

import numpy as np
import pandas as pd
import pytest
from conftest import CHECKOUT, PICTURES, command
from PIL import Image

import gazeprint

CAT = "pictures/cat.jpg"
VIEWER = CHECKOUT / "public/profiles/gazeprint-2/osie-12.json"


def test_predictions_are_the_commands(folder, tmp_path):
    common = [CAT, "--viewer", VIEWER, "--seconds", 2]
    command("predict", *common, "-o", tmp_path / "a.csv", "--density", tmp_path / "a.npy", "--window", "0,1")
    prediction = gazeprint.predict(CAT, VIEWER, seconds=2)
    pd.testing.assert_frame_equal(prediction.table, pd.read_csv(tmp_path / "a.csv"))
    density = gazeprint.density(CAT, gazeprint.Profile.load(VIEWER), seconds=2, window=(0, 1))
    assert np.array_equal(density, np.load(tmp_path / "a.npy")) and density.array.dtype == np.float32

    expected = json.loads(
        command("next", *common, "--after", "50,60,200", "--json", "--density", tmp_path / "b.npy")
    )
    forecast = gazeprint.next(CAT, [(50, 60, 200)], VIEWER, seconds=2)
    assert (forecast.stop, forecast.duration_ms) == (expected["stop"], expected["duration_ms"])
    assert forecast.peaks.to_dict("records") == expected["peaks"]
    assert np.array_equal(forecast.density, np.load(tmp_path / "b.npy"))
    assert gazeprint.next(CAT, prediction.table).stop != forecast.stop

    for drawn in [pickle.loads(pickle.dumps(prediction)), density, forecast]:
        assert xml.dom.minidom.parseString(drawn._repr_svg_()).getElementsByTagName("image")
    assert prediction.svg().count("data-fixation") == len(prediction.table)


def test_profiles_and_likelihoods_are_the_commands(folder, tmp_path):
    expected = command("calibrate", "exports", "--images", "pictures", "--subject", "P2")
    table = gazeprint.read("exports")
    images = {name: Image.open(f"pictures/{name}") for name in PICTURES}
    for recordings, pictures in [
        ("exports", "pictures"),
        (table, images),
        (table.set_index("subject"), images),
    ]:
        assert gazeprint.calibrate(recordings, pictures, subject="P2").to_json() == expected
    profile = gazeprint.Profile(expected)
    assert "Saccade size" in repr(profile)
    profile.save(tmp_path / "p.json")
    with pytest.raises(gazeprint.GazeprintError, match="another viewer"):
        gazeprint.Profile.load(VIEWER).save(tmp_path / "p.json")

    command(
        "likelihood", "exports", "--images", "pictures", "--viewer", tmp_path, "--each", tmp_path / "e.csv"
    )
    with pytest.warns(gazeprint.GazeprintWarning, match="flatters|pooled") as told:
        pd.testing.assert_frame_equal(
            gazeprint.likelihood(table, images, profile), pd.read_csv(tmp_path / "e.csv")
        )
    assert {warning.filename for warning in told} == {__file__}


def test_records_read_alike_as_a_list_and_as_a_table_of_lists(folder):
    expected = gazeprint.read("data/fixations.json")
    records = json.loads((folder / "data/fixations.json").read_text())
    for given in [pd.DataFrame(records), [{**record, "X": np.array(record["X"])} for record in records]]:
        pd.testing.assert_frame_equal(gazeprint.read(given), expected)


def test_a_study_is_the_commands_and_can_be_stopped(folder, tmp_path):
    command("study", "exports", "--images", "pictures", "-o", tmp_path / "a")
    shares = []
    study = gazeprint.study("exports", "pictures", output=tmp_path / "b", progress=shares.append)
    assert np.diff(shares).min() > -1e-9 and shares[0] < 0.1 and shares[-1] > 0.9
    for name in ["report.html", "viewers.csv", "trials.csv", "reliability.csv", "profiles/P3.json"]:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes(), name
    pd.testing.assert_frame_equal(study.viewers, pd.read_csv(tmp_path / "a/viewers.csv"))
    assert len(gazeprint.predict(CAT, study.profiles).table.subject.unique()) == 4

    def stop(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gazeprint.study("exports", "pictures", progress=stop)


def test_every_kind_of_picture_gives_the_same_forecast(folder):
    pixels = np.asarray(Image.open(CAT).convert("L").resize((84, 56)))
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    turned = Image.fromarray(np.rot90(pixels))
    turned.getexif()[0x0112] = 6
    colour = np.dstack([pixels] * 3)
    deep = pixels.astype(np.uint16) * 257
    opaque = np.dstack([colour, np.full_like(pixels, 255)])
    expected = gazeprint.next(file.getvalue()).density
    for picture in [pixels, pixels / 255, deep, Image.fromarray(deep), colour.astype(int), opaque, turned]:
        assert np.array_equal(gazeprint.next(picture).density, expected)

    changed = Image.open(CAT)
    changed.paste("black", (0, 0, 200, 200))
    assert not np.array_equal(gazeprint.next(changed).density, gazeprint.next(CAT).density)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gazeprint.predict("absent.png"), "absent.png"),
        (lambda: gazeprint.predict(np.zeros((3, 64, 64))), r"not \(3, 64, 64\)"),
        (lambda: gazeprint.predict(np.full((9, 9), 200.0)), "from 0 to 1"),
        (lambda: gazeprint.predict(CAT, seconds=3000), "at most 60"),
        (lambda: gazeprint.predict(CAT, seconds=float("nan")), "viewing time"),
        (lambda: gazeprint.predict(CAT, []), "no profiles"),
        (lambda: gazeprint.predict(CAT, VIEWER, model="search"), "leave out model="),
        (lambda: gazeprint.density(CAT, window=(20, 30)), "no fixation falls"),
        (lambda: gazeprint.next(CAT, [(1, 2), (3, 4), (5, 6)]), "rows of x, y and milliseconds"),
        (lambda: gazeprint.calibrate("exports", "pictures"), "choose one with subject="),
        (lambda: gazeprint.calibrate("exports", {}, subject="P1"), "not among those given"),
        (lambda: gazeprint.read("exports", units="inches"), "units: expected one of"),
        (lambda: gazeprint.areas([np.zeros((9, 9))] * 2, "areas.csv"), "a name of its own"),
    ],
)
def test_bad_input_names_its_cause(folder, call, cause):
    with pytest.raises(gazeprint.GazeprintError, match=cause):
        call()


def test_a_misspelt_argument_is_refused(folder):
    for call in [lambda: gazeprint.predict(CAT, second=2), lambda: gazeprint.read("exports", unit="pixels")]:
        with pytest.raises(TypeError, match="there is no argument"):
            call()


def test_the_command_fails_as_the_binary_does():
    done = subprocess.run(["gazeprint", "predict", "absent.png"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "error: there is no picture absent.png\n")
