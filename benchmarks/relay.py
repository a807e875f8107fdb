"""A loopback proxy that adds network latency to a local server."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"


@contextmanager
def start_delay_proxy(address: str, round_trip_seconds: float = 0.15) -> Iterator[str]:
    """Yield the address of a proxy for `address` that adds `round_trip_seconds`.

    Each direction gets half of the delay. Bandwidth and connection setup are not delayed.
    """
    port = urlsplit(address).port

    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):
            upstream_reader, upstream_writer = await asyncio.open_connection(LOOPBACK, port)
            delay = round_trip_seconds / 2
            await asyncio.gather(
                _forward_stream(reader, upstream_writer, delay),
                _forward_stream(upstream_reader, writer, delay),
            )

    async def accept_connections() -> None:
        async with await asyncio.start_server(handle_connection, LOOPBACK, 0) as server:
            listening.set_result(server.sockets[0].getsockname()[1])
            await asyncio.wrap_future(finished)

    listening: Future[int] = Future()
    finished: Future[None] = Future()
    # Playwright keeps an event loop running in the caller's thread.
    threading.Thread(target=lambda: asyncio.run(accept_connections()), daemon=True).start()
    try:
        yield f"http://{LOOPBACK}:{listening.result()}"
    finally:
        finished.set_result(None)


async def _forward_stream(
    source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float
) -> None:
    loop = asyncio.get_running_loop()
    try:
        while data := await source.read(1 << 18):
            loop.call_later(delay, _write_if_open, sink, data)
    finally:
        loop.call_later(delay, sink.close)


def _write_if_open(sink: asyncio.StreamWriter, data: bytes) -> None:
    if not sink.is_closing():
        sink.write(data)
