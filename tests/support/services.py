"""Real brokers and real vowelstream processes, on free loopback ports."""

import contextlib
import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
from paho.mqtt.publish import multiple

WINDOWS = sys.platform == "win32"
PATIENCE = 900 if WINDOWS else 300  # the learners are compiled when first used, and Wine is slow
TABLES = (
    "infants",
    "curves",
    "categories",
    "phones",
    "rules",
    "events",
    "confusion",
    "summary",
    "comparison",
)
SCRIPTS = sysconfig.get_path("scripts")
MAIN = "import sys; from vowelstream.simulation.cli.main import main; sys.exit(main())"
# Wine cannot send a console's keys to another process, so on Windows a command presses Ctrl-Break itself.
BREAK_ON_REQUEST = """
import os, signal, threading, time
def watch():
    while not os.path.exists(request := {request!r}):
        time.sleep(0.5)
    os.remove(request)
    signal.raise_signal(signal.SIGBREAK)
threading.Thread(target=watch, daemon=True).start()
"""


def program(name):
    """The path of a program that a test needs. On Windows, a test is skipped if it is not installed."""
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if WINDOWS and not path:
        pytest.skip(f"{name} is not installed")
    assert path, f"{name} is not installed"
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=PATIENCE):
    """Wait for `condition` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2 if WINDOWS else 0.02)  # under Wine, each look at a file is costly
    return value


def accepts(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def tables(folder):
    return {name: (Path(folder) / f"{name}.csv").read_bytes() for name in TABLES}


class Process:
    """A command that can be killed and started again. Its output gathers in the file `log`."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], Path(log), options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, **self.options
            )

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def interrupt(self):
        """Press Ctrl-C, and give the exit status."""
        if WINDOWS:
            Path(f"{self.log}.break").touch()
        else:
            self.popen.send_signal(signal.SIGINT)
        return self.wait()

    def restart(self):
        self.kill()
        self.start()

    def wait(self, seconds=PATIENCE):
        return self.popen.wait(seconds)

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    def says(self, text, seconds=PATIENCE):
        until(lambda: text in self.output or self.popen.poll() is not None, seconds)
        assert text in self.output, self.output

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def python(log, code, *arguments, **options):
    code = BREAK_ON_REQUEST.format(request=f"{log}.break") * WINDOWS + code
    return Process([sys.executable, "-P", "-c", code, *arguments], log, **options)


def vowelstream(log, *arguments, **options):
    return python(log, MAIN, *arguments, **options)


def mosquitto(folder, port, settings="allow_anonymous true"):
    """Mosquitto with its default queue sizes, once it is accepting connections."""
    command = program("mosquitto")
    config = Path(folder) / f"mosquitto-{port}.conf"
    config.write_text(
        f"user {getpass.getuser()}\nset_tcp_nodelay true\nlistener {port} 127.0.0.1\n{settings}\n"
    )
    config.with_suffix(".log").unlink(missing_ok=True)
    process = Process([command, "-c", config], config.with_suffix(".log"))
    process.says("running")
    return process


def mosquitto_pub(port, topic, lines, *options):
    """Send each of `lines`, which are bytes, as one message."""
    command = [program("mosquitto_pub"), "-h", "127.0.0.1", "-p", str(port), "-t", topic, "-l", *options]
    subprocess.run(command, input=b"\n".join(lines) + b"\n", check=True, timeout=PATIENCE)


def send(address, topic, payloads, qos=0, retain=False):
    """As an outside client, send each payload. Above QoS 0, the broker has them all when this returns."""
    if payloads:
        multiple([(topic, payload, qos, retain) for payload in payloads], address.host, address.port)
