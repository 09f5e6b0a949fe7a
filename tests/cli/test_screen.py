import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.clinic import TBSCAN, chest, csv_rows, png, tbscan, until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or terminals")


def test_csv_goes_to_a_pipe_and_messages_do_not(tmp_path):
    (tmp_path / "=cmd().png").write_bytes(png(chest()))
    (tmp_path / "empty.png").touch()
    (tmp_path / "notes.txt").write_text("not a film")
    run = tbscan("screen", ".", "--jobs", 1, cwd=tmp_path)
    scored, empty = csv_rows(run.stdout)
    assert scored["file"] == "'=cmd().png"
    assert (scored["decision"] == "refer") == (float(scored["score"]) >= float(scored["threshold"]))
    assert (empty["decision"], empty["score"], empty["reason"]) == (
        "review",
        "",
        "the file is empty",
    )
    assert "not films: 1" in run.stderr
    assert run.returncode == 1


@posix_only
def test_a_terminal_gets_a_table_that_file_names_cannot_steer(tmp_path):
    (tmp_path / "a\x1b[2J.png").write_bytes(png(chest()))
    reader, terminal = os.openpty()
    run = subprocess.run([*TBSCAN, "screen", "."], cwd=tmp_path, stdout=terminal)
    header, row = os.read(reader, 4096).decode().splitlines()
    os.close(reader)
    os.close(terminal)
    assert header.split()[:2] == ["decision", "score"]
    assert row.split()[-1] == "a?[2J.png"
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--resume"], "needs -o"),
        (["-o", "rows.xlsx"], ".csv or .jsonl"),
        (["-o", "old.csv"], "exists"),
    ],
)
def test_a_run_that_cannot_start_says_why(tmp_path, options, message):
    (tmp_path / "old.csv").touch()
    run = tbscan("screen", "film.png", *options, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
    assert "Traceback" not in run.stderr


@posix_only
def test_ctrl_c_and_a_kill_lose_and_double_nothing(tmp_path):
    (tmp_path / "films").mkdir()
    (tmp_path / "films" / "0-empty.png").touch()
    for number in range(30):
        (tmp_path / "films" / f"{number}.png").write_bytes(png(chest(number)))
    output = tmp_path / "rows.csv"
    options = ["screen", "films", "-o", output, "--report", "report", "--resume", "--jobs", "1"]

    def rows():
        return csv_rows(output.read_text()) if output.exists() else []

    def stop_after(count, stop):
        with subprocess.Popen(
            [*TBSCAN, *options],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A test run in the background would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            until(lambda: len(rows()) >= count)
            (worker,) = psutil.Process(run.pid).children()
            stop(run)
            messages = run.stderr.read()
        until(lambda: has_ended(worker))
        return messages

    messages = stop_after(3, lambda run: os.killpg(run.pid, signal.SIGINT))
    assert "--resume" in messages
    assert "Traceback" not in messages
    assert "was interrupted" in (tmp_path / "report" / "index.html").read_text("utf-8")
    stop_after(len(rows()) + 3, subprocess.Popen.kill)
    before = rows()
    assert len(before) < 31

    assert tbscan(*options, cwd=tmp_path).returncode == 1, "the empty file of the first run counts"
    assert rows()[: len(before)] == before
    films = sorted(f"films/{path.name}" for path in (tmp_path / "films").iterdir())
    assert sorted(row["file"] for row in rows()) == films
    assert sum(row["score"] == "" for row in rows()) == 1
    assert (tmp_path / "report" / "index.html").read_text("utf-8").count("data:image/jpeg") == 30


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
