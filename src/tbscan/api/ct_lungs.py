"""Where a run's lung masks come from: the built-in network, the user's network, or their masks."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tbscan.ct.network_input import BUILT_IN_NETWORK
from tbscan.ct.severity.model import ModelFile
from tbscan.errors import InputError, TbscanError
from tbscan.io.ct_nifti import SUFFIXES
from tbscan.io.ct_sources import ScanSource
from tbscan.io.volume import Volume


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

    def own_mask(self, scan: ScanSource, volume: Volume) -> np.ndarray | None:
        if self.masks is None:
            return None
        from tbscan.io.ct_masks import read_mask

        if path := self._mask_path(scan):
            return read_mask(path, volume)
        raise InputError(f"{self.masks} has no lung mask named {scan.identifier}.nii.gz.")

    def check_masks(self, scans: Iterable[ScanSource]) -> None:
        owners: dict[Path, str] = {}
        for scan in scans:
            if (path := self._mask_path(scan)) and owners.setdefault(path, scan.name) != scan.name:
                raise TbscanError(
                    f"The mask {path} cannot serve both {owners[path]} and {scan.name}. "
                    "Give --lungs a folder with a mask for each scan, named as that scan."
                )

    def _mask_path(self, scan: ScanSource) -> Path | None:
        """In a folder, a mask is named as `--masks` wrote it, or as its scan."""
        if self.masks is None or not self.masks.is_dir():
            return self.masks
        name = scan.identifier
        stems = f"{scan.output_name}-lungs", f"{scan.path.parent.name}/{name}", name
        paths = (self.masks / f"{stem}{suffix}" for stem in stems for suffix in SUFFIXES)
        return next((path for path in paths if path.is_file() and path != scan.path), None)

    def check_model(self, model: ModelFile) -> None:
        if model.lungs != self.kind:
            raise TbscanError(
                f"The model was trained with the lung masks '{model.lungs}', and this run has "
                f"'{self.kind}'. Features depend on the masks: use --lungs as in training."
            )
