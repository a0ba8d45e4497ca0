"""Starts the dashboard as a process that is private to this machine and dies with its parent."""

import contextlib
import http.client
import importlib
import importlib.util
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vowelstream.streams.errors import InputError
from vowelstream.streams.mqtt.address import LOOPBACK

USUAL_PORT = 8501
START_SECONDS = 120
STOP_SECONDS = 3

SERVER_OPTIONS = {
    "server.headless": "true",
    "server.showEmailPrompt": "false",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "browser.serverAddress": LOOPBACK,
    "global.developmentMode": "false",
    "logger.hideWelcomeMessage": "true",
}


@dataclass(frozen=True)
class Dashboard:
    process: "subprocess.Popen[bytes]"
    port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=5)
            with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(connection):
                connection.request("GET", "/_stcore/health")
                if connection.getresponse().status == http.HTTPStatus.OK:
                    return
            time.sleep(0.1)
        raise InputError(f"The dashboard did not start on port {self.port}. Try another with --port.")


@contextlib.contextmanager
def dashboard_process(
    arguments: Sequence[str], port: int | None = None, host: str = LOOPBACK
) -> Iterator[Dashboard]:
    """Run dashboard/app.py with `arguments`, by default on port 8501 or else any that is free."""
    port = _free_port(host, port)
    options = SERVER_OPTIONS | {"server.address": host, "server.port": str(port)}
    flags = [f"--{name}={value}" for name, value in options.items()]
    # -P keeps the user's working folder off the import path.
    command = [sys.executable, "-P", "-m", __name__, "run", str(_app()), *flags, "--", *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            yield Dashboard(process, port)
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()


def _app() -> Path:
    spec = importlib.util.find_spec("vowelstream.dashboard")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).with_name("app.py")


def _free_port(host: str, wanted: int | None) -> int:
    for port in (USUAL_PORT, 0) if wanted is None else (wanted,):
        with contextlib.suppress(OSError, OverflowError), socket.create_server((host, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"The dashboard cannot use port {wanted} on {host}. Choose another with --port.")


def _serve() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Streamlit asks an outside service for this machine's address when a foreign page tries to connect.
    vars(importlib.import_module("streamlit.net_util")).update(
        get_external_ip=lambda: None, get_internal_ip=lambda: None
    )
    runpy.run_module("streamlit", run_name="__main__")


def _exit_with_parent() -> None:
    """The parent never writes to the pipe, and the system closes it however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    _serve()
