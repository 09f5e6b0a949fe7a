"""Where a run's lung masks come from: the built-in network, the user's network, or their masks."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from tbscan.ct.network_input import BUILT_IN_NETWORK
from tbscan.ct.severity.model import ModelFile
from tbscan.errors import TbscanError


@dataclass(frozen=True)
class LungSource:
    """`kind` is what results and severity models record."""

    kind: str = "built-in"
    network: Path = BUILT_IN_NETWORK
    masks: Path | None = None

    @classmethod
    def resolve(cls, lungs: Path | None) -> "LungSource":
        if lungs is None:
            return cls()
        if not lungs.exists():
            raise TbscanError(f"There are no lung masks at {lungs}.")
        if lungs.suffix.lower() != ".onnx":
            return cls("own masks", masks=lungs.absolute())
        digest = hashlib.sha256(lungs.read_bytes()).hexdigest()[:16]
        return cls(f"network {digest}", lungs.absolute())

    def check_scan_count(self, count: int) -> None:
        if self.masks and self.masks.is_file() and count > 1:
            raise TbscanError(f"One mask cannot serve {count} scans. Give --lungs a folder.")

    def check_model(self, model: ModelFile) -> None:
        if model.lungs != self.kind:
            raise TbscanError(
                f"The model was trained with the lung masks '{model.lungs}', and this run has "
                f"'{self.kind}'. Features depend on the masks: use --lungs as in training."
            )
