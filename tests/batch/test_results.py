import csv
import subprocess
import sys

import pytest

from tbscan.batch import ResultFile, read_rows
from tbscan.errors import TbscanError

NAMES = [
    "a.png",
    'with "quotes",\nand a line.png',
    "=1+1.png",
    "'=1.png",
    "Zoë\r.png",
    "b\udcff.png",
]


def results(path, model="m1", **options):
    return ResultFile(
        path, ["file", "score", "model"], key="file", fixed={"model": model}, **options
    )


def write_missing(path, **options):
    with results(path, **options) as file:
        for name in NAMES:
            if name not in file:
                file.write({"file": name, "score": -1.5, "model": "m1"})


@pytest.fixture(params=["csv", "jsonl"])
def path(request, tmp_path):
    return tmp_path / f"results.{request.param}"


def test_a_file_cut_at_any_byte_resumes_to_the_same_content(path):
    write_missing(path)
    whole = path.read_bytes()
    for length in range(0, len(whole) + 1, 3):
        # After a power cut, the unwritten end of a file may read as zeros.
        path.write_bytes(whole[:length] + b"\0" * (length % 2) * 5)
        write_missing(path, resume=True)
        assert path.read_bytes() == whole


def test_formulas_are_text_to_a_spreadsheet_and_read_back_unchanged(tmp_path):
    write_missing(path := tmp_path / "results.csv")
    with path.open(newline="", encoding="utf-8") as file:
        cells = list(csv.DictReader(file))
    assert [row["file"] for row in cells][2:4] == ["'=1+1.png", "''=1.png"]
    assert {(row["score"], row["format_version"]) for row in cells} == {("-1.5", "1")}
    assert [row["file"] for row in read_rows(path)][:5] == NAMES[:5]


def test_json_lines_need_no_last_line_break(tmp_path):
    (path := tmp_path / "edited.jsonl").write_text('{"file": "a"}\n{"file": "b"}')
    assert [row["file"] for row in read_rows(path)] == ["a", "b"]


def test_a_row_is_in_the_file_as_soon_as_it_is_written(path):
    with results(path) as file:
        file.write({"file": "first.png"})
        assert "first.png" in path.read_text()


def test_a_relative_and_an_absolute_path_are_one_input(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    write_missing(path)
    with results(path, resume=True) as file:
        assert str(path.parent / "a.png") in file
        assert str(path.parent / "other" / "a.png") not in file


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exists"),
        ({"resume": True, "model": "m2"}, "model 'm1', and this run has 'm2'"),
        ({"resume": True, "overwrite": True}, "not both"),
    ],
)
def test_earlier_rows_are_neither_replaced_nor_mixed(path, options, message):
    write_missing(path)
    before = path.read_bytes()
    with pytest.raises(TbscanError, match=message):
        write_missing(path, **options)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"my notes", b"file,label\na.png,1\n", b"\xff\xfe\n\n"])
def test_another_kind_of_file_is_not_resumed(path, content):
    path.write_bytes(content)
    with pytest.raises(TbscanError, match=path.name):
        write_missing(path, resume=True)
    assert path.read_bytes() == content


def test_rows_of_a_later_format_are_not_continued(tmp_path):
    (path := tmp_path / "results.csv").write_bytes(b"file,score,model,format_version\na,1,m1,2\n")
    with pytest.raises(TbscanError, match="format_version '2'"):
        write_missing(path, resume=True)


def test_two_runs_cannot_write_one_file(path):
    with results(path), pytest.raises(TbscanError, match="Another tbscan"):
        write_missing(path, resume=True)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_only_whole_rows(path):
    program = f"""
import pathlib, resource
from tbscan.batch import ResultFile
with ResultFile(pathlib.Path({str(path)!r}), ["file"], key="file") as file:
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    for number in range(1000):
        file.write({{"file": f"film-{{number}}.png"}})
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "continue with --resume" in run.stderr
    assert path.read_bytes().endswith(b"\n")
    names = [row["file"] for row in read_rows(path)]
    assert names == [f"film-{number}.png" for number in range(len(names))]
    assert len(names) > 10
