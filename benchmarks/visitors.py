"""A class on one server: each visitor opens a link, steps every 2 s and drags every 20 s.

They are simulated, since so many browsers would leave the server no processor. One visit in
Chromium is recorded first. They repeat its HTTP requests and widget values, and a row checks that
they send every kind of message that it did.
"""

import asyncio
import http.client
import json
import random
import statistics
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState

from benchmarks import corpora
from benchmarks.chromium import TimedVisitor, measure_server_cpu, sample_server_memory
from benchmarks.client import Client, connect_client
from benchmarks.timing import Row, build_duration_row, build_memory_row
from playground.settings import Settings
from playground.settings.links import Link
from tests.browser.harness import launch_chromium, start_server

ARRIVAL_SECONDS, WORK_SECONDS, STEP_SECONDS, DRAG_INTERVAL_SECONDS = 30, 60, 2, 20
SCENARIOS = [(150, False), (50, True), (20, False), (10, True)]
"""The number of visitors, and whether each has a text of their own."""


@dataclass
class Recording:
    paths: list[str] = field(default_factory=list)
    messages: list[BackMsg] = field(default_factory=list)

    def create_template(self) -> ClientState:
        state = self.messages[-1].rerun_script
        widgets = [
            widget for widget in state.widget_states.widgets if "figure-channel" not in widget.id
        ]
        return ClientState(context_info=state.context_info, widget_states={"widgets": widgets})


def run_benchmarks() -> Iterator[Row]:
    for count, has_distinct_text in SCENARIOS:
        with start_server(environment={"PLAYGROUND_MAX_MEMORY_BYTES": "1000000000"}) as address:
            recording = _record_visit(address)
            with sample_server_memory() as sizes, measure_server_cpu() as cpu_seconds:
                start = time.monotonic()
                clients = asyncio.run(_run_scenario(address, recording, count, has_distinct_text))
                load = cpu_seconds() / (time.monotonic() - start)
        if (count, has_distinct_text) == SCENARIOS[0]:
            simulated = _classify_messages(
                message for client in clients for message in client.sent_messages
            )
            recorded = _classify_messages(recording.messages)
            work = f"Of {len(recorded)} kinds of message in a Chromium visit, those not simulated"
            yield Row(
                work,
                str(len(recorded - simulated)),
                target="0",
                is_target_met=recorded <= simulated,
            )
        latencies = [seconds for client in clients for _, seconds in client.latencies]
        work = f"{count} visitors {'with a text each' if has_distinct_text else 'on one link'}"
        percentile = statistics.quantiles(latencies, n=20)[-1]
        yield build_duration_row(
            f"{work}: 95th percentile of {len(latencies):,} answers", percentile, 0.5
        )
        error_count = sum(client.error_count for client in clients)
        yield Row("Errors", str(error_count), target="0", is_target_met=not error_count)
        yield Row("The server's CPU", f"{load:.0%} of a core")
        yield build_memory_row("Its peak memory", max(sizes), 1_000)


def _create_link(text_index: int) -> Link:
    """Return a link that holds 30 sentences of Brown, different for each `text_index`."""
    text = "\n".join(corpora.read_brown().splitlines()[30 * text_index :][:30])
    return Link("step", Settings(prompt="").with_text(text))


def _record_visit(address: str) -> Recording:
    """Its text is no simulated visitor's, so it leaves none of their results in the cache."""
    recording = Recording()

    def record_message(payload: bytes) -> None:
        recording.messages.append(BackMsg.FromString(payload))

    def record_request(url: str) -> None:
        if url.startswith(address):
            recording.paths.append(urlsplit(url).path)

    with launch_chromium() as browser:
        visitor = TimedVisitor(browser, address)
        visitor.page.on("websocket", lambda socket: socket.on("framesent", record_message))
        visitor.page.on("request", lambda request: record_request(request.url))
        visitor.open_url(_create_link(-2).address(address).url).page.keyboard.press("ArrowRight")
        visitor.page.wait_for_timeout(5_000)
        visitor.measure_drag_rate(visitor.get_slider("p"), crossing_count=1)
        visitor.context.close()
    return recording


def _classify_messages(messages: Iterable[BackMsg]) -> set[tuple[object, ...]]:
    """Return each message's type, whether it reruns a fragment, and what is new in it."""
    message_types, seen_values = set(), set()
    for message in messages:
        state, change = message.rerun_script, "nothing"
        for widget in state.widget_states.widgets:
            if widget.json_trigger_value:
                change = widget.id.split("-", 2)[-1]
            elif widget.json_value and widget.json_value not in seen_values:
                seen_values.add(widget.json_value)
                request = json.loads(widget.json_value).get("message", {}).get("request")
                change = f"{request['name']} {request['isSpeculative']}" if request else "events"
        message_types.add((message.WhichOneof("type"), bool(state.fragment_id), change))
    return message_types


def _download_files(address: str, paths: list[str]) -> None:
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    for path in paths:
        connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
        connection.getresponse().read()
    connection.close()


async def _run_scenario(
    address: str, recording: Recording, count: int, has_distinct_text: bool
) -> list[Client]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(count))
    links = [_create_link(index) for index in range(count if has_distinct_text else 1)]
    end_time = time.monotonic() + ARRIVAL_SECONDS + WORK_SECONDS

    async def simulate_visit(index: int) -> Client:
        generator = random.Random(index)
        await asyncio.sleep(ARRIVAL_SECONDS * index / count)
        await asyncio.to_thread(_download_files, address, recording.paths)
        async with connect_client(address, recording.create_template()) as client:
            await client.open_link(links[index % len(links)])
            drag_time = time.monotonic() + generator.uniform(0, DRAG_INTERVAL_SECONDS)
            while time.monotonic() < end_time:
                await asyncio.sleep(STEP_SECONDS)
                await client.advance_step()
                if time.monotonic() > drag_time:
                    drag_time += DRAG_INTERVAL_SECONDS
                    await client.drag_slider(generator.randrange(30, 100) / 100)
        return client

    return await asyncio.gather(*map(simulate_visit, range(count)))
