import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from tbscan.ct.severity.fitting import Search
from tbscan.ct.severity.learners import LEARNERS
from tbscan.ct.severity.model import ModelFile, SeverityModel
from tbscan.ct.severity.predictors import Linear
from tbscan.ct.severity.recipes import RECIPES, Rule, recipes_named
from tbscan.errors import TbscanError
from tests.ct.phantoms import synthetic_cohort


def test_the_forest_is_as_close_to_scikit_learn_s_as_another_seed_is():
    seen, unseen = np.random.default_rng(0).normal(size=(2, 100, 4))
    scores = np.clip(np.rint(3 + seen[:, 0] + 0.5 * seen[:, 1] ** 2), 1, 5)
    reference, other = (
        RandomForestRegressor(trees, max_depth=3, random_state=trees)
        .fit(seen, scores)
        .predict(unseen)
        for trees in (400, 100)
    )
    ours = LEARNERS["forest"](seen, scores, 3, 0)(unseen)
    assert np.abs(ours - reference).mean() < 1.5 * np.abs(other - reference).mean()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("learner", "setting", "reference"),
    [
        (
            "tree",
            3,
            DecisionTreeClassifier(
                min_samples_leaf=0.03, min_impurity_decrease=0.01, random_state=0
            ),
        ),
        ("svm", 10, SVC(C=10, gamma=0.25)),
        ("knn", 7, KNeighborsRegressor(7)),
        (
            "mlp",
            8,
            MLPRegressor(
                hidden_layer_sizes=(8,), solver="lbfgs", alpha=1, max_iter=100, random_state=0
            ),
        ),
    ],
)
def test_stored_arrays_predict_as_scikit_learn_does(learner, setting, reference):
    random = np.random.default_rng(0)
    seen, unseen = random.normal(size=(2, 100, 4))
    scores = np.clip(np.rint(3 + seen[:, 0] + 0.5 * seen[:, 1] ** 2), 1, 5)
    expected = reference.fit(seen, scores).predict(unseen)
    assert LEARNERS[learner](seen, scores, setting, 0)(unseen) == pytest.approx(expected)


def test_linear_regression_is_not_pulled_by_outliers():
    features = np.linspace(0, 1, 60)[:, None]
    targets = 1 + 4 * features[:, 0]
    targets[[0, 59]] = 5, 1
    assert LEARNERS["linear"](features, targets, 5, 0).weights == pytest.approx([4])


@pytest.mark.parametrize(
    ("rule", "score", "level", "expected"),
    [
        (Rule.SEPARATE, 3.2, 0.99, (3, 0.99)),
        (Rule.ADJUSTED, 3.2, 0.96, (1, 0.96)),
        (Rule.ADJUSTED, 3.2, 0.21, (5, 0.21)),
        (Rule.ADJUSTED, 3.2, 0.5, (3, 0.5)),
        (Rule.SCORE_FROM_LEVEL, 3, 1.0, (1, 1.0)),
        (Rule.SCORE_FROM_LEVEL, 3, 0.3, (4, 0.3)),
        (Rule.LEVEL_BY_CLASS, 3, 0, (3, 1.0)),
        (Rule.LEVEL_BY_CLASS, 4, 1, (4, 0.0)),
        (Rule.LEVEL_FROM_SCORE, 2, 0, (2, 0.75)),
    ],
)
def test_the_paper_s_rules(rule, score, level, expected):
    heads = {
        "score": Linear(np.array([1, 0]), np.zeros(1)),
        "level": Linear(np.array([0, 1]), np.zeros(1)),
    }
    model = SeverityModel("", rule, ("a", "b"), np.zeros(2), np.zeros(2), np.ones(2), heads)
    severity = model.severity({"a": score, "b": level})
    assert (severity.score, severity.p_high) == expected


@pytest.mark.parametrize(
    ("recipe", "scored"),
    [(one, True) for one in RECIPES]
    + [(one, False) for one in recipes_named(["forest-3", "linear", "tree-class", "svm-1"])],
    ids=lambda value: getattr(value, "name", None),
)
def test_every_model_learns_and_survives_its_file(tmp_path, recipe, scored):
    ModelFile(Search().fit(recipe, synthetic_cohort(scored=scored)), "built-in").save(
        tmp_path / "m"
    )
    model, unseen = ModelFile.load(tmp_path / "m").model, synthetic_cohort(seed=1)
    scores, p_high = model.predict(unseen.columns(model.features))
    assert np.mean((p_high >= 0.5) == unseen.high) >= 0.85
    assert scores[unseen.scores == 1].mean() < 2.1 < 3.9 < scores[unseen.scores == 5].mean()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    ModelFile(Search().fit(recipes_named(["tree"])[0], synthetic_cohort()), "built-in").save(path)
    return path


@given(st.data())
def test_a_damaged_file_is_refused_or_unchanged(saved, data):
    content, path = bytearray(saved.read_bytes()), saved.with_name("damaged")
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[:place] if data.draw(st.booleans()) else content)
    try:
        model = ModelFile.load(path).model
    except TbscanError:
        return
    table = synthetic_cohort().columns(model.features)
    assert np.array_equal(model.predict(table), ModelFile.load(saved).model.predict(table))


@pytest.mark.parametrize(
    ("member", "value"),
    [("score/left", 0), ("score/feature", 99), ("spread", 0), ("score/value", np.nan)],
)
def test_arrays_that_make_no_sense_are_refused(saved, tmp_path, member, value):
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "m", "w") as target:
        for name in source.namelist():
            content = io.BytesIO(source.read(name))
            if name == f"{member}.npy":
                array = np.full_like(np.load(content), value)
                np.save(content := io.BytesIO(), array)
            target.writestr(name, content.getvalue())
    with pytest.raises(TbscanError, match="damaged"):
        ModelFile.load(tmp_path / "m")


def test_a_missing_clinical_value_takes_the_training_median():
    cohort = synthetic_cohort(signal=False)
    age = np.r_[np.nan, 90.0 - 10 * cohort.scores[1:]]
    features, table = (*cohort.features, "age"), np.c_[cohort.table, age]
    cohort = replace(cohort, features=features, clinical=("age",), table=table)
    model = Search().fit(recipes_named(["linear"])[0], cohort)
    scan = dict.fromkeys(features, 0.5)
    assert [model.severity(scan | {"age": age}).score for age in (80, np.nan, 40)] == [1, 3, 5]
