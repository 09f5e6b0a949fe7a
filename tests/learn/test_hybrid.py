import subprocess
import sys

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tbscan.errors import TbscanError
from tbscan.learn.hybrid import Hybrid, HybridSettings
from tbscan.learn.hybrid_fit import fit_hybrid
from tbscan.learn.settings import from_table

LABELS = np.arange(80) % 2


def synthetic(seed):
    random = np.random.default_rng(seed)
    return {
        "wide": random.uniform(size=(80, 40)).astype(np.float32) * 100,
        "narrow": (random.uniform(size=(80, 4)) + 0.5 * LABELS[:, None]).astype(np.float32),
    }


@pytest.mark.parametrize("join", ["equal", "unweighted"])
@pytest.mark.parametrize(
    ("kernel", "stock"),
    [
        ("linear", {"kernel": "linear"}),
        ("gaussian", {"kernel": "rbf"}),
        ("quadratic", {"kernel": "poly", "degree": 2, "coef0": 1}),
        ("cubic", {"kernel": "poly", "degree": 3, "coef0": 1}),
    ],
)
def test_decisions_agree_with_scikit_learn(kernel, stock, join):
    training, new = synthetic(0), synthetic(1)
    settings = HybridSettings(kernel=kernel, C=2, scale=4, join=join)
    weights = np.repeat([40**-0.5, 4**-0.5], [40, 4]) if join == "equal" else 1
    old_rows, new_rows = (np.hstack([*one.values()], dtype=float) for one in (training, new))
    scaler = StandardScaler().fit(old_rows)
    svm = SVC(C=2, gamma=1 / 16, **stock).fit(scaler.transform(old_rows) * weights, LABELS)
    np.testing.assert_allclose(
        fit_hybrid(training, LABELS, None, settings, 0).decision(new),
        svm.decision_function(scaler.transform(new_rows) * weights),
        atol=5e-3,
    )


@pytest.mark.parametrize(
    "settings",
    [
        HybridSettings(),
        HybridSettings(selection="random", kernel="gaussian"),
        HybridSettings(selection="swarm", particles=3, iterations=1, search=True, evaluations=9),
    ],
)
def test_a_decision_is_the_same_alone_and_after_saving(settings):
    hybrid, new = fit_hybrid(synthetic(0), LABELS, np.arange(80) // 2, settings, 0), synthetic(1)
    restored = Hybrid.from_arrays(dict(sorted(hybrid.to_arrays().items())))
    alone = [restored.decision({name: new[name][[row]] for name in new})[0] for row in range(80)]
    assert alone == list(hybrid.decision(new))
    assert len(hybrid.kept["wide"].columns) == (40 if settings.selection == "none" else 20)


def test_a_linear_kernel_is_one_weight_vector():
    hybrid = fit_hybrid(synthetic(0), LABELS, None, HybridSettings(), 0)
    assert hybrid.to_arrays()["svm.vectors"].shape == (1, 44)


def test_a_nearly_constant_feature_cannot_decide_alone():
    training, new = synthetic(0), synthetic(1)
    training["wide"][:, :2] = 0.1
    training["wide"][0, 0] = 0.1001
    hybrid = fit_hybrid(training, LABELS, None, HybridSettings(), 0)
    assert np.mean((hybrid.decision(new) > 0) == LABELS) > 0.85


def test_damaged_arrays_and_bad_features_are_refused():
    hybrid = fit_hybrid(synthetic(0), LABELS, None, HybridSettings(), 0)
    arrays = hybrid.to_arrays()
    for key, array in arrays.items():
        for damaged in (array[..., :-1], array * np.nan):
            with pytest.raises(TbscanError, match="damaged"):
                Hybrid.from_arrays(arrays | {key: damaged})
    with pytest.raises(TbscanError, match="finite"):
        hybrid.decision(synthetic(1) | {"narrow": np.full((80, 4), np.nan)})


@pytest.mark.parametrize(
    "table", [{"kernel": "rbf"}, {"C": 0}, {"particles": 2.5}, {"search": "no"}, {"shares": 1}]
)
def test_a_bad_setting_is_named(table):
    with pytest.raises(ValueError, match=next(iter(table))):
        from_table(HybridSettings, table)


def test_scoring_imports_only_numpy():
    code = "import sys, tbscan.learn.hybrid; print({'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
