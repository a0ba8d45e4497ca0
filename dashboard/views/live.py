"""The learners side by side, as they learn."""

from collections.abc import Hashable
from dataclasses import replace

import streamlit as st

from vowelstream.dashboard import boxes, display, session
from vowelstream.dashboard.launch import launch
from vowelstream.dashboard.monitor import Monitor, RunState
from vowelstream.dashboard.views import chart_options, header, orders
from vowelstream.simulation.charts import curves
from vowelstream.simulation.charts.catalogue import View, available, chart
from vowelstream.simulation.charts.contexts import context_names
from vowelstream.simulation.charts.vowels import vowel_charts
from vowelstream.simulation.cli import shell
from vowelstream.simulation.results.caveats import caveats
from vowelstream.simulation.results.cells import failures, summary_table
from vowelstream.simulation.results.finding import finding
from vowelstream.simulation.results.history import History, Knowledge
from vowelstream.simulation.storage.manifest import Manifest
from vowelstream.simulation.wording import counted

FAST_SECONDS = 0.35  # the first screen, which shows every token
SLOW_SECONDS = 1.5  # the rest, which changes only at checkpoints
MOST_RULES = 4
SIDE_BY_SIDE = 3  # more vowel charts than this go in two rows


def show() -> None:
    if session.target() is None:
        boxes.fragment(_await_stream, SLOW_SECONDS)() if launch().broker else _choose_a_run()
        return
    monitor = header.current()
    if monitor is None:
        return
    run = monitor.read(0)
    fast: float | None = FAST_SECONDS
    slow: float | None = SLOW_SECONDS
    if _is_final(run):  # but another tab may reset it, or its stream may get a new listener
        fast, slow = None if monitor.target.kind == "folder" else SLOW_SECONDS, None
    top, view = st.container(key="first-screen"), View()
    if run.history:
        with st.container(horizontal=True, vertical_alignment="bottom", key="choices"):
            log = chart_options.log_scale()
            view = replace(chart_options.vowel_view(run.history.manifest, _contexts(run)), log=log)
    with top:
        boxes.fragment(_first_screen, fast)(monitor, view, _layout(run))
    if run.history:
        boxes.fragment(_below, slow)(monitor, view.log)


def _choose_a_run() -> None:
    session.go_to("saved" if launch().folder else "set up")


def _await_stream() -> None:
    streams = session.registry().streams
    if known := streams.known():
        session.show(known[0])
        st.rerun()
    if streams.trouble:
        display.notice(streams.trouble, "trouble")
        return
    display.notice(
        f"Nothing is listening on {launch().broker} yet. This page shows the first stream that "
        "is served there. Meanwhile, Set up starts a simulation of your own."
    )


def _is_final(run: RunState) -> bool:
    return run.is_whole or run.status.state == "failed"


def _contexts(run: RunState) -> list[str]:
    knowledge = run.history if run.history and len(run.history.recent) else run.now
    return context_names(knowledge.recent) if knowledge else []


def _layout(run: RunState) -> Hashable:
    """When this changes, so do the parts of the page that do not redraw themselves."""
    manifest = run.history and run.history.manifest
    return manifest and (manifest.input_hash, manifest.settings), bool(_contexts(run)), _is_final(run)


def _first_screen(monitor: Monitor, view: View, layout: Hashable) -> Hashable:
    press = orders.carry_out(monitor.target)
    run = monitor.read(view.infant)
    if _layout(run) != layout or header.is_replaced(monitor):
        st.rerun()
    header.show(monitor, run)
    _counts_and_vowels(monitor, run, view)
    return press, run.status.state, run.tokens


def _counts_and_vowels(monitor: Monitor, run: RunState, view: View) -> None:
    history = run.history
    if history is None:
        trouble = run.status.state in ("lost", "failed")
        display.notice(header.explanation(monitor, run) or "No tokens yet.", "trouble" if trouble else "calm")
        return
    left, right = st.columns([9, 14], gap="medium")
    with left:
        figure = curves.counts(history, view.log, run.now)
        display.heading(figure.title, f"by {counted(history.manifest.settings.infants, 'infant')}")
        display.draw(figure, "tall", "Category counts")
        display.text(display.once(history, "finding", lambda: finding(history)), "verdict")
        scored = bool(history.manifest.source.phonemes)
        display.text(figure.caption + f" {curves.PAIRWISE_F}" * scored, "caption")
    with right:
        _vowels(monitor, run.now if run.now and run.now.details else history, view)


