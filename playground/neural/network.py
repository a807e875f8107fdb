"""A wrapper that maps token ids to logits with a transformers network, serialised by a lock."""

import gc
import inspect
import threading
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from playground.arrays import Floats
from playground.catalogue import format_message
from playground.decoding.candidates.logits import Logits
from playground.decoding.dense import Prefix
from playground.errors import PlaygroundError
from playground.neural.kernels import FastKernels
from playground.neural.kv_cache import KeyValueCache
from playground.progress import report_checkpoint

MAX_CONTEXT_SIZE = 4096

_MAX_TOKENS_PER_PASS = 256
"""This bounds the memory of one forward pass, and the time for which it holds the lock."""
_SAFE_OPTIONS = {"trust_remote_code": False, "local_files_only": True}
_CONTEXT_SIZE_FIELDS = "max_position_embeddings", "max_seq_len", "max_target_positions"
"""Configurations alias most other names to the first. MPT and Whisper use the others."""


def load_network_and_tokenizer(
    directory: Path, name: str, device: str | None
) -> tuple["Network", Any]:
    """Load the network and tokenizer in `directory`. Read only safetensors, and run no code."""
    if not any(directory.glob("*.safetensors")):
        raise PlaygroundError("neural.no_safetensors", name=name)
    try:
        torch_device = torch.device(device or torch.accelerator.current_accelerator(True) or "cpu")
        tokenizer = AutoTokenizer.from_pretrained(directory, **_SAFE_OPTIONS)
        network, report = _load_network(directory, name, torch_device)
    except Exception as error:  # Each file format raises its own exception types.
        raise PlaygroundError(
            "neural.unreadable", name=name, cause=str(error).strip().partition("\n")[0]
        ) from error
    if report["missing_keys"] or not network.is_causal:
        raise PlaygroundError("neural.not_causal", name=name)
    if not tokenizer("a", add_special_tokens=False)["input_ids"]:
        raise PlaygroundError("neural.no_tokenizer", name=name)
    return network, tokenizer


def _load_network(directory: Path, name: str, device: torch.device) -> tuple["Network", Any]:
    """Return the network, in float32 if that fits `device`, and transformers' loading report.

    Half precision changes probabilities by tens of percent and creates false ties.
    """

    def load_with_dtype(dtype: Any) -> tuple[Network, Any]:
        module, report = AutoModelForCausalLM.from_pretrained(
            directory, dtype=dtype, use_safetensors=True, output_loading_info=True, **_SAFE_OPTIONS
        )
        return Network(module.to(device).eval()), report

    try:
        return load_with_dtype(torch.float32)
    except RuntimeError as error:
        if "out of memory" not in str(error):  # MPS has no exception class for it.
            raise
    gc.collect()  # Frees the weights that did fit.
    network, report = load_with_dtype("auto")
    values = {"name": name, "device": device, "dtype": network.module.dtype}
    warnings.warn(format_message("neural.half_precision", **values), stacklevel=4)
    return network, report


