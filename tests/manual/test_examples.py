import json
import shutil
import subprocess

import numpy as np
import pytest

from benchmarks.ct_accuracy import graded
from benchmarks.ct_scans import write_nifti
from tbscan.api.ct_score import measure
from tbscan.io.ct_nifti import write_labels
from tbscan.xray.recipe import load_recipe
from tbscan.xray.settings import ScreeningSettings
from tests.clinic import installed, tbscan
from tests.films import another_patient, save_dicom, save_picture
from tests.manual.pages import blocks, commands, replaced
from tests.station.harness import serving


@pytest.fixture
def desk(chest_film, tmp_path, monkeypatch):
    """The files that the examples name. The patients are synthetic."""
    save_picture(tmp_path / "films" / "0.png", chest_film)
    save_picture(tmp_path / "archive" / "0.png", chest_film)
    save_dicom(tmp_path / "one-more.dcm", chest_film)
    for number in range(20):
        folder = tmp_path / "labelled" / ("tb" if number % 2 else "normal")
        save_picture(folder / f"{number}.png", another_patient(chest_film, number, number % 2))
    model = ScreeningSettings.resolve().model_digest
    scores = np.linspace(20, 80, 200).round(1)
    rows = [f"{number}.png,{score},45,{model}" for number, score in enumerate(scores)]
    (tmp_path / "screened.csv").write_text("\n".join(["file,score,threshold,model", *rows]))
    rows = [f"{number}.png,{int(score > 55)}" for number, score in enumerate(scores)]
    (tmp_path / "tests.csv").write_text("\n".join(["file,label", *rows]))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ct_desk(small_scan, tmp_path, monkeypatch):
    """Synthetic disease in one real scan."""
    monkeypatch.chdir(tmp_path)
    lungs = measure(small_scan).chest.lungs_on_scan_grid(small_scan.hu.shape, None)
    random = np.random.default_rng(0)
    ours, theirs = ["scan,severity,age"], ["Filename,SVR_Severity,md_Relapse"]
    for number, score in enumerate([1, 5] * 5):
        scan, name = graded(small_scan, lungs > 0, score, random), f"{number}.nii"
        scan.hu[0, 0, 0] += number
        write_nifti(tmp_path / "TrainingSet" / name, scan)
        write_labels(tmp_path / "Masks" / f"{name}.gz", lungs, small_scan)
        ours.append(f"{name},{score},{30 + number}")
        theirs.append(f"{name},{'HIGH' if score < 4 else 'LOW'},{number % 3 // 2}")
    shutil.copytree("TrainingSet", "data")
    shutil.copytree("Masks", "TestMasks")
    tables = {"data/labels": ours, "new": ours[:2], "meta": theirs, "test": theirs[:2]}
    for name, rows in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
    for folder in ("scans", "new", "TestSet"):
        write_nifti(tmp_path / folder / "0.nii", small_scan)
    write_nifti(tmp_path / "scan.nii.gz", small_scan)


def run_all(examples):
    assert examples
    for arguments in examples:
        done = tbscan(*arguments)
        assert done.returncode == 0, done.stderr


def execute(page):
    examples = blocks(page, "python")
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", ["screening", "batches", "calibration", "training", "study"])
def test_the_commands_run(page):
    # tests/batch/test_cluster.py runs the example that needs a cluster.
    run_all([arguments for arguments in commands(page) if "--scheduler" not in arguments])


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", ["python", "batches", "xray-methods"])
def test_the_python_examples_run(page):
    execute(page)


@pytest.mark.usefixtures("ct_desk")
def test_the_ct_examples_run():
    run_all(commands("ct"))
    execute("ct")


def test_the_station_examples_run(chest_film, tmp_path, monkeypatch):
    """On a port and a folder of its own, so that a real station here is left alone."""
    monkeypatch.chdir(tmp_path)
    save_picture(tmp_path / "film.png", chest_film)
    serve, backup, restore, purge = (
        replaced(arguments, "/media/stick", tmp_path) for arguments in commands("station")
    )
    with serving(tmp_path, *serve[1:]) as station:
        for arguments in commands("station", program="curl"):
            local = replaced(arguments, "http://127.0.0.1:8100", station.url)
            answer = subprocess.check_output([installed("curl"), "--noproxy", "*", *local])
            station.settle()
        run_all([[*backup, "--data", station.folder]])
    assert json.loads(answer)["age"] == 41
    run_all([[*arguments, "--data", tmp_path / "new"] for arguments in (restore, purge)])
    assert len(list((tmp_path / "new").rglob("original"))) == 1


def test_the_example_recipe_loads(tmp_path):
    (tmp_path / "mine.toml").write_text(*blocks("training", "toml"))
    assert load_recipe(tmp_path / "mine.toml").detector == load_recipe("default").detector
