"""Chooses a site's own threshold from its results and confirmed diagnoses."""

from pathlib import Path

import numpy as np

from tbscan.api.paths import PathName
from tbscan.api.site_results import Person, read_site_results
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace
from tbscan.io.calibration_file import FILE_NAME, Calibration, write_calibration
from tbscan.learn import calibration as statistics
from tbscan.learn.calibration import FEWEST_CASES, THRESHOLDS, Cohort, Outcome, outcome
from tbscan.report.calibration import OUTPUTS, CalibrationReport, write_calibration_report

WHO_SENSITIVITY, WHO_SPECIFICITY = 0.9, 0.7
MOST_SUBGROUP_VALUES = 12


def calibrate(
    results: PathName,
    labels: PathName | None = None,
    *,
    output: PathName,
    sensitivity: float = WHO_SENSITIVITY,
    budget: float | None = None,
    test_cost: float = 10.0,
    film_cost: float = 0.0,
    overwrite: bool = False,
) -> CalibrationReport:
    """Write a table, a report and, where a threshold can be advised, calibration.json.

    `sensitivity` is the target, from 0 to 1. `budget`, in confirmatory tests for each 1,000 people
    screened, takes its place.
    """
    if not 0 < sensitivity <= 1:
        raise TbscanError(
            f"The target sensitivity lies between 0 and 1, as in 0.9: not {sensitivity:g}."
        )
    if budget is not None and not 0 < budget <= 1000:
        raise TbscanError(f"The budget is in tests for each 1,000 people screened: not {budget:g}.")
    folder = Path(output)
    refuse_to_replace(*(folder / name for name in (FILE_NAME, *OUTPUTS)), overwrite=overwrite)
    site = read_site_results(Path(results), Path(labels) if labels else None)
    people = [person for person in site.people if person.score is not None]
    scores, tests = np.array([(person.score, person.result) for person in people], float).T
    cohort = Cohort.of(scores, tests, site.threshold)
    outcomes = [outcome(cohort, threshold) for threshold in THRESHOLDS]
    if budget is None:
        aim = f"{sensitivity:.0%} sensitivity"
        chosen = statistics.for_sensitivity(cohort, outcomes, sensitivity)
    else:
        aim = f"{budget:g} tests for each 1,000 people"
        chosen = statistics.for_budget(cohort, outcomes, budget)
    current = outcome(cohort, site.threshold)
    report = CalibrationReport(
        model=site.model,
        cohort=cohort,
        unscored=len(site.people) - len(people),
        outcomes=outcomes,
        current=current,
        recommended=chosen,
        advice=_advice(cohort, chosen, aim),
        verdict=_verdict(cohort, chosen or current),
        subgroups=_subgroups(people, cohort, (chosen or current).threshold),
        test_cost=test_cost,
        film_cost=film_cost,
    )
    write_calibration_report(folder, report)
    if chosen:
        write_calibration(folder / FILE_NAME, Calibration(site.model, chosen.threshold, aim))
    else:
        (folder / FILE_NAME).unlink(missing_ok=True)
    return report


def _advice(cohort: Cohort, chosen: Outcome | None, aim: str) -> str:
    if chosen:
        return f"For {aim}, use the threshold {chosen.threshold:g} (now {cohort.in_use:g})."
    return f"No threshold can be advised for {aim}. Keep {cohort.in_use:g}, or go lower."


def _verdict(cohort: Cohort, at: Outcome) -> str:
    question = "90% sensitivity at 70% specificity"
    if not cohort.verified:
        return (
            "Too few people below the threshold were tested, so missed cases cannot be seen: only "
            f"yield and test load are reported, and {question} cannot be judged. Test a random "
            "sample of those not referred."
        )
    if cohort.cases < FEWEST_CASES or at.specificity.value is None:
        return (
            f"Too few cases to tell whether {question} is met: {cohort.cases} confirmed, and "
            f"{FEWEST_CASES} are needed."
        )
    pairs = ((at.sensitivity, WHO_SENSITIVITY), (at.specificity, WHO_SPECIFICITY))
    if all((estimate.low or 0) >= least for estimate, least in pairs):
        answer = "is met"
    elif all((estimate.value or 0) >= least for estimate, least in pairs):
        answer = "is met by the estimates, though not by the whole of their intervals"
    else:
        answer = "is not met"
    return f"At the threshold {at.threshold:g}, {question} {answer}."


def _subgroups(
    people: list[Person], cohort: Cohort, threshold: float
) -> dict[str, tuple[Cohort, Outcome]]:
    found = {}
    for column in sorted({name for person in people for name in person.subgroups}):
        values = np.array([person.subgroups.get(column, "") for person in people])
        if len(kinds := sorted(set(values) - {""})) <= MOST_SUBGROUP_VALUES:
            for kind in kinds:
                part = cohort.among(values == kind)
                found[f"{column}: {kind}"] = part, outcome(part, threshold)
    return found
