import hashlib
from contextlib import closing

import pytest

from tbscan.report.film_result import FilmResult
from tbscan.station.filing import file_result
from tbscan.station.intake import Typed, take_in
from tbscan.station.job import Outcome
from tbscan.station.people import film_details
from tbscan.station.store import Store
from tests.station.harness import serving


@pytest.fixture(scope="session")
def station(tmp_path_factory):
    """Shared, so each test keeps to patient IDs of its own."""
    with serving(tmp_path_factory.mktemp("shared")) as running:
        yield running


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "station")) as opened:
        yield opened


@pytest.fixture
def add_film(store):
    """Files a film with the given score as the station would, with no model. 50 is referred."""

    def add(score, patient_id="", *, content=None, pixels=None, send_on=False, **typed):
        content = content or f"film after {store.revision} changes".encode()
        receipt = take_in(store, content, "test", Typed(patient_id, **typed))
        if not receipt.duplicate:
            decision = "review" if score is None else "refer" if score >= 50 else "no_referral"
            result = FilmResult(
                file="", score=score, decision=decision, threshold=50, model="ab", min_age=15
            )
            film = store.first("SELECT * FROM films WHERE id = ?", receipt.film)
            outcome = Outcome(result, pixels or hashlib.sha256(content).hexdigest())
            file_result(store, film, outcome, send_on=send_on)
        return film_details(store, receipt.film)

    return add
