import io
import re
import shlex

import pandas as pd
from playwright.sync_api import expect
from support import hostile
from support.browser import CHART, LAPTOP, serving
from support.services import accepts, free_port, until, vowelstream

from vowelstream.simulation.cli.main import main

SETTLE_MS = 1000  # a few redraws


def test_a_simulation_plays_pauses_steps_and_survives_a_reload(dashboard, visit):
    tab = visit(dashboard)
    tab.start(infants=4, tokens=100_000)
    tab.hears(12)
    early = tab.curves()
    tab.page.evaluate(f"document.querySelectorAll('{CHART} svg').forEach(svg => svg.dataset.first = 1)")
    boxes = [tab.page.locator(CHART).nth(place).bounding_box() for place in range(3)]
    assert all(box["y"] + box["height"] < LAPTOP["height"] - 150 for box in boxes)
    assert "Tokens heard" in tab.page.locator(CHART).first.text_content()

    tab.pick("Pace", "1,000 a second")
    tab.hears(1000)
    tab.press("Pause")
    tab.reaches("Paused")
    tab.page.wait_for_timeout(SETTLE_MS)
    tokens, held = tab.tokens, tab.curves()
    assert held != early
    assert tab.page.locator(f"{CHART} svg[data-first]").count() >= 3, "a chart was rebuilt, which flickers"
    assert [tab.page.locator(CHART).nth(place).bounding_box() for place in range(3)] == boxes

    other = visit(dashboard, color_scheme="dark")
    other.start(infants=2, tokens=20)
    other.reaches("Finished")
    assert (tab.tokens, tab.curves()) == (tokens, held)

    tab.page.reload()
    tab.reaches("Paused")
    until(lambda: tab.curves() == held, 20)
    tab.press("Step")
    tab.hears(tokens + 1)
    assert tab.tokens == tokens + 1
    tab.press("Reset")
    expect(tab.page.locator(".tokens")).to_have_text("0")
    tab.press("Start")
    tab.hears(100)
    tab.press("Pause")
    assert other.tokens == 20


