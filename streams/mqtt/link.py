"""A connection to a broker that mends itself, kept in a thread of its own.

Everything travels at QoS 0 in a clean session. A broker may drop messages at any QoS, so the peers
repeat what goes unanswered, and nothing needs to outlive a connection.
"""

import asyncio
import contextlib
import logging
import random
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import aiomqtt
from aiomqtt.exceptions import MqttConnectError

from vowelstream.streams.errors import InputError
from vowelstream.streams.mqtt.address import CA_FILE, PASSWORD, USERNAME, Address
from vowelstream.streams.mqtt.topics import new_id

TICK = 0.05
FIRST_RETRY, LAST_RETRY = 0.1, 5.0
KEEPALIVE = 20
LOGIN_REFUSED = (134, 135)

Report = Callable[[str], None]

# The client's log only repeats the failures that a link reports in its own words.
_SILENT = logging.Logger("mqtt", logging.CRITICAL)


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False


class Peer:
    """One side of a protocol, with no socket or clock of its own. The link's thread calls every method."""

    subscriptions: Sequence[str] = ()
    replies = True  # whether a message may make another due

    def connected(self, now: float) -> None:
        """The link has subscribed, for the first time or again."""

    def receive(self, message: Message, now: float) -> None:
        """Take a message from one of `subscriptions`."""

    def outgoing(self, now: float) -> Iterator[Message]:
        """What is due to be sent. Asked after each message, and every `TICK` seconds."""
        return iter(())

    def close(self) -> None:
        """The link has ended for good."""


class Link:
    """Carries messages for `peers` from `start` to `close`, reconnecting with backoff.

    `report` is told of each failure, and given `greeting` on first subscribing.

    Attributes:
        up: set while connected and subscribed.
    """

    def __init__(
        self, address: Address, peers: Sequence[Peer], report: Report = lambda _: None, greeting: str = ""
    ) -> None:
        self.address = address
        self.up = threading.Event()
        self._peers = peers
        self._routes = {topic: peer for peer in peers for topic in peer.subscriptions}
        self._report, self._greeting = report, greeting
        self._failure: Exception | None = None
        self._closing = False
        self._was_up = False
        self._due = asyncio.Event()
        self._loop = asyncio.SelectorEventLoop()  # aiomqtt cannot use Windows' default loop
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def start(self) -> "Link":
        self._thread.start()
        return self

    def wake(self) -> None:
        """Ask the peers for their messages now. Any thread may call this."""
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._due.set)

    def check(self) -> None:
        """Raise whatever ended the link: a refused login, or an exception from a peer."""
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """Send what is due, if connected, and disconnect."""
        self._closing = True
        self.wake()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                self._loop.set_exception_handler(lambda *_: None)  # aiomqtt abandons failed futures
                runner.run(self._stay_connected())
        except Exception as error:
            self._failure = error
        finally:
            for peer in self._peers:
                peer.close()

    async def _stay_connected(self) -> None:
        delay = FIRST_RETRY
        while not self._closing and not self._failure:
            try:
                await self._converse()
            except aiomqtt.MqttError as error:
                if self.up.is_set():
                    delay = FIRST_RETRY
                    self._report(f"Lost the broker at {self.address}. Reconnecting.")
                elif not self._was_up:
                    self._refuse_if_hopeless(error)
                    if delay == FIRST_RETRY:
                        self._report(f"Waiting for the broker at {self.address} ({error}).")
            finally:
                self.up.clear()
            retry = time.monotonic() + delay * random.uniform(0.5, 1)
            while time.monotonic() < retry and not self._closing:
                await asyncio.sleep(TICK)
            delay = min(2 * delay, LAST_RETRY)

    def _refuse_if_hopeless(self, error: aiomqtt.MqttError) -> None:
        if isinstance(error, MqttConnectError) and error.rc in LOGIN_REFUSED:
            raise InputError(
                f"The broker at {self.address} refused the login. Check {USERNAME} and {PASSWORD}."
            )
        if isinstance(error.__context__, ssl.SSLCertVerificationError):
            raise InputError(
                f"The certificate of {self.address} is not trusted: {error.__context__.verify_message}. "
                f"Check the host name, or set {CA_FILE} to the certificate that signed it."
            )

    async def _converse(self) -> None:
        async with self._client() as client:
            granted = await client.subscribe([(topic, 0) for topic in self._routes])
            if any(code != 0 for code in granted):
                raise InputError(f"The broker at {self.address} must let this user read vowelstream/#.")
            if self._was_up:
                self._report(f"Reconnected to {self.address}.")
            elif self._greeting:
                self._report(self._greeting)
            for peer in self._peers:
                peer.connected(time.monotonic())
            self._was_up = True
            self.up.set()
            # Messages bypass the client's queue, so waiting for one ends only when the connection does.
            lost = asyncio.ensure_future(anext(client.messages))
            sending = asyncio.ensure_future(self._send(client, lost))
            try:
                done, _ = await asyncio.wait([lost, sending], return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                lost.cancel()
                sending.cancel()

    async def _send(self, client: aiomqtt.Client, lost: "asyncio.Future[aiomqtt.Message]") -> None:
        while not lost.done() and not self._failure:
            last_round = self._closing
            self._due.clear()
            for peer in self._peers:
                for message in peer.outgoing(time.monotonic()):
                    await client.publish(message.topic, message.payload, retain=message.retain)
            if last_round:
                return
            timer = self._loop.call_later(TICK, self._due.set)
            await self._due.wait()
            timer.cancel()
        if lost.done():
            lost.result()

    def _client(self) -> aiomqtt.Client:
        deliver = self._deliver

        class Unqueued(asyncio.Queue[aiomqtt.Message]):
            """aiomqtt's queue either grows without bound or drops. With none, TCP holds the sender back."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                deliver(Message(item.topic.value, item.payload, item.retain))

        return aiomqtt.Client(
            self.address.host,
            self.address.port,
            username=self.address.username,
            password=self.address.password,
            tls_context=self.address.tls,
            identifier=f"vowels{new_id()}",
            keepalive=KEEPALIVE,
            queue_type=Unqueued,
            logger=_SILENT,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    def _deliver(self, message: Message) -> None:
        # amqtt sends a new client the retained messages of topics that it never asked for.
        if (peer := self._routes.get(message.topic)) and not self._failure:
            try:
                peer.receive(message, time.monotonic())
            except Exception as error:
                self._failure = error
            if peer.replies or self._failure:
                self._due.set()
