"""Setting names: the canonical name of each spelling, and the categories of all other names."""

import difflib
import re
from functools import lru_cache

_ALIASES = {
    "temperature": "temp 온도",
    "top_k": "top_k_sampling",
    "top_p": "top_p_sampling",
    "min_p": "min_p_sampling",
    "typical_p": "typical typ_p",
    "top_h": "",
    "top_n_sigma": "n_sigma top_nσ",
    "epsilon_cutoff": "",
    "eta_cutoff": "",
    "repetition_penalty": "repeat_penalty rep_penalty rep_pen penalty_repeat 반복_페널티",
    "frequency_penalty": "freq_penalty 빈도_페널티",
    "presence_penalty": "pres_penalty 등장_페널티",
    "repeat_last_n": "penalty_last_n",
    "no_repeat_ngram_size": "",
    "dry_multiplier": "",
    "dry_base": "",
    "dry_allowed_length": "",
    "dry_penalty_last_n": "",
    "dry_sequence_breaker": "",
    "dry_sequence_breakers": "",
    "xtc_probability": "",
    "xtc_threshold": "",
    "dynatemp_range": "",
    "dynatemp_exponent": "dynatemp_exp",
    "adaptive_target": "",
    "adaptive_decay": "",
    "mirostat": "mirostat_mode",
    "mirostat_tau": "mirostat_ent",
    "mirostat_eta": "mirostat_lr",
    "samplers": "sampler_seq sampling_seq sampler_chain",
    "do_sample": "",
    "num_beams": "",
}
"""The canonical name of each sampling setting, mapped to its space-separated aliases."""

_CANONICAL_NAMES = {
    alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())
}
_CANONICAL_NAMES_BY_KEY = {alias.replace("_", ""): name for alias, name in _CANONICAL_NAMES.items()}
_PREFIX = r"(?:llama_arg|llama|v?llm|ollama|openai|hf|default|model|gen|generation|sampling|set)_"

SAMPLING_NAMES = frozenset(_ALIASES)
LIST_NAMES = frozenset({"samplers", "dry_sequence_breaker", "dry_sequence_breakers"})
"""The sampling settings whose values are strings or lists of strings."""

SAMPLING_NAME_PATTERN = (
    r"(?<![A-Za-z0-9_])(?<![A-Za-z0-9]-)(?i:(?:{})?(?:{}))(?!-?[A-Za-z_])".format(
        _PREFIX,
        "|".join(sorted(_CANONICAL_NAMES, key=len, reverse=True)).replace("_", r"(?:[- ]|\\?_)?"),
    )
)
"""A regular expression for any spelling of a sampling setting in running text."""

_TEXT_NAME = re.compile(
    r"(?:.*_)?(?:p|sys|system|prompts?|content|messages?|texts?|inputs?|question|query|instructions?"
    r"|stop|stop_strings|prefix|suffix|template|description|grammar|bad_words|output|response|answer)"
)
_SCHEMA_NAME = re.compile(
    r"tools|functions|properties|response_format|structured_outputs|guided_\w+|(?:\w+_)?schema"
)
_UNRELATED_NAME = re.compile(
    r"""_?(?:
        n | seed | echo | stream\w* | (?:\w+_)?logprobs | n_probs | post_sampling_probs | timeout
        | (?:max|num|n)_(?:\w+_)?(?:tokens|length|len|predict|seqs|sequences|keep|ctx|batch)
        | predict | keep | (?:bos|eos|pad|stop|decoder_start)_token_ids? | from_model_config
        | (?:\w+_)?(?:version|cache|threads|layers|parallel|port|host)(?:_\w+)?
        | (?:\w+_)?(?:moe|split|special_tokens) | enforce_eager
        | (?:ctx|u?batch)_size | localhost | gpu_memory_utilization | flash_attn | prio | fit
        | (?:return|output|load_in|enable|add|include)_\w+ | tokenize | padding | truncation
        | index | count | trust_remote_code | verbose | device | dim
    )""",
    re.VERBOSE,
)
_SAMPLING_TERM = re.compile(
    r"(?:^|_)(?:temp(?!l)|top|min_?p|penal|sampl|dry|xtc|mirostat|dynatemp|logit|bias|beam|greedy"
    r"|nucleus|cutoff|guided|ban)"
)


@lru_cache(maxsize=256)
def normalize_name(name: str) -> str:
    """Return the canonical name for a spelling such as `--top-p`, `TopP` or `LLAMA_ARG_TOP_P`.

    A dotted path is reduced to its last component. Any other name is returned in snake case.
    """
    last_component = re.split(r"\.(?=[A-Za-z_])", name)[-1]
    separated_name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", last_component)
    snake_name = re.sub(r"[\W_]+", "_", separated_name).strip("_").lower()
    key = re.sub(f"^{_PREFIX}(?!seq$)", "", snake_name).replace("_", "")
    return _CANONICAL_NAMES_BY_KEY.get(key, snake_name.removeprefix("llama_arg_"))


def is_sampling_name(name: str) -> bool:
    """Return True if `name` is any spelling of a sampling setting."""
    return normalize_name(name) in SAMPLING_NAMES


def is_text_name(name: str) -> bool:
    """Return True if a string under `name` is free text, such as a prompt, and not settings."""
    return bool(_TEXT_NAME.fullmatch(normalize_name(name)))


def is_schema_name(name: str) -> bool:
    """Return True if `name` holds a JSON schema, whose property names are not settings."""
    return bool(_SCHEMA_NAME.fullmatch(normalize_name(name)))


def is_unrelated_name(name: str) -> bool:
    """Return True for a common option that does not affect sampling, such as `max_tokens`."""
    is_short_flag = re.fullmatch(r"-[A-Za-z]{1,5}", name)
    return bool(is_short_flag or _UNRELATED_NAME.fullmatch(normalize_name(name)))


def resembles_sampling_name(name: str) -> bool:
    """Return True if `name` contains a sampling term or is a likely misspelling of a setting."""
    snake_name = normalize_name(name)
    return bool(
        _SAMPLING_TERM.search(snake_name)
        or difflib.get_close_matches(snake_name, SAMPLING_NAMES, n=1, cutoff=0.8)
    )
