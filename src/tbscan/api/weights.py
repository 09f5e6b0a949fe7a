"""Prepares a machine that will have no network."""

from collections.abc import Iterable
from pathlib import Path

from tbscan.api.paths import PathName
from tbscan.errors import TbscanError
from tbscan.nets.imagenet import ARCHITECTURES, bound_graph
from tbscan.nets.weights import weights_folder
from tbscan.xray import backbone
from tbscan.xray.recipe import RECIPES, load_recipe


def fetch(folder: PathName | None = None, networks: Iterable[str] = ()) -> Path:
    """Download what the built-in recipes need, and any other `networks`. Returns the folder."""
    target, wanted = Path(folder or weights_folder()), set(networks)
    if unknown := wanted - set(ARCHITECTURES):
        raise TbscanError(
            f"There is no network '{unknown.pop()}'. Choose from {', '.join(ARCHITECTURES)}."
        )
    wanted |= {name for path in RECIPES.glob("*.toml") for name in load_recipe(path).sets}
    wanted.add(backbone.NETWORK)
    for name in sorted(wanted & set(ARCHITECTURES)):
        bound_graph(name, target)
    return target
