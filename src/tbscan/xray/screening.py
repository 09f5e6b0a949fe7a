"""One film to one decision."""

from tbscan.errors import InputError, TbscanError
from tbscan.io.radiograph import Radiograph
from tbscan.xray import backbone, quality
from tbscan.xray.assessment import Assessment
from tbscan.xray.detector import heat_map
from tbscan.xray.intake import take_in
from tbscan.xray.model import XrayModel
from tbscan.xray.settings import ScreeningSettings
from tbscan.xray.zones import zones


class Screener:
    def __init__(self, settings: ScreeningSettings) -> None:
        self.settings = settings
        self.model = XrayModel.load(settings.model_path)
        if self.model.digest != settings.model_digest:
            raise TbscanError(f"{settings.model_path} was replaced during the run. Start again.")

    def assess(self, film: Radiograph) -> Assessment:
        if reason := quality.check_age(film.tags.age, self.settings.min_age):
            return Assessment("review", reason=reason)
        try:
            intake = take_in(film, self.model.lungs)
        except InputError as refusal:
            return Assessment("review", reason=str(refusal))
        chest = intake.chest
        score, logits = self.model.scorer(lambda one: one.extract(chest))
        refer = score >= self.settings.threshold
        if not refer and (reason := quality.check_before_clearing(chest.lungs)):
            return Assessment("review", reason=reason)
        heat = None if logits is None else heat_map(logits, backbone.see(chest).thorax)
        return Assessment(
            "refer" if refer else "no_referral",
            score,
            zones=zones(heat, chest.lungs, intake.mirrored) if refer and heat is not None else "",
            correction=intake.correction,
            placement=intake.placement,
            lungs=chest.lungs,
            heat=heat,
        )
