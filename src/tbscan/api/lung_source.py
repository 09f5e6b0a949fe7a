"""Where a job's lung masks come from: a network, or the user's own files."""

from dataclasses import dataclass
from pathlib import Path

from tbscan.api.paths import PathName
from tbscan.errors import TbscanError
from tbscan.io.annotations import MaskFolders, union_of_masks
from tbscan.io.radiograph import Radiograph
from tbscan.xray.intake import Intake, take_in
from tbscan.xray.lungs import LungFinder


@dataclass(frozen=True)
class LungSource:
    """With `masks`, the network still goes into a trained model, which screens with it."""

    finder: LungFinder
    masks: MaskFolders | None = None

    @classmethod
    def of(cls, lungs: PathName | None, default: LungFinder | None = None) -> "LungSource":
        """`lungs` is a lung network's file, a folder of masks, or None."""
        if lungs and not Path(lungs).is_dir():
            return cls(LungFinder.load(Path(lungs)))
        masks = MaskFolders(Path(lungs).absolute()) if lungs else None
        return cls(default or LungFinder.load(), masks)

    @property
    def name(self) -> str:
        return "the user's own masks" if self.masks else f"{self.finder.name}, {self.finder.digest}"

    def take_in(self, film: Radiograph, path: Path, checks: bool) -> Intake:
        if self.masks is None:
            return take_in(film, self.finder, checks=checks)
        if not (own := self.masks.of(path)):
            raise TbscanError(
                f"The folder of lung masks has none for {path}. Add one of that name."
            )
        return take_in(film, self.finder, union_of_masks(own), checks)
