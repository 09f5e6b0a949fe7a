"""Starts the station and its two listeners, and runs until it is stopped."""

import logging
import os
import signal
import socket
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import uvicorn

from tbscan.batch.lock import sole_writer
from tbscan.errors import TbscanError
from tbscan.station.receiver import start_receiver
from tbscan.station.settings import changed_settings, save_settings
from tbscan.station.station import Station
from tbscan.station.store import Store
from tbscan.station.web import build_app

log = logging.getLogger(__name__)


def run_station(
    folder: Path, changes: Mapping[str, Any], forget: Iterable[str] = (), jobs: int = 2
) -> None:
    """Takes over the process. `changes` are saved once the station has started with them."""
    os.umask(0o077)
    # pydicom's warnings quote header values, which may name a patient.
    warnings.filterwarnings("ignore", module="pydicom")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(folder)))
        stack.enter_context(sole_writer(store.database))
        settings = changed_settings(store, changes, forget)
        with _listening(settings.host, settings.port, "--port"):
            family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
            listener = socket.create_server((settings.host, settings.port), family=family)
        stack.enter_context(listener)
        # Accepted connections inherit this. Without it, each answer waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        station = stack.enter_context(closing(Station(store, settings, jobs)))
        web = _web_server(station)
        with _listening(settings.dicom_host, settings.dicom_port, "--dicom-port"):
            receiver = start_receiver(settings, station.receive)
        stack.callback(receiver.ae.shutdown)
        save_settings(store, settings)

        # Port 0 asks for any free port, so only now are the ports known.
        port, dicom_port = listener.getsockname()[1], receiver.server_address[1]
        station.settings = replace(settings, port=port, dicom_port=dicom_port)
        host = f"[{settings.host}]" if family == socket.AF_INET6 else settings.host
        log.info("Data: %s", store.folder)
        log.info("DICOM receiver: %s@%s:%d", settings.ae_title, settings.dicom_host, dicom_port)
        log.info("Open %s://%s:%d/", "https" if settings.tls_certificate else "http", host, port)
        with suppress(KeyboardInterrupt):
            web.run([listener])


def _web_server(station: Station) -> uvicorn.Server:
    certificate = station.settings.tls_certificate or None
    config = uvicorn.Config(
        build_app(station),
        # Addresses hold searches for names, so requests are not logged.
        access_log=False,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=5,
        ssl_certfile=certificate,
    )
    try:
        config.load()
    except OSError as error:
        raise TbscanError(
            f"Cannot use {certificate} ({error}). Give a PEM file with certificate and key."
        ) from error
    return uvicorn.Server(config)


@contextmanager
def _listening(host: str, port: int, option: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TbscanError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Check it, or change {option}."
        ) from error
