"""Self-contained, printable HTML pages. Templates extend `base.html`."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from tbscan import __version__
from tbscan.batch.rows import storable
from tbscan.io.atomic import write_atomically
from tbscan.report.notices import LOW_SCORE, RESEARCH_ONLY

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tbscan.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        version=__version__, research_only=RESEARCH_ONLY, low_score=LOW_SCORE
    )
    return environment


def render_page(template: str, /, **values: Any) -> str:
    """`template` is a file name in `report/templates`. All values are escaped."""
    return storable(_templates().get_template(template).render(values))


def write_page(path: Path, template: str, /, **values: Any) -> None:
    write_atomically(path, render_page(template, **values).encode())


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def encode_image(image: "np.ndarray", *, lossless: bool = False) -> bytes:
    """JPEG, or PNG if `lossless`, of a uint8 picture: grey, RGB or (as PNG) RGBA."""
    from PIL import Image

    saved = io.BytesIO()
    Image.fromarray(image).save(saved, "PNG" if lossless else "JPEG", quality=85, compress_level=3)
    return saved.getvalue()


def image_uri(image: "np.ndarray", *, lossless: bool = False) -> str:
    media_type = "image/png" if lossless else "image/jpeg"
    return data_uri(encode_image(image, lossless=lossless), media_type)


def new_figure(width: float = 6.4, height: float = 4.2) -> "Figure":
    """In inches. It is not known to pyplot, so it needs no display and no closing."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def figure_uri(figure: "Figure") -> str:
    saved = io.BytesIO()
    figure.savefig(saved, format="png", dpi=130)
    return data_uri(saved.getvalue(), "image/png")
