import hashlib
from dataclasses import replace

import pytest

from tbscan.errors import TbscanError
from tbscan.nets.weights import WeightFile, read_weights


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.delenv("TBSCAN_OFFLINE", raising=False)
    (tmp_path / "published").write_bytes(b"weights")
    source = (tmp_path / "published").as_uri()
    return WeightFile("net.pth", source, hashlib.sha256(b"weights").hexdigest())


def test_downloads_once(file, tmp_path):
    assert read_weights(file, tmp_path / "kept", "net") == b"weights"
    (tmp_path / "published").unlink()
    assert read_weights(file, tmp_path / "kept", "net") == b"weights"
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["net.pth"]


def test_a_wrong_download_is_not_kept(file, tmp_path):
    with pytest.raises(TbscanError, match="SHA-256"):
        read_weights(replace(file, sha256="00"), tmp_path / "kept", "net")
    assert not list((tmp_path / "kept").iterdir())


def test_a_failed_download_says_what_to_do(file, tmp_path):
    (tmp_path / "published").unlink()
    with pytest.raises(TbscanError, match=r"download failed.*tbscan fetch"):
        read_weights(file, tmp_path / "kept", "net")


def test_downloads_can_be_forbidden(file, tmp_path, monkeypatch):
    monkeypatch.setenv("TBSCAN_OFFLINE", "1")
    with pytest.raises(TbscanError, match=r"forbids.*tbscan fetch"):
        read_weights(file, tmp_path / "kept", "net")
