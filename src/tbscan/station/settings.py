"""The station's settings: given once, then read from its database."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from tbscan.errors import TbscanError
from tbscan.io.atomic import write_atomically
from tbscan.io.calibration_file import FILE_NAME as CALIBRATION_FILE
from tbscan.station.addresses import Pacs, Sender, check_ae_title, is_loopback
from tbscan.station.password import hash_password
from tbscan.station.store import Store
from tbscan.xray.settings import ADULT_AGE, ScreeningSettings


@dataclass(frozen=True)
class StationSettings:
    """`password` is a hash. `model` and `calibration` are copies, inside the station's folder."""

    host: str = "127.0.0.1"
    port: int = 8100
    password: str = ""
    tls_certificate: str = ""
    dicom_host: str = "127.0.0.1"
    dicom_port: int = 11112
    ae_title: str = "TBSCAN"
    allow: Sequence[str] = ()
    pacs: str = ""
    model: str = ""
    calibration: str = ""
    min_age: float = ADULT_AGE

    def check(self) -> None:
        check_ae_title(self.ae_title)
        for sender in self.allow:
            Sender.parse(sender)
        if self.pacs:
            Pacs.parse(self.pacs)
        if not is_loopback(self.host) and not self.password:
            raise TbscanError(
                f"On '{self.host}' other computers can reach the page, so it needs a password. "
                "Add --ask-password, or set TBSCAN_PASSWORD."
            )
        if not is_loopback(self.dicom_host) and not self.allow:
            raise TbscanError(
                f"On '{self.dicom_host}' other computers can send films, so name those that may: "
                "--allow 192.168.1.20."
            )

    def screening(self, store: Store) -> ScreeningSettings:
        model, calibration = (
            store.folder / name if name else None for name in (self.model, self.calibration)
        )
        return ScreeningSettings.resolve(model, calibration, float(self.min_age))


NAMES = tuple(field.name for field in fields(StationSettings))


def changed_settings(
    store: Store, changes: Mapping[str, Any], forget: Iterable[str] = ()
) -> StationSettings:
    """The saved settings, less those to `forget`, with the `changes`. All checked, none saved."""
    forgotten = {name.replace("-", "_") for name in forget}
    if unknown := (forgotten | set(changes)) - set(NAMES):
        known = ", ".join(NAMES).replace("_", "-")
        raise TbscanError(f"There is no setting '{min(unknown)}'. The settings are: {known}.")
    saved = {row["name"]: json.loads(row["json"]) for row in store.all("SELECT * FROM settings")}
    values = {name: value for name, value in saved.items() if name not in forgotten}
    values |= {name: _as_saved(name, value) for name, value in changes.items()}
    settings = StationSettings(**values)
    settings.check()
    try:
        screening = settings.screening(store)
    except TbscanError as error:
        if settings.calibration and "calibration" not in changes:
            raise TbscanError(f"{error} To drop the saved one: --forget calibration.") from error
        raise
    # A calibration holds for one model, which therefore has to outlast an upgrade of tbscan.
    if settings.model or settings.calibration:
        settings = replace(settings, model=_keep_copy(store, screening.model_path))
    if settings.calibration:
        copy = _keep_copy(store, store.folder / settings.calibration)
        settings = replace(settings, calibration=copy)
    return settings


def save_settings(store: Store, settings: StationSettings) -> None:
    with store.transaction() as db:
        rows = [(name, json.dumps(value)) for name, value in asdict(settings).items()]
        db.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
        # A queue that nothing sends would keep its films from ever being purged.
        if not settings.pacs:
            db.execute("DELETE FROM outbox")


def _as_saved(name: str, value: Any) -> Any:
    if name == "password":
        return hash_password(value)
    if name == "calibration" and Path(value).is_dir():
        value = Path(value) / CALIBRATION_FILE
    return (
        str(Path(value).absolute())
        if name in ("model", "calibration", "tls_certificate")
        else value
    )


def _keep_copy(store: Store, path: Path) -> str:
    """The original may be on a USB stick that is gone by the next start."""
    content = path.read_bytes()
    name = f"models/{hashlib.sha256(content).hexdigest()[:16]}{path.suffix}"
    if not (store.folder / name).exists():
        write_atomically(store.folder / name, content)
    return name