def test_the_command_on_the_page_repeats_a_watched_run_exactly(dashboard, visit, tmp_path):
    tab = visit(dashboard)
    tab.pick("Language", "Kalaallisut")
    tab.sees("run kalaallisut")
    for slider, option in (("Shift size", "--shift-size 1.05"), ("Frequency of phoneme 1", "--frequencies")):
        tab.page.get_by_role("slider", name=slider).press("ArrowRight")
        tab.sees(option)
    tab.start(infants=2, tokens=1500)
    tab.pick("Pace", "1,000 a second")
    tab.reaches("Finished")
    command = shlex.split(tab.page.locator("[data-testid=stCode] code").inner_text())
    assert main([*command[1:-1], str(tmp_path)]) == 0

    tab.open("Saved runs")
    assert tab.download("CSV") == (tmp_path / "curves.csv").read_bytes()
    tab.page.get_by_label("Folder name").fill("kept")
    tab.press(re.compile("^Save$"))
    tab.sees("Saved in")
    for name in ("rules.csv", "events.csv"):
        assert (dashboard.folder / "runs/kept" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_uploads_are_confirmed_and_their_labels_stay_text(dashboard, visit):
    tab = visit(dashboard)
    tab.upload("empty.csv", b"F1,F2\n")
    expect(tab.page.locator(".notice.trouble")).to_contain_text("empty.csv")
    expect(tab.page.get_by_role("button", name="Start")).to_be_disabled()

    tab = visit(dashboard)
    tab.upload(hostile.NAME, hostile.hostile_table().to_csv(index=False).encode())
    expect(tab.page.locator(".notice.trouble")).to_contain_text(hostile.NAME)
    for label, column in (*(("Features", name) for name in hostile.FEATURES), ("Contexts", hostile.CONTEXT)):
        tab.pick(label, column)
        tab.page.keyboard.press("Escape")
        expect(tab.page.locator(".lines")).to_contain_text(column)
    tab.start(infants=2, tokens=3000)
    tab.pick("Pace", "Full speed")
    tab.reaches("Finished")
    expect(tab.page.locator("h1.run")).to_contain_text(hostile.NAME)
    expect(tab.page.locator(CHART).nth(1)).to_contain_text(hostile.FEATURES[1])
    tab.page.locator(CHART).nth(1).locator("text", has_text="![x]").first.hover(force=True)
    expect(tab.page.locator("#vg-tooltip-element")).to_contain_text(hostile.FEATURES[0])
    tab.open("One infant")
    for label in (hostile.IMAGE, hostile.SCRIPT, hostile.CONTEXT):
        tab.sees(label)
    assert tab.page.locator("[data-testid=stMain] :is(img, script)").count() == 0


def test_one_infant_is_shown_as_it_was_at_each_age(dashboard, visit):
    run = dashboard.folder / "runs/inuktitut"
    curves = pd.read_csv(run / "curves.csv").query("learner == 'single-stage' and infant == 1")
    tab = visit(dashboard, "infant?folder=runs/inuktitut")
    tab.enter("Infant", 1)
    tab.sees("Infant 1")
    rows = tab.page.locator(".inventory").first.locator("tbody tr")
    expect(rows).to_have_count(int(curves["categories"].iloc[-1]))
    events = pd.read_csv(run / "events.csv").query("learner == 'single-stage' and infant == 1")
    expect(tab.page.locator(".changes").first.locator("tbody tr")).to_have_count(len(events))
    tab.page.get_by_role("slider").press("Home")
    tab.sees(f"pairwise F {curves['pairwise_f'].iloc[0]:.2f}")
    expect(rows).to_have_count(int(curves["categories"].iloc[0]))


def test_saved_runs_are_overlaid_and_downloaded(dashboard, visit):
    tab = visit(dashboard, "saved")
    tab.enter("Open another folder", "nowhere")
    tab.sees("There is no run in nowhere.")
    tab.enter("Open another folder", dashboard.folder / "runs/kalaallisut")
    expect(tab.page).to_have_url(re.compile("kalaallisut"))
    tab.pick("Table", "categories")
    tab.page.wait_for_timeout(SETTLE_MS)
    saved = pd.read_csv(dashboard.folder / "runs/kalaallisut/categories.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(tab.download("CSV"))), saved)
    tab.pick("Overlay with", "runs/inuktitut")
    expect(tab.page.locator(CHART)).to_contain_text("B: two-stage")
    assert b"A: Kalaallisut (synthetic)" in tab.download("SVG")
    assert tab.download("PDF").startswith(b"%PDF")
    assert tab.download("PNG").startswith(b"\x89PNG")


def test_a_page_with_nothing_to_show_says_why(dashboard, visit):
    tab = visit(dashboard, "?run=forgotten")
    tab.sees("This simulation is gone")
    tab.page.goto(f"{dashboard.url}/?stream=any")
    tab.sees("start the dashboard with --broker")


def test_a_stream_is_found_followed_lost_and_ended(visit, tmp_path):
    port = free_port()
    url = f"mqtt://127.0.0.1:{port}"
    stream = ["--stream", "class", "--broker", url]
    with (
        vowelstream(tmp_path / "broker.log", "broker", "--port", port) as broker,
        vowelstream(tmp_path / "listen.log", "listen", *stream, "--out", tmp_path / "run", "--infants", 2),
        serving(tmp_path, "dashboard", "--broker", url) as server,
    ):
        tab = visit(server)
        tab.sees("Start a publisher on this stream.")
        publish = ["publish", "inuktitut", *stream, "--tokens", 2000, "--rate", 400]
        with vowelstream(tmp_path / "publish.log", *publish):
            tab.hears(100)
            broker.kill()
            tab.reaches("No connection")
            assert tab.curves()
            assert tab.page.get_by_role("button", name="Pause").count() == 0
            broker.start()
            until(lambda: accepts(port))
            tab.sees("The stream has ended.")
        late = visit(server, "?stream=class")
        late.sees("After 2,000 tokens")
        until(lambda: late.curves() == tab.curves(), 20)
