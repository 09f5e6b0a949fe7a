"""Training and evaluation, on synthetic patients made from one real film."""

import csv
import json
import shutil

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tbscan.api.evaluation import evaluate
from tbscan.api.screen import screen
from tbscan.api.training import train
from tbscan.api.xray_features import features
from tbscan.errors import TbscanError
from tbscan.xray.model import XrayModel
from tests.films import another_patient, save_picture

PATIENTS = 16
# Every stage that learns: vocabulary, swarm, search, detector and threshold.
EVERYTHING = """
sets = ["bovw", "phog"]
copies = 1
threshold_folds = 2
[classifier]
selection = "swarm"
particles = 2
iterations = 1
search = true
evaluations = 2
[detector]
source = "own"
epochs = 1
"""


@pytest.fixture(scope="module")
def cohort(chest_film, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    lines, via = ["file,label,patient,site"], {}
    for number in range(PATIENTS):
        name, sick = f"{number:03}.png", number % 2
        save_picture(folder / name, another_patient(chest_film, number, sick))
        lines.append(f"{name},{sick},p{number},{'north' if number < PATIENTS / 2 else 'south'}")
        spot = {"shape_attributes": {"name": "circle", "cx": 154, "cy": 154, "r": 50}}
        via[name] = {"filename": name, "regions": [spot] * sick}
    (folder / "labels.csv").write_text("\n".join(lines))
    (folder / "lesions.json").write_text(json.dumps(via))
    return folder


def recipe(folder, text):
    (folder / "recipe.toml").write_text(text)
    return folder / "recipe.toml"


def predictions(folder):
    return list(csv.DictReader((folder / "predictions.csv").read_text().splitlines()))


def test_replacing_a_test_folds_other_films_leaves_a_score_unchanged(cohort, chest_film, tmp_path):
    films = shutil.copytree(cohort, tmp_path / "films")
    (films / "labels.csv").write_text((films / "labels.csv").read_text().replace("south", "north"))
    options = {"recipe": recipe(tmp_path, EVERYTHING), "folds": 2, "jobs": 1, "overwrite": True}
    evaluate(films, tmp_path, **options)
    kept, *rest = before = predictions(tmp_path)
    for number, row in enumerate(rest, start=100):
        if row["fold"] == kept["fold"]:
            save_picture(
                films / row["file"], another_patient(chest_film, number, row["label"] == "0")
            )
    evaluate(films, tmp_path, **options)
    after = predictions(tmp_path)
    assert after[0] == kept
    assert [row["fold"] for row in after] == [row["fold"] for row in before]
    assert after != before


def test_cross_validation_reports_what_its_predictions_show(cohort, tmp_path):
    plain = recipe(tmp_path, 'sets = ["phog", "lbp"]\nthreshold_folds = 2')
    metrics = evaluate(cohort, tmp_path, recipe=plain, folds=4, jobs=1)
    labels, scores = np.array(
        [(row["label"], row["score"]) for row in predictions(tmp_path)], float
    ).T
    measured = metrics["main"]["at_threshold"]["all"]["auc"]["value"]
    assert measured == pytest.approx(roc_auc_score(labels, scores))
    assert measured > 0.7
    assert "site: south" in metrics["across_sites"]["at_threshold"]
    assert "Each site, trained on the other sites" in (tmp_path / "report.html").read_text()
    with pytest.raises(TbscanError, match="--overwrite"):
        evaluate(cohort, tmp_path, recipe=plain)


def test_the_default_recipe_trains_on_few_labels_and_knows_its_films(cohort, chest_film, tmp_path):
    model = train(cohort, tmp_path / "mine.tbscan", jobs=1)
    assert model.scorer.detector.members == XrayModel.load().scorer.detector.members

    cached = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npy")}
    assert train(cohort, tmp_path / "again.tbscan", jobs=1).digest == model.digest
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npy")} == cached

    test = tmp_path / "test"
    for number, name in ((0, "normal"), (1, "tb")):
        larger = cv2.resize(
            another_patient(chest_film, number, number), (1500, 1800), interpolation=2
        )
        save_picture(test / name / f"old{number}.jpg", larger)
        save_picture(
            test / name / f"new{number}.png", another_patient(chest_film, 50 + number, number)
        )
    metrics = evaluate(test, tmp_path / "out", model=tmp_path / "mine.tbscan", jobs=1)
    assert (metrics["films"], metrics["left_out_as_seen_in_training"]) == (2, 2)
    normal, sick = screen(sorted(test.glob("*/new*")), model=tmp_path / "mine.tbscan", jobs=1)
    assert [float(row["score"]) for row in predictions(tmp_path / "out")] == [
        normal.score,
        sick.score,
    ]
    assert normal.score < sick.score


def test_evaluation_leaves_out_the_films_that_the_shipped_detector_has_seen(data, tmp_path):
    for path in sorted((data / "xray" / "shenzhen" / "images").iterdir())[::130]:
        shutil.copy(path, tmp_path)
    with pytest.raises(TbscanError, match="of 5, 5 were used in training"):
        evaluate(tmp_path, tmp_path / "out", recipe="default", jobs=1)


def test_an_unreadable_film_stops_training_by_name(cohort, tmp_path):
    films = shutil.copytree(cohort, tmp_path / "films")
    (films / "000.png").write_bytes(b"")
    with pytest.raises(TbscanError, match=r"000\.png: the file is empty"):
        train(films, tmp_path / "m.tbscan", jobs=1)


def test_the_feature_table_uses_the_users_own_masks(tmp_path, chest_film):
    save_picture(tmp_path / "films" / "a.png", chest_film)
    (tmp_path / "films" / "b.png").touch()
    tables = []
    for width in (200, 300):
        mask = np.zeros_like(chest_film)
        mask[150:600, 80 : 80 + width] = 255
        save_picture(tmp_path / "own" / "a.png", mask)
        output = tmp_path / f"{width}.csv"
        assert (
            features(tmp_path / "films", output, sets=["lbp"], lungs=tmp_path / "own", jobs=1) == 1
        )
        tables.append(next(csv.DictReader(output.read_text().splitlines())))
    assert sum(name.startswith("lbp") for name in tables[0]) == 256
    assert list(tables[0].values())[4:] != list(tables[1].values())[4:]


def test_copies_under_other_names_do_not_flatter_the_figures(cohort, tmp_path):
    films = shutil.copytree(cohort, tmp_path / "films")
    with (films / "labels.csv").open("a") as labels:
        for number in range(4):
            shutil.copy(films / "001.png", films / f"again{number}.png")
            labels.write(f"\nagain{number}.png,1,other{number},north")
    plain = recipe(tmp_path, 'sets = ["phog"]\nthreshold_folds = 2')
    metrics = evaluate(films, tmp_path, recipe=plain, folds=4, jobs=1)
    assert metrics["left_out_as_copies_across_folds"] == 5
    assert metrics["main"]["at_threshold"]["all"]["positives"] == PATIENTS / 2 - 1
