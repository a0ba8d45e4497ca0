"""Where a broker is, and how to log in to it."""

import os
import ssl
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from vowelstream.streams.errors import InputError

USERNAME = "VOWELSTREAM_MQTT_USERNAME"
PASSWORD = "VOWELSTREAM_MQTT_PASSWORD"
CA_FILE = "VOWELSTREAM_MQTT_CA_FILE"
LOOPBACK = "127.0.0.1"
PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Address:
    """A broker. It prints as its URL, which never holds a secret."""

    host: str
    port: int
    tls: ssl.SSLContext | None = field(default=None, repr=False)
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Read `mqtt://HOST:PORT` or `mqtts://HOST:PORT`, and take the login from the environment."""
        # No message repeats the URL, since a mistaken one may hold a password.
        if "@" in url:
            raise InputError(f"A broker URL cannot hold a login. Set {USERNAME} and {PASSWORD} instead.")
        malformed = InputError("Give the broker as mqtt://HOST:PORT, or as mqtts://HOST:PORT for TLS.")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            raise malformed from None
        if parts.scheme not in PORTS or not host or port == 0 or parts.path.strip("/") or parts.query:
            raise malformed
        username, password = os.environ.get(USERNAME) or None, os.environ.get(PASSWORD) or None
        if password and not username:
            raise InputError(f"{PASSWORD} is set but {USERNAME} is not. Set both.")
        tls = _tls_context() if parts.scheme == "mqtts" else None
        return cls(host, port or PORTS[parts.scheme], tls, username, password)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def _tls_context() -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=os.environ.get(CA_FILE) or None)
    except OSError as error:
        raise InputError(f"{CA_FILE} must name a PEM certificate file: {error.strerror}.") from None
