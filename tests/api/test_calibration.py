"""Simulated cohorts, where everyone's true state is known."""

import csv

import numpy as np
import pytest
from scipy.stats import binomtest

from tbscan.api.calibration import calibrate
from tbscan.errors import TbscanError
from tbscan.io.calibration_file import read_calibration
from tbscan.learn.calibration import Cohort, outcome
from tbscan.xray.settings import ScreeningSettings

IN_USE = 50


def simulate(people, prevalence=0.05, seed=0, sick_mean=58):
    rng = np.random.default_rng(seed)
    sick = rng.random(people) < prevalence
    return rng.normal(np.where(sick, sick_mean, 30), 11).clip(0, 100).round(1), sick


def run(folder, scores, sick, tested, model="abc", **options):
    results = ["file,score,threshold,model,sex"]
    results += [f"van/{n}.png,{s},{IN_USE},{model},{'FM'[n % 2]}" for n, s in enumerate(scores)]
    labels = ["file,label", *(f"{n}.png,{int(sick[n])}" for n in np.flatnonzero(tested))]
    (folder / "results.csv").write_text("\n".join(results))
    (folder / "labels.csv").write_text("\n".join(labels))
    return calibrate(
        folder / "results.csv", folder / "labels.csv", output=folder / "out", **options
    )


def table(folder):
    return list(csv.DictReader((folder / "out" / "thresholds.csv").read_text().splitlines()))


def test_with_everyone_tested_the_figures_are_plain_counts(tmp_path):
    scores, sick = simulate(3000)
    report = run(tmp_path, scores, sick, np.ones(3000), test_cost=8, film_cost=1)
    row, referred = table(tmp_path)[400], scores >= 40
    found = int((sick & referred).sum())
    interval = binomtest(found, int(sick.sum())).proportion_ci(method="wilson")
    expected = {
        "sensitivity": referred[sick].mean(),
        "sensitivity_low": interval.low,
        "specificity": (~referred)[~sick].mean(),
        "ppv": sick[referred].mean(),
        "npv": (~sick)[~referred].mean(),
        "tests": referred.sum(),
        "cost_per_case": (8 * referred.sum() + 3000) / found,
    }
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-4)
    threshold = read_calibration(tmp_path / "out").threshold
    assert 0.9 <= (scores[sick] >= threshold).mean() < 0.92
    assert "is met" in report.verdict
    assert set(report.subgroups) == {"sex: f", "sex: m"}


@pytest.mark.parametrize("lowest_tested", [IN_USE, IN_USE - 8])
@pytest.mark.parametrize("options", [{}, {"budget": 10}])
def test_testing_only_high_scores_never_shows_sensitivity(lowest_tested, options, tmp_path):
    scores, sick = simulate(6000)
    report = run(tmp_path, scores, sick, scores >= lowest_tested, **options)
    assert report.recommended is None
    assert not (tmp_path / "out" / "calibration.json").exists()
    assert "sensitivity" not in table(tmp_path)[0]
    assert report.current.ppv.value == pytest.approx(sick[scores >= IN_USE].mean())


def test_results_of_the_referred_alone_are_not_taken_for_everyone(tmp_path):
    scores, sick = simulate(6000)
    referred = scores >= IN_USE
    assert run(tmp_path, scores[referred], sick[referred], referred[referred]).recommended is None


def test_a_random_sample_below_the_threshold_recovers_the_true_sensitivity():
    covered, errors = [], []
    for seed in range(60):
        scores, sick = simulate(20_000, seed=seed)
        tested = (scores >= IN_USE) | (np.random.default_rng(seed + 99).random(20_000) < 0.1)
        found = outcome(Cohort.of(scores, np.where(tested, sick, np.nan), IN_USE), IN_USE)
        truth = (scores[sick] >= IN_USE).mean()
        covered.append(found.sensitivity.low <= truth <= found.sensitivity.high)
        errors.append(found.sensitivity.value - truth)
    assert np.mean(covered) >= 0.9
    assert abs(np.mean(errors)) < 0.015


def test_a_budget_gives_the_lowest_threshold_that_it_pays_for(tmp_path):
    scores, sick = simulate(2000)
    threshold = run(tmp_path, scores, sick, np.ones(2000), budget=150).recommended.threshold
    assert (scores >= threshold).sum() <= 300 < (scores >= threshold - 0.15).sum()


def test_few_cases_give_no_verdict(tmp_path):
    report = run(tmp_path, *simulate(200), np.ones(200))
    assert report.recommended is None
    assert "Too few cases" in report.verdict


def test_a_weak_model_does_not_meet_the_minimum(tmp_path):
    assert "is not met" in run(tmp_path, *simulate(2000, sick_mean=40), np.ones(2000)).verdict


def test_a_calibration_works_with_its_own_model_only(tmp_path):
    scores, sick = simulate(1000)
    digest = ScreeningSettings.resolve().model_digest
    report = run(tmp_path, scores, sick, np.ones(1000), model=digest)
    settings = ScreeningSettings.resolve(calibration=tmp_path / "out" / "calibration.json")
    assert settings.threshold == report.recommended.threshold
    run(tmp_path, scores, sick, np.ones(1000), model="another", overwrite=True)
    with pytest.raises(TbscanError, match="made for the model another"):
        ScreeningSettings.resolve(calibration=tmp_path / "out")


def test_a_person_counts_once_and_a_review_is_no_score(tmp_path):
    rows = ["a,7,20,positive", "b,7,80,", "c,8,,negative", "d,9,10,"]
    lines = ["file,patient_id,score,label,threshold,model", *(f"{row},50,abc" for row in rows)]
    (tmp_path / "export.csv").write_text("\n".join(lines))
    report = calibrate(tmp_path / "export.csv", output=tmp_path / "out")
    assert (report.cohort.scores.tolist(), report.cohort.tested, report.unscored) == (
        [80, 10],
        1,
        1,
    )
