import re

import pytest
from typer.main import get_command

from tbscan.cli import app
from tests.manual.pages import PAGES, commands


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_in_the_manual_exists(page):
    for arguments in commands(page, r"\w*"):
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in arguments if word.startswith("-")} <= known | {"--help"}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    file = PAGES[page]
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", file.read_text("utf-8")):
        target = file.parent / path if path else file
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            }
