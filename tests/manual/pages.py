"""The manual's code blocks. Tests run those marked `sh` or `python`. A `console` block takes too
long, or changes the machine, so only its options are checked."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)
    return [text.replace("\\\n", " ") for kind, text in fenced if re.fullmatch(language, kind)]


def commands(page, language="sh", program="tbscan"):
    """The arguments of each line that calls `program`."""
    lines = (line for block in blocks(page, language) for line in block.splitlines())
    called = (line for line in lines if line.startswith(f"{program} "))
    return [shlex.split(line, comments=True)[1:] for line in called]


def replaced(arguments, old, new):
    return [argument.replace(old, str(new)) for argument in arguments]
