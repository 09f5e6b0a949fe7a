import csv
import shutil
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import typer
from sklearn import metrics
from typer.testing import CliRunner

from tbscan.api.dataset import load_dataset
from tbscan.api.lung_source import LungSource
from tbscan.api.study import published, study
from tbscan.api.study.default_recipe import default_outcomes
from tbscan.api.study.experiment import Laboratory
from tbscan.api.study.plan import run_plan
from tbscan.api.study.split import split_films
from tbscan.api.workers import Workers
from tbscan.cli.study import study as study_command
from tbscan.errors import TbscanError
from tbscan.nets.imagenet import bound_graph
from tbscan.xray.recipe import load_recipe

QUICK = """
sets = ["lbp"]
[classifier]
selection = "swarm"
particles = 2
iterations = 0
join = "unweighted"
search = true
evaluations = 2
"""


def table(folder, name):
    with (folder / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def write_synthetic_films(folder):
    """40 patients at two sites, four of them filmed twice. "TB" is a few bright spots."""
    random, lines = np.random.default_rng(0), ["file,label,patient,site"]
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for index in range(44):
        patient = index % 40
        film = cv2.resize(random.uniform(40, 160, (16, 16)), (256, 256), interpolation=2)
        for x, y in random.integers(50, 206, (30 * (patient % 2), 2)).tolist():
            cv2.circle(film, (x, y), 3, 250, -1)
        mask = cv2.circle(np.zeros((256, 256), np.uint8), (128, 128), 100, 255, -1)
        cv2.imwrite(folder / f"images/{index}.png", film.astype(np.uint8))
        cv2.imwrite(folder / f"masks/{index}.png", mask)
        site = "montgomery" if patient < 20 else "<b>clinic</b>"
        lines.append(f"images/{index}.png,{patient % 2},p{patient},{site}")
    (folder / "labels.csv").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    write_synthetic_films(root / "films")
    (root / "quick.toml").write_text(QUICK)
    weights = root / "weights"
    for name in ("mobilenet", "densenet"):
        bound_graph(name, weights)
    options = {"recipe": root / "quick.toml", "lungs": root / "films/masks", "jobs": 1}
    environment = {"TBSCAN_CACHE": root / "cache", "TBSCAN_WEIGHTS": weights, "TBSCAN_OFFLINE": 1}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, str(value))
        sets = [*published.HYBRID_SETS, "lbp", "alexnet"]
        study(root / "films", root / "out", sets=sets, **options)
    return SimpleNamespace(root=root, films=root / "films", out=root / "out", options=options)


@pytest.fixture
def warm_cache(done, private_feature_cache, monkeypatch):
    monkeypatch.setenv("TBSCAN_CACHE", str(done.root / "cache"))


def test_results_follow_from_the_predictions(done):
    tested = [row for row in table(done.out, "predictions") if row["part"] == "test"]
    results = table(done.out, "results")
    assert len(results) == 8 * 3
    for result in results:
        rows = [row for row in tested if result["site"] in (row["site"], "all sites")]
        labels = [int(row["label"]) for row in rows]
        values = np.array([float(row[result["classifier"]]) for row in rows])
        assert [
            float(result[name]) for name in ("auc", "accuracy", "f1", "kappa")
        ] == pytest.approx(
            [
                metrics.roc_auc_score(labels, values),
                metrics.accuracy_score(labels, values > 0),
                metrics.f1_score(labels, values > 0),
                metrics.cohen_kappa_score(labels, values > 0),
            ]
        )
    assert float(results[-1]["auc"]) > 0.9


def test_ablations_follow_from_the_variants(done):
    def mean_accuracy(variant):
        rows = [row for row in table(done.out, "variants") if row["variant"] == variant]
        return np.mean([float(row["accuracy"]) for row in rows])

    ablations = table(done.out, "ablations")
    assert len(ablations) == 4
    for row in ablations:
        expected = mean_accuracy(row["variant"]) - mean_accuracy("as published")
        assert float(row["accuracy_change"]) == pytest.approx(expected)


def test_sizes_and_figures_are_the_papers(done):
    assert len(table(done.out, "sweep")) == 11 * 6
    (hybrid,) = [
        row for row in table(done.out, "parameters") if row["sets"].startswith("gist hog")
    ][:1]
    assert (hybrid["classifier"], hybrid["features"]) == ("paper's hybrid", "6906")
    beside = {
        r["site"]: r["paper_auc"] for r in table(done.out, "results") if r["classifier"] == "gist"
    }
    assert beside == {"montgomery": "0.931", "<b>clinic</b>": "", "all sites": ""}


def test_the_default_svm_is_no_straw_man(done):
    rows = [row for row in table(done.out, "variants") if row["variant"] == "default SVM"]
    assert float(rows[-1]["accuracy"]) > 0.8


