"""Strategies to and from the sampling settings of llama.cpp, vLLM and transformers."""

import warnings
from collections.abc import Mapping
from typing import Any

from playground.decoding.beam import Beam
from playground.decoding.engines.keywords import Transformers, Vllm
from playground.decoding.engines.llama_cpp import LlamaCpp
from playground.decoding.engines.parsing import parse_settings
from playground.decoding.engines.translator import Translation, Translator
from playground.decoding.orders import resolve_engine_name
from playground.decoding.strategy import Strategy
from playground.errors import PlaygroundError
from playground.knobs import validate_type

__all__ = ["Translation", "detect_engines", "from_engine", "read", "to_engine", "write"]

_TRANSLATORS: dict[str, type[Translator]] = {
    translator.name: translator for translator in (LlamaCpp, Vllm, Transformers)
}


def from_engine(engine: str, settings: str | Mapping[str, Any] = "") -> Strategy:
    """Return the strategy that `engine` runs under `settings`, with its defaults and stage order.

    Args:
        engine: "llama.cpp", "vLLM" or "transformers", in any letter case.
        settings: A mapping, a `GenerationConfig` or `SamplingParams`, or up to 100,000 characters
            of shell commands, JSON, YAML, TOML, INI, Python or prose. Defaults to "", which gives
            the engine's defaults.

    Returns:
        The enabled stages, in the order in which the engine runs them.

    Raises:
        PlaygroundError: The engine is unknown, a value is invalid, or a setting has no equivalent
            stage. An unused setting or a minor difference gives a `UserWarning` instead.

    Examples:
        >>> import playground as pg
        >>> pg.from_engine("vLLM", "Temperature=0.6, TopP=0.8")
        Strategy(Temperature(t=0.6), TopP(p=0.8))
    """
    return _validate_translation(read(engine, settings)).strategy


def to_engine(engine: str, strategy: Strategy) -> Any:
    """Return the settings that make `engine` run `strategy`, whatever the model's own defaults.

    Args:
        engine: "llama.cpp", "vLLM" or "transformers", in any letter case.
        strategy: The stages to run.

    Returns:
        A string of flags for llama.cpp, otherwise a dict of keyword arguments.

    Raises:
        PlaygroundError: The engine is unknown, `strategy` is not a `Strategy`, or the engine
            cannot express a stage, a value or the stage order. A minor difference gives a
            `UserWarning` instead.

    Examples:
        >>> import playground as pg
        >>> settings = pg.to_engine("vLLM", pg.Strategy(pg.Temperature(0.8), pg.TopP(0.9)))
        >>> settings["temperature"], settings["top_p"], settings["top_k"]
        (0.8, 0.9, 0)
    """
    return _validate_translation(write(engine, strategy)).settings


def read(engine: str, settings: str | Mapping[str, Any]) -> Translation:
    """Translate like `from_engine`, but return problems and notes instead of raising them.

    Args:
        engine: "llama.cpp", "vLLM" or "transformers", in any letter case.
        settings: A mapping, a configuration object or text, as for `from_engine`.

    Returns:
        A `Translation` whose `strategy` holds the stages that could be translated.

    Raises:
        PlaygroundError: The engine is unknown, or `settings` or one of its values is invalid.

    Examples:
        >>> import playground as pg
        >>> translation = pg.decoding.engines.read("vLLM", {"top_p": 0.9, "min_tokens": 5})
        >>> translation.strategy, len(translation.problems)
        (Strategy(TopP(p=0.9)), 1)
    """
    return _TRANSLATORS[resolve_engine_name(engine)]().read_settings(settings)


def write(engine: str, strategy: Strategy) -> Translation:
    """Translate like `to_engine`, but return problems and notes instead of raising them.

    Args:
        engine: "llama.cpp", "vLLM" or "transformers", in any letter case.
        strategy: The stages to run.

    Returns:
        A `Translation` whose `settings` and `text` hold the stages that could be translated.

    Raises:
        PlaygroundError: The engine is unknown, or `strategy` is not a `Strategy`.

    Examples:
        >>> import playground as pg
        >>> translation = pg.decoding.engines.write("vLLM", pg.Strategy(pg.TopP(0.9), pg.Xtc()))
        >>> translation.settings["top_p"], len(translation.problems)
        (0.9, 1)
    """
    if isinstance(strategy, Beam):
        raise PlaygroundError("engines.write_beam", **strategy.get_knob_values())
    validate_type(Strategy, "strategy", strategy, "Strategy(TopP(0.9))")
    return _TRANSLATORS[resolve_engine_name(engine)]().write_strategy(strategy)


def detect_engines(text: str) -> tuple[str, ...]:
    """Return the engines that match `text` best, or all three if nothing distinguishes them.

    A program or API name counts first, then the number of settings that the engine has, then
    spellings that are typical of it.
    """
    parsed = parse_settings(text)
    scores = {name: engine.score_text(text, parsed) for name, engine in _TRANSLATORS.items()}
    return tuple(name for name, score in scores.items() if score == max(scores.values()))


def _validate_translation(translation: Translation) -> Translation:
    if len(translation.problems) == 1:
        raise translation.problems[0]
    if translation.problems:
        problems = " ".join(map(str, translation.problems))
        raise PlaygroundError("engines.several", problems=problems)
    for note in translation.notes:
        warnings.warn(str(note), stacklevel=3)
    return translation
