"""The manual's examples: run where a laptop can, and otherwise checked against the command line."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from tbscan.cli import app
from tbscan.xray.recipe import load_recipe
from tbscan.xray.settings import ScreeningSettings
from tests.clinic import tbscan
from tests.films import another_patient, save_picture

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [text.replace("\\\n", " ") for kind, text in fenced if re.fullmatch(language, kind)]


def commands(page, language):
    lines = (line for block in blocks(page, language) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tbscan ")]


@pytest.fixture
def desk(chest_film, tmp_path, monkeypatch):
    """The files that the examples name. The patients are synthetic."""
    save_picture(tmp_path / "films" / "0.png", chest_film)
    for number in range(14):
        folder = tmp_path / "labelled" / ("tb" if number % 2 else "normal")
        save_picture(folder / f"{number}.png", another_patient(chest_film, number, number % 2))
    model = ScreeningSettings.resolve().model_digest
    scores = np.linspace(20, 80, 200).round(1)
    rows = [f"{number}.png,{score},45,{model}" for number, score in enumerate(scores)]
    (tmp_path / "screened.csv").write_text("\n".join(["file,score,threshold,model", *rows]))
    rows = [f"{number}.png,{int(score > 55)}" for number, score in enumerate(scores)]
    (tmp_path / "tests.csv").write_text("\n".join(["file,label", *rows]))
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", ["screening", "calibration", "training"])
def test_the_commands_run(page):
    examples = commands(ROOT / "docs" / f"{page}.md", "sh")
    assert examples
    for arguments in examples:
        done = tbscan(*arguments)
        assert done.returncode == 0, done.stderr


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", ["python", "xray-methods"])
def test_the_python_examples_run(page):
    examples = blocks(ROOT / "docs" / f"{page}.md", "python")
    assert examples
    for example in examples:
        exec(example, {})


def test_the_example_recipe_loads(tmp_path):
    (tmp_path / "mine.toml").write_text(*blocks(ROOT / "docs" / "training.md", "toml"))
    assert load_recipe(tmp_path / "mine.toml").detector == load_recipe("default").detector


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_in_the_manual_exists(page):
    for arguments in commands(page, r"\w*"):
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in arguments if word.startswith("-")} <= known | {"--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            }
