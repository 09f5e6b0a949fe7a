import itertools
import subprocess
import sys

import psutil
import pytest

from tbscan.batch import run_batch
from tbscan.errors import TbscanError
from tests.batch.jobs import Counter, failed, square_or_misbehave


def test_results_can_keep_the_order_of_the_items():
    results = run_batch(square_or_misbehave, range(40), failed, jobs=2, ordered=True)
    assert list(results) == [n**2 for n in range(40)]


def test_a_failure_or_a_dead_worker_costs_one_row():
    items = [1, "die", 2, "bad", 3, "bug", 4, "greedy"]
    results = list(run_batch(square_or_misbehave, items, failed, jobs=2, ordered=True))
    assert results[::2] == [1, 4, 9, 16]
    assert results[1].startswith("die: the worker process died")
    assert results[3] == "bad: cut short"
    assert "KeyError" in results[5]
    assert results[7] == "greedy: too large for this computer's free memory"


def test_a_hung_worker_costs_one_row_and_holds_up_no_other():
    results = list(run_batch(square_or_misbehave, ["hang", 2, 3], failed, jobs=2, timeout=4))
    assert results == [4, 9, "hang: took over 4 s and was stopped"]


@pytest.mark.parametrize(("item", "message"), [("fatal", "no weights"), ("full", "disk is full")])
def test_a_fault_that_is_not_the_inputs_stops_the_batch(item, message):
    with pytest.raises(TbscanError, match=message):
        list(run_batch(square_or_misbehave, [1, item, 2], failed, jobs=1))


def test_work_keeps_its_state_between_items():
    assert list(run_batch(Counter(), "abc", failed, jobs=1)) == [1, 2, 3]


def test_workers_are_single_threaded(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert list(run_batch(square_or_misbehave, ["threads"], failed)) == ["1"]


def test_items_are_drawn_only_as_needed_and_no_worker_outlives_the_batch():
    before = set(psutil.Process().children())
    endless = itertools.count()
    results = run_batch(square_or_misbehave, endless, failed, jobs=2)
    assert len(list(itertools.islice(results, 100))) == 100
    results.close()
    assert next(endless) < 120
    assert set(psutil.Process().children()) <= before


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from tbscan.batch import run_batch\nprint(*run_batch(abs, [-1, -2], max, ordered=True))"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "1 2\n"
