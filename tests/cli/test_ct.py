"""The `ct` commands, from files to files."""

import csv
import io
import json
import subprocess
import sys

import nibabel
import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.ct_accuracy import graded
from benchmarks.ct_scans import dicom_slices, write_dicom, write_nifti
from tbscan.cli.ct import app
from tbscan.ct.measurements import MEASURED


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--jobs", "1"])
    return result, list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(scope="module")
def scored(small_scan, tmp_path_factory):
    """One scan in three forms, and a broken file."""
    folder = tmp_path_factory.mktemp("ct")
    write_dicom(folder / "in" / "a-dicom", dicom_slices(small_scan))
    image = nibabel.load(write_nifti(folder / "in" / "b" / "ct.nii.gz", small_scan))
    nibabel.save(image.as_reoriented([[2, -1], [0, 1], [1, -1]]), folder / "in" / "c<i>.nii")
    (folder / "in" / "d.nii.gz").write_bytes(b"broken")
    options = "--masks", folder / "masks", "--report", folder / "report"
    return folder, *run("score", folder / "in", *options)


def test_dicom_nifti_and_any_axis_order_agree(scored):
    _, result, (*good, broken) = scored
    assert result.exit_code == 1
    assert "cannot be read as NIfTI" in broken["reason"]
    assert broken["burden"] == ""
    dicom, *others = ({name: float(row[name]) for name in MEASURED} for row in good)
    assert others == [pytest.approx(dicom, rel=0.01)] * 2
    assert dicom["right_lung_ml"] > dicom["left_lung_ml"] > 2000


def test_masks_lie_on_the_input_s_grid_with_right_as_1(scored):
    row = scored[2][2]
    scan, lungs, findings = (
        nibabel.load(row[key]) for key in ("scan", "lung_mask", "findings_mask")
    )
    assert scan.shape == lungs.shape == findings.shape
    assert lungs.affine == pytest.approx(scan.affine)
    labels = lungs.get_fdata()
    assert np.median(scan.get_fdata()[labels > 0]) < -800
    right, left = (
        nibabel.affines.apply_affine(lungs.affine, np.argwhere(labels == n)) for n in (1, 2)
    )
    assert right[:, 0].mean() > left[:, 0].mean() + 100
    millilitres = len(right) * np.prod(lungs.header.get_zooms()) / 1000
    assert millilitres == pytest.approx(float(row["right_lung_ml"]), rel=0.001)


def test_the_report_is_self_contained_and_frank(scored):
    folder = scored[0] / "report"
    (page,) = (path.read_text() for path in folder.glob("c<*.html"))
    for words in ("do not diagnose", "not yet validated", "high burden is worst", "c&lt;i&gt;"):
        assert words in page
    assert page.count('src="data:image') == page.count("src=") >= 4
    assert "not scored" in (folder / "index.html").read_text()


def test_own_masks_are_used_and_their_sides_named_by_position(scored, tmp_path):
    row = scored[2][1]
    image = nibabel.load(row["lung_mask"])
    swapped = np.choose(np.asarray(image.dataobj), np.array([0, 2, 1], np.uint8))
    swapped[..., :20] = 0
    nibabel.save(nibabel.Nifti1Image(swapped, image.affine), tmp_path / "ct.nii.gz")
    _, (own,) = run("features", row["scan"], "--lungs", tmp_path)
    assert own["lungs"] == "own masks"
    assert sum(float(own[f"histogram_{n}"]) for n in range(1, 21)) == np.count_nonzero(swapped)
    voxel_ml = np.prod(image.header.get_zooms()) / 1000
    assert float(own["right_lung_ml"]) == pytest.approx(np.sum(swapped == 2) * voxel_ml, rel=0.001)


def test_scans_of_one_name_never_share_a_mask(tmp_path):
    for folder in ("a", "b", "masks"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "ct.nii").touch()
    result, _ = run("score", tmp_path, "--lungs", tmp_path / "masks")
    assert "cannot serve both" in str(result.exception)


def test_results_are_never_replaced_unasked_and_resume_adds_what_is_missing(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.nii").write_bytes(b"")
    output = tmp_path / "rows.csv"
    run("score", tmp_path / "a.nii", "-o", output)
    assert "exists" in str(run("score", tmp_path, "-o", output)[0].exception)
    run("score", tmp_path, "-o", output, "--resume")
    assert [line.split(",")[0][-5:] for line in output.read_text().splitlines()[1:]] == [
        "a.nii",
        "b.nii",
    ]


def test_scoring_imports_neither_scikit_learn_nor_matplotlib():
    program = (
        "import sys, tbscan.api.ct_score, tbscan.ct.findings, tbscan.ct.lungs, "
        "tbscan.ct.paper_features; print({'sklearn', 'matplotlib', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_severity_from_synthetic_graded_disease(scored, small_scan, tmp_path):
    """Implanted in one real scan, and laid out as ImageCLEF's data is."""
    lungs = np.asarray(nibabel.load(scored[2][1]["lung_mask"]).dataobj).T > 0
    random, lines = np.random.default_rng(0), ["Filename,md_Relapse,SVR_Severity,severity"]
    for number, score in enumerate([1, 5, 1, 4, 2, 5, 1, 4, 2, 5]):
        scan = graded(small_scan, lungs, score, random)
        scan.hu[0, 0, 0] += number
        write_nifti(tmp_path / "data" / f"TRN_{number}.nii", scan)
        lines.append(f"TRN_{number}.nii,{number % 3 // 2},{'HIGH' if score < 4 else 'LOW'},{score}")
    (labels := tmp_path / "data" / "metadata.csv").write_text("\n".join(lines))
    options = "--models", "linear,knn-3", "--features", "paper", "--clinical", "md_*"

    result, _ = run("evaluate", tmp_path / "data", "-o", tmp_path / "out", *options)
    assert result.exit_code == 0, result.exception
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert metrics["overall"]["rmse"]["value"] < metrics["predict_the_mean"]["rmse"]["value"]
    assert metrics["overall"]["auc"]["value"] > 0.8
    assert "The decision tree" in (tmp_path / "out" / "report.html").read_text()
    assert len((tmp_path / "out" / "run.txt").read_text().splitlines()) == 10

    model = tmp_path / "model"
    run("train", tmp_path / "data", "-o", model, "--models", "linear", *options[2:])
    seen, _ = run("evaluate", tmp_path / "data", "-o", tmp_path / "seen", "--model", model)
    assert "trained on 10 of these scans" in str(seen.exception)
    sickest = "score", tmp_path / "data" / "TRN_0.nii", "--model", model
    assert "--clinical" in str(run(*sickest)[0].exception)
    assert "as in training" in str(run(*sickest, "--lungs", tmp_path)[0].exception)
    _, (row,) = run(*sickest, "--clinical", labels, "--run-file", tmp_path / "run.txt")
    assert row["level"] == "HIGH"
    assert (tmp_path / "run.txt").read_text() == f"TRN_0,{row['severity']},{row['p_high']}\n"
