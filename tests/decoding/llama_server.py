"""A local llama-server that runs a network whose logits depend only on the last token."""

import json
import shlex
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

import numpy as np

from playground.decoding.dense import DenseModel
from playground.text import Reading

TOKENS = (*"abcdefgh:*", "a:", "ab", *(f"t{index}" for index in range(48)), "<|endoftext|>")


class TableModel(DenseModel):
    """The same network as a `DenseModel`. A few tokens dominate, so that samples repeat."""

    vocabulary, end_ids, reading = TOKENS, (), Reading("lines", "whitespace")
    table = np.random.default_rng(0).normal(size=(len(TOKENS), len(TOKENS))).astype(np.float32)
    table[:, :12] += 2
    table[:, -1] = -14

    def logits(self, prefixes):
        return [self.table[prefix[-1]] for prefix in prefixes]


def write_gguf(path, *, has_sampling_defaults=False):
    """Write a Llama with one no-op layer, one-hot embeddings and the table as its output head."""
    import gguf

    size, width = len(TOKENS), 64
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-12)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(TOKENS)
    writer.add_token_merges(["a b"])
    writer.add_bos_token_id(size - 1)
    writer.add_eos_token_id(size - 1)
    if has_sampling_defaults:
        writer.add_string("general.sampling.sequence", "temperature;xtc;penalties;top_k")
        writer.add_float32("general.sampling.penalty_repeat", 2)
        writer.add_int32("general.sampling.penalty_last_n", 3)
        writer.add_float32("general.sampling.xtc_probability", 1)
        writer.add_int32("general.sampling.mirostat", 2)

    embeddings = np.eye(size, width)
    tensors = {"token_embd": embeddings, "output": TableModel.table.T @ embeddings}
    tensors["output_norm"] = np.full(width, width**-0.5)
    tensors |= {f"blk.0.{name}_norm": np.ones(width) for name in ("attn", "ffn")}
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        tensors[f"blk.0.{name}"] = np.zeros((width, width))
    for name, values in tensors.items():
        writer.add_tensor(f"{name}.weight", values.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def start_llama_server(executable, model_path, flags):
    """Yield a function from prompt ids to each step's token id and post-sampling probabilities."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = (
        f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --no-warmup --offline {flags}"
    )
    command = [executable, "--model", model_path, *shlex.split(options)]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send_request(path, body=None):
        data = body and json.dumps(body).encode()
        with opener.open(f"http://127.0.0.1:{port}/{path}", data, timeout=30) as response:
            return json.load(response)

    def request_completion(prompt, length, **extra_options):
        options = {"n_probs": len(TOKENS), "post_sampling_probs": True, "seed": 0, **extra_options}
        completion = send_request("completion", {"prompt": prompt, "n_predict": length, **options})
        for step in completion["completion_probabilities"]:
            probabilities = {entry["id"]: entry["prob"] for entry in step["top_probs"]}
            yield (
                step["id"],
                np.array([probabilities.get(token, 0) for token in range(len(TOKENS))]),
            )

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, f"llama-server refused {flags}"
                try:
                    send_request("health")
                    break
                except urllib.error.URLError:
                    time.sleep(0.05)
            yield request_completion
        finally:
            server.kill()
