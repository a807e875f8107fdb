from collections import defaultdict

import pytest
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from tests.ui.app import open_page


@pytest.mark.parametrize("page", ["compare", "tradeoffs"])
def test_no_delta_path_receives_both_an_element_and_a_block(page, monkeypatch):
    """Streamlit would queue the block at the element's position, which crashes the frontend."""
    types_by_path = defaultdict(list)

    def record_delta(message):
        if message.HasField("delta") and not message.delta.new_element.HasField("empty"):
            types_by_path[tuple(message.metadata.delta_path)].append(
                message.delta.WhichOneof("type")
            )

    monkeypatch.setattr("playground_ui.widgets.partial_results._RENDER_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(ForwardMsgQueue, "_before_enqueue_msg", record_delta)
    open_page(page)
    assert max(map(len, types_by_path.values())) > 3  # Partial results were rendered.
    assert not [path for path, delta_types in types_by_path.items() if len(set(delta_types)) > 1]
