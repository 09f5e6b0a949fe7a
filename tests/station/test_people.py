import sqlite3

import pytest

from tbscan.api.site_results import read_site_results
from tbscan.station.export import export_csv
from tbscan.station.people import add_reading, add_test, counts, person_details, worklist
from tests.clinic import as_bytes, csv_rows, dicom_film


def listed(store, show="all", search=""):
    return [one["patient_id"] for one in worklist(store, search, show, 50, 0)["people"]]


def test_the_worklist_has_one_row_a_person_and_the_latest_arrival_first(store, add_film):
    for score, patient in [(10, "007"), (80, "7"), (None, "8"), (20, "007"), (5, ""), (6, "")]:
        add_film(score, patient)
    assert listed(store) == ["", "", "007", "8", "7"]
    assert listed(store, "awaiting_reading") == ["8"]
    assert listed(store, "awaiting_test") == ["7"]
    assert counts(store) == {"all": 5, "awaiting_reading": 1, "awaiting_test": 1, "flagged": 0}
    page = worklist(store, "", "all", 2, 2)
    assert (page["total"], [one["film_count"] for one in page["people"]]) == (5, [2, 1])


def test_search_takes_words_in_any_order_and_case_and_no_wildcards(store, add_film):
    add_film(10, content=as_bytes(dicom_film(PatientID="A1", PatientName="Ébé^Zoë")))
    add_film(10, "100%")
    assert listed(store, search="ZOË ébé") == ["A1"]
    assert listed(store, search="%") == ["100%"]
    assert listed(store, search="' OR 1=1 --") == []


def test_a_retake_cancels_neither_a_referral_nor_a_reading(store, add_film):
    for score in (80, None, 10):
        film = add_film(score, "A")
    person = person_details(store, film["person"])
    assert (person["decision"], person["score"]) == ("refer", 80)
    assert listed(store, "awaiting_test") == listed(store, "awaiting_reading") == ["A"]


def test_a_reader_settles_or_overrides_and_every_decision_is_kept(store, add_film):
    film = add_film(None, "A")
    add_reading(store, film["id"], "refer", "Dr N", "cavity")
    assert (listed(store, "awaiting_reading"), listed(store, "awaiting_test")) == ([], ["A"])
    add_reading(store, film["id"], "no_referral", "Dr M", "a button")
    person = person_details(store, film["person"])
    (film,) = person["films"]
    assert (person["decision"], film["decision"]) == ("no_referral", "review")
    assert [one["decision"] for one in film["readings"]] == ["refer", "no_referral"]
    for table in ("results", "readings"):
        with pytest.raises(sqlite3.IntegrityError, match="never change"), store.transaction() as db:
            db.execute(f"UPDATE {table} SET decision = 'refer'")


def test_a_test_closes_the_referral_but_not_a_later_one(store, add_film):
    person = add_film(80, "A")["person"]
    add_test(store, person, "negative", "Xpert")
    assert listed(store, "awaiting_test") == []
    add_test(store, person, None, "wrong person")
    assert listed(store, "awaiting_test") == ["A"]
    add_test(store, person, "negative", "")
    add_film(90, "A")
    assert listed(store, "awaiting_test") == ["A"]
    assert [row["label"] for row in csv_rows("".join(export_csv(store)))] == ["negative", ""]


def test_a_test_after_treatment_leaves_the_first_diagnosis_standing(store, add_film):
    def labels():
        return [row["label"] for row in csv_rows("".join(export_csv(store)))]

    person = add_film(80, "A")["person"]
    add_test(store, person, "positive", "")
    add_film(60, "A")
    add_test(store, person, "negative", "six months on")
    assert labels() == ["positive", "negative"]
    assert person_details(store, person)["test"] == "negative"
    add_film(55, "A")
    add_test(store, person, None, "")
    assert labels() == ["positive", "", ""]
    add_test(store, person, None, "")
    add_test(store, person, "negative", "")
    assert labels() == ["negative"] * 3


def test_the_export_has_both_decisions_and_no_names_or_formulas(store, add_film):
    named = as_bytes(dicom_film(PatientID="007", PatientName="Secret^Name", PatientSex="F"))
    overridden = add_film(10.5, content=named)
    add_reading(store, overridden["id"], "refer", "", "")
    add_test(store, overridden["person"], "positive", "")
    add_film(80, "=1+1", given_age=40)
    text = "".join(export_csv(store))
    columns = ("patient_id", "age", "sex", "score", "decision", "final_decision", "label")
    assert [[row[name] for name in columns] for row in csv_rows(text)] == [
        ["007", "", "F", "10.5", "no_referral", "refer", "positive"],
        ["'=1+1", "40.0", "", "80.0", "refer", "refer", ""],
    ]
    assert "Secret" not in text


def test_calibrate_reads_the_export(store, add_film, tmp_path):
    add_film(60, "A")
    add_test(store, add_film(80, "A")["person"], "positive", "")
    add_test(store, add_film(70)["person"], "negative", "")
    add_film(10)
    add_film(None, "B")
    (tmp_path / "export.csv").write_text("".join(export_csv(store)), "utf-8")
    site = read_site_results(tmp_path / "export.csv", None)
    people = [(person.score, person.result) for person in site.people]
    assert people == [(80, 1), (70, 0), (10, None), (None, None)]
