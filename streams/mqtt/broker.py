"""The embedded broker: amqtt, on loopback only, kept from dropping or hoarding messages."""

import asyncio
import contextlib
import logging
import socket
import threading
from collections.abc import Iterator

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.session import Session

from vowelstream.streams.errors import InputError
from vowelstream.streams.mqtt.address import LOOPBACK, Address

STALL_SECONDS = 10.0


@contextlib.contextmanager
def embedded_broker(port: int = 0) -> Iterator[Address]:
    """Run a broker in a background thread. Port 0 takes any free port."""
    try:
        listening = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"The broker cannot use port {port} ({error}). Choose another with --port."
        ) from None
    address = Address(LOOPBACK, listening.getsockname()[1])
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    loop, stop = asyncio.SelectorEventLoop(), asyncio.Event()
    loop.set_exception_handler(lambda *_: None)  # amqtt abandons the tasks of a client that vanishes

    def run() -> None:
        with listening, asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(_serve(listening, stop))

    thread = threading.Thread(target=run, name="broker", daemon=True)
    thread.start()
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join(timeout=2)


async def _serve(listening: socket.socket, stop: asyncio.Event) -> None:
    broker = Broker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        watchdog = asyncio.create_task(_hang_up_if_stalled(writer.transport))
        try:
            await broker.external_connected(
                _PatientReader(reader, broker), StreamWriterAdapter(writer), "default"
            )
        finally:
            watchdog.cancel()
            writer.transport.abort()

    await broker.start()
    server = await asyncio.start_server(attend, sock=listening)
    await stop.wait()
    server.close()
    await broker.shutdown()


class _PatientReader(StreamReaderAdapter):
    """Reads on only once the client's last message has been passed along.

    Left alone, amqtt reads ahead into an unbounded queue, which it discards when the client leaves.
    """

    def __init__(self, reader: asyncio.StreamReader, broker: Broker) -> None:
        super().__init__(reader)
        self._broker = broker
        self._session: Session | None = None

    async def read(self, n: int = -1) -> bytes:
        sessions = self._broker.sessions.values()
        self._session = self._session or next((s for s, handler in sessions if handler.reader is self), None)
        await asyncio.sleep(0)
        while self._session and not self._session.delivered_message_queue.empty():
            await asyncio.sleep(0.001)
        return await super().read(n)


async def _hang_up_if_stalled(transport: asyncio.WriteTransport) -> None:
    """amqtt queues without limit for a client that has stopped reading."""
    unsent = 0
    while True:
        await asyncio.sleep(STALL_SECONDS)
        before, unsent = unsent, transport.get_write_buffer_size()
        if 0 < before <= unsent:
            transport.abort()
