"""Which neural models a server offers, and whether it can run them."""

import os
from importlib.util import find_spec
from pathlib import PurePath

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"

LOADING_BYTES = 1.2e9
"""The memory to import torch and load any default model, with full caches and no download."""

_DEFAULT_MODEL_LIST = f"{DEFAULT_MODEL}, GPT-2=openai-community/gpt2, distilbert/distilgpt2"


def is_available() -> bool:
    """Return True if the extra `neural` is installed, without importing it."""
    return all(map(find_spec, ("torch", "transformers")))


def list_models() -> dict[str, str]:
    """Return the hub name or directory of each offered model, by label. The first is the default.

    `PLAYGROUND_NEURAL_MODELS` replaces the list. Its entries are separated by commas, and each is
    `LABEL=SOURCE`, or a source whose last path component is its label.
    """
    model_list = os.environ.get("PLAYGROUND_NEURAL_MODELS", "").strip(", ") or _DEFAULT_MODEL_LIST
    entries = (entry.rpartition("=") for entry in model_list.split(",") if entry.strip())
    return {
        label.strip() or PurePath(source.strip()).name: source.strip()
        for label, _, source in entries
    }
