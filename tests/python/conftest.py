"""The installed wheel, on a small study that the model itself draws."""

import importlib.util
import json
import os
import subprocess
import sys
import types
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import gazeprint

CHECKOUT = Path(__file__).parents[2]
PICTURES = ["coffee.jpg", "cat.jpg", "astronaut.jpg", "photographer.jpg"]

# pysaliency imports PyTorch for its DeepGaze models alone, and that is gigabytes.
if importlib.util.find_spec("torch") is None:
    sys.modules["torch"] = types.ModuleType("torch")
    sys.modules["torch"].Tensor = type("Tensor", (), {})
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def command(*arguments):
    done = subprocess.run(["gazeprint", *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def page(button):
    image = Image.new("RGB", (1280, 720), "white")
    draw = ImageDraw.Draw(image)
    draw.text((80, 110), "Bread, every morning", "black", font_size=60)
    draw.rectangle([*button, button[0] + 200, button[1] + 60], "crimson")
    draw.text((button[0] + 40, button[1] + 14), "Subscribe", "white", font_size=26)
    return image


@pytest.fixture(scope="session")
def made_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name in ["exports", "pictures", "data/images"]:
        (folder / name).mkdir(parents=True)
    records = []
    for index, name in enumerate(PICTURES):
        # pysaliency scores whole pixels, and at this size none straddles two of the model's subcells.
        picture = Image.open(CHECKOUT / "public/pictures" / name).resize((288, 216))
        for place in ["pictures", "data/images"]:
            picture.save(folder / place / name)
        table = gazeprint.predict(folder / "pictures" / name, decode="sample", samples=4).table
        for subject, draw in table.groupby("trial"):
            columns = {"X": list(draw.x), "Y": list(draw.y), "T": list(draw.duration)}
            records.append(
                {"name": name, "subject": subject, **columns, "split": ["train", "test"][index // 2]}
            )
    (folder / "data/fixations.json").write_text(json.dumps(records))
    for subject, own in gazeprint.read(records).groupby("subject"):
        own[["name", "x", "y", "duration"]].to_csv(folder / f"exports/P{subject}.csv", index=False)
    page((1000, 620)).save(folder / "old.png")
    page((80, 300)).save(folder / "new.png")
    return folder


@pytest.fixture
def folder(made_folder, monkeypatch):
    """The working folder, with `exports`, `pictures`, a data folder `data`, `old.png` and `new.png`."""
    monkeypatch.chdir(made_folder)
    return made_folder