def test_the_split_is_seventy_thirty_by_patient(done):
    rows = table(done.out, "predictions")
    training, test = ({r["patient"] for r in rows if r["part"] == p} for p in ("training", "test"))
    assert not training & test
    assert 10 <= len(test) <= 14


def test_a_network_without_weights_is_listed_and_has_no_figures(done):
    assert "tbscan fetch" in table(done.out, "sets")[-1]["not_run"]
    assert all("alexnet" not in (done.out / f"{n}.csv").read_text() for n in ("results", "sweep"))
    page = (done.out / "report.html").read_text()
    assert "<dt>Not run</dt><dd>alexnet" in page
    assert "own masks" in page
    assert "<b>clinic" not in page


@pytest.mark.usefixtures("warm_cache")
def test_an_interrupted_study_does_only_what_is_missing(done, tmp_path):
    steps = shutil.copytree(done.out / "study-steps", tmp_path / "study-steps")
    for path in sorted(steps.iterdir()):
        if '"kept": {"lbp"' in path.read_text() and '"gaussian"' in path.read_text():
            path.unlink()
    kept = {path: path.stat().st_mtime_ns for path in steps.iterdir()}
    study(done.films, tmp_path, sets=["lbp"], **done.options)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert 0 < len(list(steps.iterdir())) - len(kept) <= 5
    before = [row for row in table(done.out, "variants") if row["classifier"] == "lbp"]
    assert table(tmp_path, "variants") == before


@pytest.mark.usefixtures("warm_cache")
def test_nothing_is_learnt_from_the_test_films(done):
    sets = ["bovw", "lbp", "gist", "mobilenet", "densenet"]
    films = load_dataset(
        done.films, sets, LungSource.of(done.options["lungs"]), checks=False, jobs=1
    )
    split = split_films(films, 0)

    def outcomes(test):
        laboratory = Laboratory([replace(split, test=test)])
        notebook = SimpleNamespace(
            laboratory=laboratory,
            outcomes=lambda planned, _: {key: laboratory(one) for key, one in planned.items()},
        )
        found = run_plan(notebook, sets, load_recipe(done.options["recipe"]).classifier)
        return {key: replace(one, decisions=one.decisions[:1]) for key, one in found.items()}

    assert outcomes(split.test) == outcomes(split.test.subset([0]))


@pytest.mark.usefixtures("warm_cache")
def test_the_command_repeats_the_split_and_adds_the_default_recipe(done, tmp_path, monkeypatch):
    stand_in = replace(load_recipe(done.options["recipe"]), name="default")
    monkeypatch.setattr(
        "tbscan.api.study.run.load_recipe",
        lambda name: stand_in if name == "default" else load_recipe(name),
    )
    app = typer.Typer()
    app.command()(study_command)
    arguments = [done.films, "-o", tmp_path, "--sets", "lbp", "--repeats", 2, "--with-default"]
    arguments += [f"--{name}={value}" for name, value in done.options.items()]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert "all sites, default recipe: accuracy" in result.output
    rows = [row for row in table(tmp_path, "predictions") if row["part"] == "test"]
    assert {row["seed"] for row in rows} == {"0", "1"}
    # The same recipe by `xray train`'s path and by the study's gives the same answer.
    own, fitted = np.array([(row["lbp"], row["default recipe"]) for row in rows], float).T
    np.testing.assert_allclose(fitted, 50 * np.tanh(own / 2), atol=0.051)


@pytest.mark.usefixtures("warm_cache")
def test_a_detector_that_has_seen_the_films_is_not_tested_on_them(done, monkeypatch):
    films = load_dataset(done.films, [], LungSource.of(done.options["lungs"]), checks=False, jobs=1)
    detector = SimpleNamespace(fingerprints=films.fingerprints[10:13])
    monkeypatch.setattr("tbscan.api.detectors.shipped_detector", lambda: detector)
    with pytest.raises(TbscanError, match="trained on 3 of these films"):
        default_outcomes(load_recipe("default"), films, [split_films(films, 0)], Workers(1))


@pytest.mark.usefixtures("warm_cache")
def test_refusals_name_their_cause(done, tmp_path):
    with pytest.raises(TbscanError, match="--overwrite"):
        study(done.films, done.out)
    with pytest.raises(TbscanError, match="no feature set 'sift'"):
        study(done.films, tmp_path, sets=["sift"])
    few = shutil.copytree(done.films, tmp_path / "few")
    for index in range(12, 44):
        (few / f"images/{index}.png").unlink()
    (few / "labels.csv").write_text("\n".join((few / "labels.csv").read_text().split("\n")[:13]))
    with pytest.raises(TbscanError, match="at least 10 patients without TB, and has 6"):
        study(few, tmp_path / "out", sets=["lbp"], **done.options)
