"""Every feature set by name. A set's module is imported only when the set is asked for."""

from pkgutil import resolve_name

from tbscan.errors import TbscanError
from tbscan.xray.features.base import FeatureSet

# name: "module:attribute" within this package
REGISTRY = {
    "texture": "texture:TEXTURE",
    "lbp": "lbp:LBP",
    "gist": "gist:GIST",
    "hog": "hog:HOG",
    "phog": "phog:PHOG",
    "bovw": "bovw:BOVW",
    "alexnet": "logits:ALEXNET",
    "googlenet": "logits:GOOGLENET",
    "inceptionv3": "logits:INCEPTIONV3",
    "xception": "logits:XCEPTION",
    "resnet50": "logits:RESNET50",
    "squeezenet": "logits:SQUEEZENET",
    "shufflenet": "logits:SHUFFLENET",
    "mobilenet": "logits:MOBILENET",
    "densenet": "logits:DENSENET",
    "pooled": "pooled:POOLED",
}


def feature_set(name: str) -> FeatureSet:
    if name not in REGISTRY:
        raise TbscanError(f"There is no feature set {name!r}. Choose from {', '.join(REGISTRY)}.")
    found: FeatureSet = resolve_name(f"{__package__}.{REGISTRY[name]}")
    return found