def _vowels(monitor: Monitor, knowledge: Knowledge, view: View) -> None:
    learners, infant = curves.compared(knowledge.manifest), view.infant
    plane, extents = view.plane(knowledge.manifest.source), monitor.extents(knowledge, infant)
    figures = vowel_charts(knowledge, learners, plane, infant, extents=extents)
    traits = knowledge.manifest.traits
    lexical = next((figure for figure in figures if traits[figure.title].words), None)
    if lexical and len(figures) == SIDE_BY_SIDE:  # its words need the room
        others, own = st.columns([2, 3])
        places = [(own, True) if figure is lexical else (others, False) for figure in figures]
    else:
        roomy = len(figures) <= SIDE_BY_SIDE
        across = len(figures) if roomy else (len(figures) + 1) // 2
        places = [(cell, roomy) for _ in range(2) for cell in st.columns(across)]
    for figure, (cell, roomy) in zip(figures, places, strict=False):
        with cell:
            learner = figure.title
            display.learner_heading(
                knowledge.manifest, learner, _inventory_in_brief(knowledge, learner, infant)
            )
            display.draw(figure, "tall" if roomy else "half", f"Vowels of {learner}")
            if roomy:
                display.lines(_rules_in_brief(knowledge, learner, infant), "rules")
    display.text(f"Infant {infant}. {figures[0].caption}", "caption")


def _rules_in_brief(knowledge: Knowledge, learner: str, infant: int) -> list[str]:
    if not knowledge.manifest.traits[learner].rules:
        return []
    lines = knowledge.describe_rules(learner, infant)
    if len(lines) <= MOST_RULES:
        return lines or ["No rules."]
    clearest = knowledge.describe_rules(learner, infant, clearest=MOST_RULES - 1)
    return [*clearest, f"The clearest of {len(lines)} rules. One infant has them all."]


def _inventory_in_brief(knowledge: Knowledge, learner: str, infant: int) -> str:
    held = [one for one in knowledge.details if (one.learner, one.infant) == (learner, infant)]
    if not held or not held[-1].categories:
        return "no categories yet"
    phones = f" from {counted(len(held[-1].phones), 'phone')}" * bool(held[-1].phones)
    return counted(len(held[-1].categories), "category") + phones


def _below(monitor: Monitor, log: bool) -> Hashable:
    run = monitor.read()
    if run.history is None or run.status.manifest is None:
        return None
    history, source = run.history, run.history.manifest.source
    names = [name for name in ("scores", "shifts", "discrimination") if name in available(source)]
    st.divider()
    for name, column in zip(names, st.columns(len(names), gap="medium"), strict=True):
        with column:
            _curve(history, name, log)
    st.divider()
    if not history.curves.empty:
        display.heading("The cohort so far", f"after {counted(history.infants['tokens'].max(), 'token')}")
        display.table(display.once(history, "summary", lambda: summary_table(history)))
        display.lines(failures(history))
        if "sources" in available(source):
            _sources(history, log)
    manifest = run.status.manifest
    if manifest.command:
        display.heading("Repeat this run")
        display.command(monitor.setup.command if monitor.setup else _into_a_new_folder(manifest))
    skipped = [
        f"{counted(count, 'message')} skipped: {reason}." for reason, count in manifest.skipped.items()
    ]
    display.text(" ".join([source.note, *caveats(manifest), *skipped]), "caption")
    return run.status.state, run.tokens


def _sources(history: History, log: bool) -> None:
    figure = display.once(history, ("sources", log), lambda: chart("sources", history, View(log)))
    display.heading(figure.title, level=2)
    display.draw_panels(history.manifest, figure, "medium", "Sources", across=3)
    display.text(figure.caption, "caption")


def _into_a_new_folder(manifest: Manifest) -> str:
    words = manifest.command.rpartition(" --out ")[0] or manifest.command
    folder = shell.new_folder(manifest.source.name, manifest.command + manifest.input_hash)
    return f"{words} --out {folder}"


def _curve(history: History, name: str, log: bool) -> None:
    source, above = history.manifest.source, st.container()
    with st.container(horizontal=True):
        view = chart_options.curve_view(name, source, log)
    figure = display.once(history, (name, view), lambda: chart(name, history, view))
    with above:
        display.heading(figure.title)
        display.draw(figure, "medium", name.capitalize())
    display.text(figure.caption, "caption")
