"""A real `tbscan serve` process on free loopback ports."""

import re
import subprocess
from contextlib import contextmanager

import httpx

from tests.clinic import TBSCAN, as_bytes, dcmtk, until


class Running:
    def __init__(self, process, folder, log):
        self.process, self.folder, self.log = process, folder, log
        until(lambda: "Open http" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        self.url = re.search(r"Open (\S+)/", log.read_text())[1]
        self.dicom_port = int(re.search(r"receiver: .*:(\d+)", log.read_text())[1])
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def get(self, path, **query):
        return self.http.get(f"/api/{path}", params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(f"/api/{path}", json=body).raise_for_status().json()

    def upload(self, content, name="film.png", **typed):
        """Returns the film once it has been screened."""
        sent = self.http.post("/api/films", files={"file": (name, content)}, data=typed)
        number = sent.raise_for_status().json()["film"]
        self.settle()
        return self.get(f"films/{number}")

    def settle(self):
        until(lambda: not self.get("status")["waiting"])

    def films_of(self, search):
        self.settle()
        people = self.get("people", search=search)["people"]
        return [film for one in people for film in self.get(f"people/{one['id']}")["films"]]

    def dcmtk_command(self, program, *options, files=()):
        return [dcmtk(program), *options, "127.0.0.1", str(self.dicom_port), *files]

    def store(self, film, *options):
        """Sends a dataset or a file with DCMTK. Returns whether it was acknowledged."""
        if hasattr(film, "save_as"):
            self.log.with_name("sent.dcm").write_bytes(as_bytes(film))
            film = self.log.with_name("sent.dcm")
        command = self.dcmtk_command("storescu", "-v", *options, files=[film])
        sent = subprocess.run(command, capture_output=True, text=True)
        return "Store Response (Success)" in sent.stdout + sent.stderr


@contextmanager
def serving(home, *options):
    """The station's folder is `home/station`."""
    folder, log = home / "station", home / "station.log"
    local = ["--data", folder, "--port", 0, "--dicom-port", 0, "--jobs", 1]
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*TBSCAN, "serve", *map(str, [*local, *options])], stdout=output, stderr=output
        ) as process,
    ):
        try:
            station = Running(process, folder, log)
            with station.http:
                yield station
        finally:
            process.terminate()
