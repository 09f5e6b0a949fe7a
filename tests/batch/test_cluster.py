import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tbscan.api.screen import screen
from tbscan.batch import read_rows, run_batch
from tbscan.errors import TbscanError
from tests.batch.jobs import failed, square_or_misbehave
from tests.clinic import chest, free_port, png, tbscan, until
from tests.manual.pages import commands, replaced

pytest.importorskip("distributed")
MANUAL_ADDRESS = "tcp://127.0.0.1:8786"


@pytest.fixture(scope="module")
def cluster(pytestconfig, tmp_path_factory):
    """A scheduler and two workers, started as the manual says."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    scheduler, worker = commands("batches", program="dask")
    worker = [*replaced(worker, MANUAL_ADDRESS, address), "--nthreads", "1", "--no-nanny"]
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:
        processes = []
        for arguments in ([*scheduler, "--port", str(port)], worker, worker):
            log = stack.enter_context((folder / f"{len(processes)}.log").open("w"))
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)},
                stderr=log,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        until(lambda: all("Registered to" in (folder / f"{n}.log").read_text() for n in (1, 2)))
        yield address, processes[0], processes[1:]


def test_a_cluster_gives_the_rows_of_a_local_run(cluster, tmp_path, monkeypatch):
    address, _, workers = cluster
    monkeypatch.chdir(tmp_path)
    for number in range(4):
        (tmp_path / f"{number}.png").write_bytes(png(chest()[number * 4 :]))
    (tmp_path / "empty.png").touch()
    local = screen(".", jobs=1, masks="masks")
    assert [row.score is None for row in local] == [False] * 4 + [True]
    assert screen(".", scheduler=address, masks="masks") == local
    until(lambda: not any(psutil.Process(worker.pid).children() for worker in workers))


def test_the_manual_s_example_runs(cluster, tmp_path):
    (example,) = (arguments for arguments in commands("batches") if "--scheduler" in arguments)
    (tmp_path / "film.png").write_bytes(png(chest()))
    example = replaced(replaced(example, MANUAL_ADDRESS, cluster[0]), "/archive", tmp_path)
    assert tbscan(*example, cwd=tmp_path).returncode == 0
    assert len(list(read_rows(tmp_path / "results.csv"))) == 1


def test_a_crash_costs_one_row_and_no_dask_worker(cluster):
    address, _, workers = cluster
    items = [1, "die", "bad", 2]
    remote = run_batch(square_or_misbehave, items, failed, scheduler=address, ordered=True)
    assert list(remote) == list(run_batch(square_or_misbehave, items, failed, ordered=True))
    assert [worker.poll() for worker in workers] == [None, None]


def test_a_killed_dask_worker_costs_nothing(cluster, tmp_path):
    address, *_ = cluster
    begun = tmp_path / "begun"
    items = [*range(20), begun, *range(20, 40)]
    batch = run_batch(square_or_misbehave, items, failed, scheduler=address, ordered=True)
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(list, batch)
        until(begun.exists)
        psutil.Process(int(begun.read_text())).kill()
        squares = [number**2 for number in range(40)]
        assert results.result() == [*squares[:20], "second attempt", *squares[20:]]


def test_a_lost_scheduler_stops_the_command_with_its_rows_intact(cluster, tmp_path):
    """It ends the cluster, and so comes last."""
    address, scheduler, _ = cluster
    for number in range(3000):
        (tmp_path / f"{number}.png").touch()
    output = tmp_path / "rows.jsonl"
    impatient = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(
            tbscan, "screen", tmp_path, "-o", output, "--scheduler", address, env=impatient
        )
        until(lambda: run.done() or (output.exists() and output.stat().st_size))
        scheduler.kill()
    assert run.result().returncode == 2
    assert "went away" in run.result().stderr
    assert "Traceback" not in run.result().stderr
    assert {row["reason"] for row in read_rows(output)} == {"the file is empty"}


def test_the_command_prints_none_of_dask_s_own_logs():
    program = (
        "import logging, tbscan.cli\n"
        "def app(prog_name):\n"
        "    import distributed\n"
        "    for name in 'distributed.batched', 'tornado.application', 'asyncio', 'tbscan.api':\n"
        "        logging.getLogger(name).error(name)\n"
        "tbscan.cli.app = app\n"
        "tbscan.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == "tbscan.api\n"


def test_an_address_that_is_none_is_a_clear_error():
    with pytest.raises(TbscanError, match="No Dask scheduler answers at nonsense://"):
        list(run_batch(abs, [1], failed, scheduler="nonsense://127.0.0.1:1"))
