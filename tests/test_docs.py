"""The README and the manual: examples run, command lines parse, and links lead somewhere."""

import re
import shlex
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest

from vowelstream.simulation.cli.main import build_parser, main
from vowelstream.streams.language.files import parse_language

ROOT = Path(__file__).parents[1]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:uv run (?:--\S+ (?:audio |dask )?)*)?vowelstream ([a-z-].*)", re.MULTILINE)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page):
    """Each fenced block, as its language and its text."""
    return FENCE.findall(page.read_text(encoding="utf-8"))


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def commands(text):
    """The arguments of each vowelstream command, with its [optional] parts put in."""
    lines = COMMAND.findall(text.replace("\\\n", " "))
    return [shlex.split(re.sub(r"[][]", "", line), comments=True) for line in lines]


def follow(page, capsys):
    """Run a page's examples in order. Yields what one printed, and the ```text block after it, if any."""
    found, names = blocks(page), {"__name__": "__main__"}
    for (language, text), (following, shown) in zip(found, [*found[1:], ("", "")], strict=True):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh" and page == TUTORIAL:
            assert [main(words) for words in commands(text)] == [0] * len(text.splitlines())
        else:
            continue
        printed = capsys.readouterr().out
        if following == "text":
            yield printed, shown


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@each([page for page in PAGES if page != TUTORIAL and "python" in dict(blocks(page))])
def test_examples_run_and_print_what_is_shown(page, empty_folder, capsys):
    for printed, shown in follow(page, capsys):
        assert printed == shown


def test_the_tutorial_leads_from_a_table_to_a_figure(empty_folder, capsys):
    [(printed, shown)] = follow(TUTORIAL, capsys)
    assert printed.startswith(shown)
    assert (empty_folder / "vowels.png").read_bytes().startswith(b"\x89PNG")
    assert (empty_folder / "scores.pdf").read_bytes().startswith(b"%PDF")
    rules = pd.read_csv("runs/first/rules.csv").query("learner == 'single-stage'")
    assert rules.groupby("infant")["name"].agg(set).tolist() == [{"i", "a", "u"}] * 5
    assert pd.read_csv("runs/control/rules.csv").empty


def test_the_example_language_is_a_language():
    example = next(text for language, text in blocks(ROOT / "docs" / "languages.md") if language == "toml")
    assert parse_language(example).phones() == {"i": "i", "e": "i", "a": "a"}


@each(PAGES)
def test_command_lines_parse(page):
    parser = build_parser()
    for language, text in blocks(page):
        for words in commands(text) if language in ("", "sh", "console") else []:
            assert parser.parse_args(["1" if word == "N" else word for word in words]).command


@each(PAGES)
def test_commands_named_in_passing_have_the_options_given(page, capsys):
    parser = build_parser()
    for span in re.findall(r"`([^`]+)`", prose(page)):
        for words in commands(" ".join(span.split())):
            with pytest.raises(SystemExit) as stop:
                parser.parse_args([words[0], "--help"])
            assert stop.value.code == 0, span
            known = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
            assert {word for word in words if word.startswith("--")} <= known, span


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
