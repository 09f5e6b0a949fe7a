"""The DICOM receiver: C-ECHO and C-STORE."""

import logging
from collections.abc import Callable

from pydicom import uid
from pynetdicom import AE, evt
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer

from tbscan.errors import SkippedInputError, TbscanError
from tbscan.io.film_dicom import READABLE_SYNTAXES
from tbscan.station.addresses import Sender
from tbscan.station.settings import StationSettings

log = logging.getLogger(__name__)

_FILM_CLASSES = (
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
)
_SUCCESS, _OUT_OF_RESOURCES = 0x0000, 0xA700
_REJECTED_FOR_GOOD, _BY_THE_USER, _UNKNOWN_CALLER = 1, 1, 3


def start_receiver(
    settings: StationSettings, receive: Callable[[bytes, str], object]
) -> ThreadedAssociationServer:
    """`receive(content, source)` returns once the film is safe, and then it is acknowledged."""
    allowed = [Sender.parse(text) for text in settings.allow]

    def on_request(event: evt.Event) -> None:
        requestor = event.assoc.requestor
        title = requestor.primitive.calling_ae_title  # type: ignore[union-attr]
        if allowed and not any(sender.matches(title, requestor.address) for sender in allowed):
            log.warning("Refused the sender %r at %s", title, requestor.address)
            event.assoc.acse.send_reject(_REJECTED_FOR_GOOD, _BY_THE_USER, _UNKNOWN_CALLER)
            event.assoc.kill()

    def on_store(event: evt.Event) -> int:
        try:
            receive(event.encoded_dataset(), f"DICOM from {event.assoc.requestor.ae_title}")
        except SkippedInputError:
            # A PACS that forwards everything sends our results back. A refusal would make it retry.
            log.info("Ignored one of our own results")
        except TbscanError as error:
            log.error("Refused a film: %s", error)
            return _OUT_OF_RESOURCES
        return _SUCCESS

    entity = AE(settings.ae_title)
    entity.maximum_pdu_size = 2**20
    entity.add_supported_context(Verification)
    for kind in _FILM_CLASSES:
        entity.add_supported_context(kind, _lossless_first())
    server = entity.start_server(
        (settings.dicom_host, settings.dicom_port),
        block=False,
        evt_handlers=[(evt.EVT_REQUESTED, on_request), (evt.EVT_C_STORE, on_store)],
    )
    assert server
    return server


def _lossless_first() -> list[str]:
    """Of several syntaxes offered the receiver picks one, and it must not cost any detail."""
    lossy = (
        uid.JPEGBaseline8Bit,
        uid.JPEGExtended12Bit,
        uid.JPEGLSNearLossless,
        uid.JPEG2000,
        uid.HTJ2K,
    )
    return sorted(READABLE_SYNTAXES, key=lambda syntax: syntax in lossy)
