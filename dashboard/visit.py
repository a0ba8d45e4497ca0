"""Which run one visitor is looking at. It is kept in the page's address, so a reload comes back to it."""

import threading
from typing import get_args

import streamlit as st

from vowelstream.dashboard.folders import is_run
from vowelstream.dashboard.launch import launch
from vowelstream.dashboard.registry import Registry
from vowelstream.dashboard.watch import Kind, Target

KINDS = get_args(Kind)


@st.cache_resource(show_spinner=False)
def registry() -> Registry:
    shared = Registry(launch())
    threading.Thread(target=shared.keep_sweeping, name="sweeper", daemon=True).start()
    if shared.launch.broker:
        threading.Thread(target=shared.streams.keep_following, name="follower", daemon=True).start()
    return shared


def target() -> Target | None:
    chosen: Target | None = st.session_state.get("target")
    chosen = chosen or _in_address() or _at_launch()
    if chosen:
        choose(chosen)
    return chosen


def own_target() -> Target | None:
    """The visitor's own simulation, even while the page shows another run."""
    own: Target | None = st.session_state.get("own")
    return own


def choose(chosen: Target) -> None:
    st.session_state["target"] = chosen
    if chosen.kind == "run":
        st.session_state["own"] = chosen
    if _in_address() != chosen:
        st.query_params.from_dict({chosen.kind: chosen.name})


def go_to(page: str) -> None:
    chosen = target()
    address: dict[str, str] = {chosen.kind: chosen.name} if chosen else {}
    st.switch_page(st.session_state["pages"][page], query_params=address)


def _in_address() -> Target | None:
    return next((Target(kind, st.query_params[kind]) for kind in KINDS if kind in st.query_params), None)


def _at_launch() -> Target | None:
    started = launch()
    if started.stream:
        return Target("stream", started.stream)
    return Target("folder", ".") if started.folder and is_run(started.folder) else None
