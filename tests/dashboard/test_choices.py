"""The model behind the pages, with no browser."""

import shlex
import subprocess
import sys
from dataclasses import replace

import pytest
from support.services import WINDOWS

from vowelstream.dashboard.choices import Choices
from vowelstream.dashboard.form import Form
from vowelstream.dashboard.launch import Launch
from vowelstream.dashboard.monitor import Target
from vowelstream.dashboard.registry import Registry
from vowelstream.dashboard.setups import Setup
from vowelstream.dashboard.views.option_boxes import explained
from vowelstream.simulation.cli import shell
from vowelstream.simulation.cli.cohort_options import run_words
from vowelstream.simulation.settings import Settings
from vowelstream.streams.errors import InputError
from vowelstream.streams.opening import SourceOptions, Upload

AWKWARD = [
    "my vowels.csv",
    "a,b",
    "km=m:K(n=3)",
    'x=single-stage(shifts="shared")',
    "it's",
    "a&b",
    "",
    "C:\\a b\\",
]


def test_the_address_holds_the_run_and_the_view():
    choices = Choices(view={"infant": "3", "overlay": "folder:b"})
    choices.show(Target("run", "secret"))
    again = Choices.from_address(choices.address())
    assert (again.target, again.own, again.view) == (choices.target, choices.target, choices.view)
    assert Choices().own != Choices().own


def test_a_form_gives_back_the_setup_that_it_was_made_from():
    options = SourceOptions(context=("a,b",), gold="none", vowels=("i", "a"), recode={"AH0": "ə"})
    setup = Setup("my vowels.csv", options, Settings({"k m": "m:K(n=3)"}, infants=3, tokens=9, seed=7))
    form = Form.of(setup)
    assert Setup(form.source.origin, form.source.source_options(), form.settings(True)) == setup
    words = run_words(setup.source, options, setup.settings)
    assert Setup.from_command(shlex.join([*words, "--out", "x"])) == setup
    assert Setup.from_command("vowelstream run - --out x") is None


def test_a_second_source_is_opened_and_written_as_the_command_line_has_it():
    form = Form.of(Setup())
    form.design.use, form.design.percent, form.design.percent_held_out = "mix", 30, 25.0
    setup = form.input()
    assert "--hold-out 0.25 --mix=kalaallisut:0.3" in setup.command
    given = Setup.from_command(setup.command)
    assert given.open().info == setup.open().info == Form.of(given).input().open().info
    assert Form.of(setup).input() == setup
    form.design.second.uses_files = True
    with pytest.raises(InputError, match="no files yet"):
        form.input()


def test_each_language_keeps_its_own_edits_and_shares_add_up():
    source = Form.of(Setup()).source
    source.set_share({"i": 0.5, "a": 0.2, "u": 0.3}, "i", 100)
    source.set_share(source.options["frequencies"], "i", 20)
    source.language = "turkish"
    assert source.source_options() == SourceOptions()
    source.language = "inuktitut"
    assert source.source_options().frequencies == {"i": 0.2, "a": 0.4, "u": 0.4}


def test_a_link_to_a_form_gives_a_copy_until_it_is_abandoned():
    registry, form = Registry(Launch()), Form.of(Setup())
    registry.keep_form(form)
    copy = registry.copy_of_form(form.key)
    copy.source.set("overlap", 2.0)
    assert copy.key != form.key and not form.source.options
    registry.sweep(-1)
    assert registry.copy_of_form(form.key) is None


def test_uploads_are_read_as_a_folder_and_written_nowhere_else(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    rows = b"F1,F2\n" + b"".join(b"%d,%d\n" % (300 + n, 2000 - n) for n in range(20))
    setup = Setup((Upload("a.csv", rows), Upload("../../b.csv", rows)))
    assert setup.columns()[:2] == ["F1", "F2"] and setup.open().info.name == "uploads"
    assert list(tmp_path.iterdir()) == [] and not (tmp_path.parent / "b.csv").exists()
    other = replace(setup, source=(Upload("a.csv", rows + b"1,2\n"), setup.source[1]))
    assert setup.command.partition("--out")[0] == other.command.partition("--out")[0]
    assert setup.command != other.command


def test_a_message_names_boxes_and_says_where_they_are():
    assert explained(InputError("Give --gold or --rows tokens, not --unheard-of.")) == (
        "Give “Phoneme” or “Rows” tokens, not --unheard-of. “Rows” is under Reading a corpus."
    )


def test_a_command_reaches_the_program_through_this_systems_shell():
    words = AWKWARD + ["$HOME", "`a`", "hi!", "5%", "\\\\"] * (not WINDOWS)
    line = shell.joined([sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))", *words])
    assert subprocess.run(line, shell=True, capture_output=True, text=True).stdout.strip() == ascii(words)


def test_usual_words_are_quoted_alike_for_every_shell():
    words = [word for word in AWKWARD if not set(word) & set('"\\')]
    assert shell.joined(words, windows=True) == shell.joined(words, windows=False)
    assert shlex.split(shell.joined(words)) == words
    assert (
        shell.joined(['a="b"', "C:\\runs", "C:\\a b\\"], windows=True) == '"a=""b""" C:\\runs "C:\\a b\\\\"'
    )


@pytest.mark.parametrize("name", ["inuktitut", "../my vowels.csv.gz", "<>"])
def test_a_command_under_uv_says_so(name, monkeypatch):
    monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    *_, folder = words = shlex.split(shell.as_launched(Setup(name).command), posix=not WINDOWS)
    assert words[1:4] == ["run", "vowelstream", "run"]
    assert folder.partition("-")[0] in ("runs/inuktitut", "runs/my", "runs/run")