class Network:
    """A causal network with a key-value cache and a count of its forward passes."""

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def __init__(self, module: Any) -> None:
        self.module = module
        self.forward_pass_count = 0
        self.parameter_count: int = module.num_parameters()
        config = module.config.get_text_config()
        sizes = (getattr(config, field, None) or 0 for field in _CONTEXT_SIZE_FIELDS)
        self.context_size = min([MAX_CONTEXT_SIZE, *(size for size in sizes if size > 0)])
        self._lock = threading.Lock()
        self._kernels = FastKernels(module)
        self._can_skip_logits = "logits_to_keep" in inspect.signature(module.forward).parameters

        probe = module(
            input_ids=torch.tensor([[1, 2], [1, 3]], device=module.device), use_cache=True
        )
        self.vocabulary_size: int = probe.logits.shape[-1]
        self.is_causal: bool = torch.allclose(*probe.logits[:, 0], rtol=1e-4, atol=1e-4)
        probe_cache = getattr(probe, "cache", None)
        self._cache = (
            KeyValueCache(probe_cache, self.context_size)
            if _is_key_value_cache(probe_cache)
            else None
        )
        """None if the layers hold state other than keys and values. Prefixes then run in full."""

    @property
    def nbytes(self) -> int:
        """The size in bytes of the weights and of the key-value cache at full capacity."""
        cache_bytes = self._cache.slot_count * self._cache.bytes_per_token if self._cache else 0
        return self.module.get_memory_footprint() + cache_bytes

    @property
    def cache_capacity(self) -> int:
        """The number of positions that the key-value cache can hold."""
        return self._cache.slot_count if self._cache else 0

    def compute_next_logits(self, prefixes: Sequence[Prefix]) -> list[Logits]:
        """Return the logits after each prefix, running only the positions that are not cached."""
        windows = [prefix[self._compute_window_start(len(prefix)) :] for prefix in prefixes]
        logits_by_window: dict[Prefix, Logits] = {}
        while pending := [window for window in windows if window not in logits_by_window]:
            report_checkpoint()
            with self._lock, self._kernels.patch_layers():
                batch, cached_length = self._select_batch(pending)
                logits_by_window.update(
                    zip(batch, self._run_batch(batch, cached_length), strict=True)
                )
        return [logits_by_window[window] for window in windows]

    def compute_reference_logits(self, prefix: Prefix) -> Logits:
        """Return the logits after `prefix` from unpatched transformers code, without any cache."""
        window = prefix[self._compute_window_start(len(prefix)) :]
        with self._lock:
            output = self._run_forward_pass([window], _MAX_TOKENS_PER_PASS, use_cache=False)
        return _to_numpy(output.logits[0, -1])

    def compute_log_probabilities(self, sequences: Sequence[Prefix]) -> list[Floats]:
        """Return, for each sequence, ln p of every token except the first."""
        results = [np.zeros(len(sequence) - 1) for sequence in sequences]
        spans = [
            (index, *span)
            for index, result in enumerate(results)
            for span in self._iterate_windows(len(result))
        ]
        spans.sort(key=lambda span: span[3] - span[1])
        total_count = sum(stop - start for _, start, _, stop in spans)
        completed_count = 0
        while spans:
            width = spans[-1][3] - spans[-1][1]
            batch = [
                spans.pop() for _ in range(min(max(_MAX_TOKENS_PER_PASS // width, 1), len(spans)))
            ]
            rows = [sequences[index][start : stop + 1] for index, start, _, stop in batch]
            padded = [
                row + row[-1:] * (width + 1 - len(row)) for row in rows
            ]  # Padding is ignored.
            scores = np.hstack(list(self._score_rows(padded)))
            for (index, start, first_new, stop), row in zip(batch, scores, strict=True):
                results[index][first_new:stop] = row[first_new - start : stop - start]
                completed_count += stop - start
            report_checkpoint(completed_count / total_count)
        return results

    def _compute_window_start(self, length: int) -> int:
        """Return the first index of the context window for a prefix of `length` tokens.

        A full window advances by half its size, so that its cached positions are reused.
        """
        stride = self.context_size // 2
        return max(-((self.context_size - length) // stride) * stride, 0)

    def _iterate_windows(self, length: int) -> Iterator[tuple[int, int, int]]:
        """Yield (start, first new index, stop) for each context window over `length` inputs."""
        first_new = 0
        while first_new < length:
            start = self._compute_window_start(first_new + 1)
            stop = min(start + self.context_size, length)
            yield start, first_new, stop
            first_new = stop

    def _score_rows(self, rows: list[Prefix]) -> Iterator[Floats]:
        """Yield ln p of all but the first token of equal-length `rows`, in blocks of columns."""
        width, cache = len(rows[0]) - 1, None
        block_width = _MAX_TOKENS_PER_PASS if self._cache else width
        for start in range(0, width, block_width):
            report_checkpoint()
            stop = min(start + block_width, width)
            with self._lock, self._kernels.patch_layers():
                inputs = [row[start:stop] for row in rows]
                output = self._run_forward_pass(
                    inputs, 0, use_cache=block_width < width, cache=cache
                )
            logits, cache = output.logits.float(), getattr(output, "cache", None)
            targets = torch.tensor(
                [row[start + 1 : stop + 1] for row in rows], device=logits.device
            )
            log_p = logits.log_softmax(-1).gather(-1, targets[..., None])
            yield _to_numpy(log_p[..., 0]).astype(np.float64)

    def _select_batch(self, pending: list[Prefix]) -> tuple[list[Prefix], int]:
        """Return equal-length prefixes for one forward pass, and their common cached length."""
        cache, length = self._cache, len(pending[0])
        candidates = list(dict.fromkeys(prefix for prefix in pending if len(prefix) == length))
        if cache is None:
            return candidates[: max(_MAX_TOKENS_PER_PASS // length, 1)], 0
        cached_lengths = [cache.match_prefix(prefix[:-1]) for prefix in candidates]
        if length - cached_lengths[0] > _MAX_TOKENS_PER_PASS:
            return [candidates[0][: cached_lengths[0] + _MAX_TOKENS_PER_PASS]], cached_lengths[0]
        batch = [
            prefix
            for prefix, cached_length in zip(candidates, cached_lengths, strict=True)
            if cached_length == cached_lengths[0]
        ]
        max_row_count = _MAX_TOKENS_PER_PASS // (length - cached_lengths[0])
        return batch[: min(max_row_count, cache.compute_max_batch_size(batch))], cached_lengths[0]

    def _run_batch(self, batch: list[Prefix], cached_length: int) -> Logits:
        """Return the logits after each prefix of `batch`, one row per prefix."""
        if self._cache is None:
            return _to_numpy(self._run_forward_pass(batch, 1, use_cache=False).logits[:, -1])
        try:
            cache = self._cache.build_forward_cache(batch, cached_length)
            output = self._run_forward_pass(
                [prefix[cached_length:] for prefix in batch], 1, cache=cache, use_cache=True
            )
        except BaseException:
            self._cache.clear()  # Some of its slots were never written.
            raise
        return _to_numpy(output.logits[:, -1])

    def _run_forward_pass(self, rows: Sequence[Prefix], logits_to_keep: int, **options: Any) -> Any:
        """Run one pass, with logits for at least the last `logits_to_keep` positions (0: all)."""
        self.forward_pass_count += 1
        if self._can_skip_logits:
            options["logits_to_keep"] = logits_to_keep
        with torch.inference_mode():
            return self.module(input_ids=torch.tensor(rows, device=self.module.device), **options)


def _is_key_value_cache(cache: Any) -> bool:
    """Return True if `cache` holds the keys and values of each position, and no other state."""
    return type(cache) is DynamicCache and all(
        type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) and layer.get_seq_length() == 2
        for layer in cache.layers
    )


def _to_numpy(tensor: torch.Tensor) -> Logits:
    return tensor.float().contiguous().cpu().numpy()
