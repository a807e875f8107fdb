"""A visitor of the Step page without a browser. It sends what figure/browser/*.js would send."""

import asyncio
import base64
import json
import random
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from playground.settings.links import QUERY_PARAMETER, Link

LAZY_MAX_DELAY_SECONDS = 15
DRAG_SECONDS = 1.5
_STRIDES = 64, 32, 16, 8, 4, 2, 1
_POSITIONS = [0, 100, *(index for stride in _STRIDES for index in range(0, 100, stride))]
SLIDER_VALUES = [index / 100 for index in dict.fromkeys(_POSITIONS)]
"""Those of top-p's slider, coarse to fine."""


class Client:
    def __init__(self, socket: ClientConnection, address: str, state_template: ClientState) -> None:
        """`template` has what a browser repeats in each request, such as every widget's value."""
        self.socket, self.address, self.state_template = socket, address, state_template
        self.sent_messages: list[BackMsg] = []
        self.latencies: list[tuple[float, float]] = []
        """When each request was sent, and the seconds until it was answered."""
        self.error_count = self.position = self.serial = 0
        self.components: dict[str, tuple[ForwardMsg, dict[str, Any]]] = {}
        self.widgets = {widget.id: widget for widget in state_template.widget_states.widgets}
        self.page_hash = ""
        self.events: list[dict[str, Any]] = []
        self.last_flush_time = time.monotonic()
        self.frames: dict[tuple[str, int | None], dict[float, dict[str, str]]] = {}

    async def open_link(self, link: Link) -> None:
        query = f"{QUERY_PARAMETER}={link.to_code(link.list_texts())}"
        await self._request_rerun(query_string=query)
        message, storage = self.components["browser-storage"]
        greeting = {"record": {}, "deleted": [], "late": False, "fragment": ""}
        report = {
            "greeting": greeting | {"address": f"{self.address}/step"},
            "listed": [entry for entry in storage["changes"].values() if entry],
            "id": random.random(),
            **{name: storage[name] for name in ("session", "revision")},
            **{"unstored": [], "needs": [], "deleted": [], "failure": None, "cleared": False},
        }
        trigger = WidgetState(
            id=_make_trigger_id(message.delta.new_element.bidi_component.id, "events"),
            json_trigger_value=json.dumps([{"event": "report", "value": report}]),
        )
        await self._request_rerun(
            trigger, query_string=query, fragment_id=message.delta.fragment_id
        )
        await self._prefetch_steps()

    async def advance_step(self) -> None:
        """Press Step or, once all sentences have ended, Reset."""
        cursor = self._get_controls()["step"]
        frame = self.frames[cursor["source"], None].get(self.position, {})
        self.position = 0 if "last" in frame else self.position + 1
        self._add_event("step", self.position, is_lazy=True)
        await self._prefetch_steps()
        if time.monotonic() > self.last_flush_time + LAZY_MAX_DELAY_SECONDS:
            await self._send_message("background")

    async def drag_slider(self, value: float) -> None:
        """Hover over top-p's slider, hold it for `DRAG_SECONDS`, and release it at `value`."""
        name = next(name for name in self._get_controls() if name.endswith(".p:p"))
        release_time = time.monotonic() + DRAG_SECONDS
        await self._load_frames(name, SLIDER_VALUES, self.position, is_speculative=True)
        while time.monotonic() < release_time:
            if not await self._load_frames(name, SLIDER_VALUES, self.position):
                await asyncio.sleep(release_time - time.monotonic())
        self._add_event(name, value)
        await self._send_message("foreground")
        await self._prefetch_steps()

    async def request_new_draws(self) -> float:
        """Press New draws, which runs the whole page, and return the seconds that this took."""
        self._add_event("step-buttons", "draws")
        await self._send_message("foreground")
        return self.latencies[-1][1]

    def _get_controls(self) -> dict[str, Any]:
        figures = (data["figure"] for _, data in self.components.values() if "figure" in data)
        return {name: control for figure in figures for name, control in figure["controls"].items()}

    def _add_event(self, name: str, value: object, is_lazy: bool = False) -> None:
        self.serial += 1
        event = {"name": name, "value": value, "isHeld": False, "isLazy": is_lazy}
        self.events = [queued for queued in self.events if queued["name"] != name]
        self.events.append(event | {"serial": self.serial})

    async def _prefetch_steps(self) -> None:
        cursor = self._get_controls()["step"]
        frames = self.frames.setdefault((cursor["source"], None), {})
        while True:
            last = min(int(frame.get("last", cursor["high"])) for frame in [{}, *frames.values()])
            reach = cursor["prefetchCount"]
            steps = range(max(self.position - reach, 0), min(self.position + reach, last) + 1)
            if not await self._load_frames("step", list(steps), None):
                return

    async def _load_frames(
        self, name: str, values: list[Any], cursor: int | None, is_speculative: bool = False
    ) -> bool:
        key = self._get_controls()[name]["source"]
        frames = self.frames.setdefault((key, cursor), {})
        if not (missing := [value for value in values if value not in frames]):
            return False
        self.serial += 1
        request = {"name": name, "key": key, "cursor": cursor, "values": missing}
        await self._send_message(
            "background", request=request | {"isSpeculative": is_speculative, "serial": self.serial}
        )
        answer = self.components["figure-channel-background"][1]["answer"]
        content = json.loads(zlib.decompress(base64.b64decode(answer["content"])))
        frames.update((value, frame) for value, frame in content["frames"])
        self.error_count += len(content["failed"])
        return bool(content["frames"])

    async def _send_message(self, channel: str, **fields: object) -> None:
        message, data = self.components[f"figure-channel-{channel}"]
        content = {"session": data["session"], "events": self.events, "nonce": random.random()}
        widget_id = message.delta.new_element.bidi_component.id
        state = json.dumps({"message": content | fields})
        self.widgets[widget_id] = WidgetState(id=widget_id, json_value=state)
        self.events, self.last_flush_time = [], time.monotonic()
        await self._request_rerun(fragment_id=message.delta.fragment_id)

    async def _request_rerun(self, *triggers: WidgetState, **fields: str) -> None:
        state = ClientState(page_name="step", page_script_hash=self.page_hash, **fields)
        state.context_info.CopyFrom(self.state_template.context_info)
        state.context_info.url = f"{self.address}/step"
        if self.sent_messages:
            state.widget_states.widgets.extend([*self.widgets.values(), *triggers])
        self.sent_messages.append(BackMsg(rerun_script=state))
        start = time.monotonic()
        await self.socket.send(self.sent_messages[-1].SerializeToString())
        while True:
            message = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(False), 600))
            self.page_hash = message.navigation.page_script_hash or self.page_hash
            element = message.delta.new_element
            self.error_count += element.HasField("exception") or 'role="alert"' in element.html.body
            if element.HasField("bidi_component"):
                key = element.bidi_component.id.split("-", 2)[-1]
                self.components[key] = message, json.loads(element.bidi_component.json)
            is_early = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if message.HasField("script_finished") and not is_early:
                break
        self.latencies.append((start, time.monotonic() - start))


@asynccontextmanager
async def connect_client(
    address: str, state_template: ClientState | None = None
) -> AsyncIterator[Client]:
    stream = f"{address.replace('http', 'ws')}/_stcore/stream"
    options: dict[str, Any] = {"max_size": None, "open_timeout": 600, "ping_interval": None}
    async with connect(stream, subprotocols=["streamlit"], proxy=None, **options) as socket:
        yield Client(socket, address, state_template or ClientState())
