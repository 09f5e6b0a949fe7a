from tbscan.station.people import add_reading, add_test, film_details, person_details
from tbscan.station.removal import delete_film, delete_person, purge
from tests.clinic import tbscan


def everything_in(store):
    return b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())


def test_purging_keeps_results_and_the_films_that_are_still_needed(store, add_film):
    done = add_film(80, "A", content=b"pixels that may go")
    add_film(None, "B", content=b"pixels awaiting a reader")
    add_film(10, "C", content=b"pixels awaiting the PACS", send_on=True)
    assert purge(store, older_than_days=1) == 0
    assert purge(store, older_than_days=0) == 1
    assert film_details(store, done["id"]) == done | {"purged": True}
    assert everything_in(store).count(b"pixels awaiting") == 2
    assert b"pixels that may go" not in everything_in(store)


def test_the_command_asks_before_it_purges(store, add_film):
    film = add_film(80, "A")
    command = ("station", "purge", "--older-than", 0, "--data", store.folder)
    assert tbscan(*command, input="n\n").returncode != 0
    assert not film_details(store, film["id"])["purged"]
    assert tbscan(*command, input="y\n").returncode == 0
    assert film_details(store, film["id"])["purged"]


def test_a_deleted_person_leaves_no_trace(store, add_film):
    film = add_film(80, "erased-id", content=b"erased pixels", send_on=True)
    add_reading(store, film["id"], "refer", "", "erased note")
    add_test(store, film["person"], "positive", "erased test")
    kept = add_film(10, "kept")
    delete_person(store, film["person"])
    assert b"erased" not in everything_in(store)
    assert store.count("outbox") == 0
    assert film_details(store, kept["id"]) == kept


def test_a_film_under_the_wrong_id_can_go_alone(store, add_film):
    own, stray = add_film(10, "A"), add_film(80, "A")
    delete_film(store, stray["id"])
    assert person_details(store, own["person"])["decision"] == "no_referral"
    delete_film(store, own["id"])
    assert store.count("people") == 0
