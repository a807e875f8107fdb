"""llama.cpp: command-line flags or server request fields, with samplers in any order."""

import re
import shlex
from itertools import groupby
from typing import Any, ClassVar

from playground.decoding.engines import names
from playground.decoding.engines.equivalence import is_neutral
from playground.decoding.engines.translator import TEXT_RESPONSE_FORMAT, Translator, format_list
from playground.decoding.stages.base import Stage
from playground.decoding.stages.penalties import (
    Dry,
    FrequencyPenalty,
    PresencePenalty,
    RepetitionPenalty,
)
from playground.decoding.stages.samplers import (
    AdaptiveP,
    DynamicTemperature,
    Greedy,
    MinP,
    Mirostat,
    Temperature,
    TopK,
    TopNSigma,
    TopP,
    Typical,
    Xtc,
)
from playground.errors import PlaygroundError
from playground.knobs import MIN_POSITIVE_FLOAT, build_type_error

DEFAULT_BREAKERS = ("\n", ":", '"', "*")

MAX_WINDOW = 2**20
"""The window that represents the whole history. llama.cpp rejects -1, and allocates buffers of
the window's size for each request, so the largest int32 would take gigabytes."""

_SAMPLERS_BY_LETTER = {
    "e": "penalties",
    "d": "dry",
    "s": "top_n_sigma",
    "k": "top_k",
    "y": "typ_p",
    "p": "top_p",
    "m": "min_p",
    "x": "xtc",
    "t": "temperature",
    "a": "adaptive_p",
}
"""The letters of `--sampler-seq`. All samplers but the last form the default order."""
_DEFAULT_ORDER = list(_SAMPLERS_BY_LETTER.values())[:-1]
_SAMPLER_ALIASES = {
    **{names.normalize_name(sampler): sampler for sampler in _SAMPLERS_BY_LETTER.values()},
    "nucleus": "top_p",
    "typ": "typ_p",
    "temp_ext": "temperature",
}
_IMPLICIT_SAMPLERS = ("", "logits", "logit_bias", "dist")
"""Entries of the logged `sampler chain:` line that `--samplers` does not list."""

_STAGE_FLAGS: dict[type[Stage], tuple[str, ...]] = {
    RepetitionPenalty: ("penalties", "--repeat-penalty"),
    FrequencyPenalty: ("penalties", "--frequency-penalty"),
    PresencePenalty: ("penalties", "--presence-penalty"),
    Dry: ("dry", "--dry-multiplier", "--dry-base", "--dry-allowed-length"),
    TopNSigma: ("top_n_sigma", "--top-n-sigma"),
    TopK: ("top_k", "--top-k"),
    Typical: ("typ_p", "--typical"),
    TopP: ("top_p", "--top-p"),
    MinP: ("min_p", "--min-p"),
    Xtc: ("xtc", "--xtc-threshold", "--xtc-probability"),
    Temperature: ("temperature", "--temp"),
    DynamicTemperature: ("temperature", "--temp", "--dynatemp-range", "--dynatemp-exp"),
    AdaptiveP: ("adaptive_p", "--adaptive-target", "--adaptive-decay"),
    Mirostat: ("mirostat", "--mirostat-ent", "--mirostat-lr"),
}
"""Each stage's sampler, followed by the flags of its leading knobs."""

_DISABLING_FLAGS = {
    "--top-k": 0,
    "--top-p": 1,
    "--min-p": 0,
    "--temp": 1,
    "--repeat-penalty": 1,
    "--mirostat": 0,
}
"""Neutral values for the settings that llama.cpp or a GGUF file's metadata may enable."""

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "'": "'", '"': '"', "\\": "\\"}
_MAX_INT32 = 2**31 - 1
_MAX_BREAKER_BYTES = 40
_MAX_BREAKER_COUNT = 64


class LlamaCpp(Translator):
    """The translator for llama.cpp's command-line flags and server requests."""

    name = "llama.cpp"
    program_pattern = r"\bllama(?:-(?:cli|server|completion|run|mtmd-cli)|_cpp)\b|\bLLAMA_ARG_"
    hint_pattern = (
        r"llama\.cpp|\.gguf|(?<![\w-])[-–—]{1,2}(?:temp|top|min)|\btemp\b|repeat.penalty|n_predict"
    )
    supported_names = names.LIST_NAMES | {
        *("repeat_last_n", "dry_penalty_last_n", "mirostat"),
        *(names.normalize_name(flag) for _, *flags in _STAGE_FLAGS.values() for flag in flags),
    }
    unsupported_settings: ClassVar = {
        "min_keep": 1,
        "response_format": TEXT_RESPONSE_FORMAT,
        **dict.fromkeys(
            [
                "logit_bias",
                "ignore_eos",
                "grammar",
                "grammar_file",
                "json_schema",
                "json_schema_file",
            ]
        ),
    }

    # Reading

    def _read_stages(self) -> list[Stage]:
        spellings = {name: group[-1].spelling for name, group in self._unread_assignments.items()}
        stages_by_sampler: dict[str, list[Stage]] = {}
        for stage in self._read_enabled_stages():
            stages_by_sampler.setdefault(_get_sampler(stage), []).append(stage)
        order, mirostat_version = self._read_order(), self._pop_int("mirostat", 0, 0, 2)
        if mirostat_version == 1:
            self._add_problem(PlaygroundError("engines.no_stage", name="mirostat 1"))
        if mirostat_version:
            order = ["temperature"] if mirostat_version == 1 else ["temperature", "mirostat"]
        for sampler, stages in stages_by_sampler.items():
            flags = [flag for stage in stages for flag in _STAGE_FLAGS[type(stage)][1:]]
            if mirostat_version and isinstance(stages[0], DynamicTemperature):
                stages[0] = Temperature(stages[0].t)
                sampler, flags = "dynatemp", flags[1:]
            setting_names = map(names.normalize_name, flags)
            ignored = format_list(spellings[name] for name in setting_names if name in spellings)
            if ignored and sampler not in order:
                self._add_note(
                    PlaygroundError("engines.not_in_chain", names=ignored, sampler=sampler)
                )
        return [stage for sampler in order for stage in stages_by_sampler.get(sampler, [])]

    def _read_enabled_stages(self) -> list[Stage]:
        """Build the stages that the settings enable, including those outside the sampler order."""
        pop_float, pop_int = self._pop_float, self._pop_int
        stages = self._read_penalties()
        if (sigma_count := pop_float("top_n_sigma", -1)) > 0:
            stages.append(TopNSigma(sigma_count))
        if (top_k := pop_int("top_k", 40, -_MAX_INT32)) > 0:
            stages.append(TopK(top_k))
        stages += [
            Typical(min(pop_float("typical_p", 1, 0), 1)),
            TopP(min(pop_float("top_p", 0.95, 0), 1)),
            MinP(pop_float("min_p", 0.05, 0, 1)),
            Xtc(pop_float("xtc_threshold", 0.1, 0, 1), pop_float("xtc_probability", 0, 0, 1)),
        ]
        temperature = max(pop_float("temperature", 0.8), 0)
        spread, exponent = pop_float("dynatemp_range", 0), pop_float("dynatemp_exponent", 1, 0)
        if spread > 0:
            stages.append(DynamicTemperature(temperature, spread, exponent))
        else:
            stages.append(Temperature(temperature))
        target, decay = pop_float("adaptive_target", -1), pop_float("adaptive_decay", 0.9, 0)
        if target >= 0:
            stages.append(AdaptiveP(min(target, 1), min(decay, 0.99)))
        stages.append(Mirostat(pop_float("mirostat_tau", 5, 0), pop_float("mirostat_eta", 0.1, 0)))
        return [stage for stage in stages if not is_neutral(stage)]

    def _read_penalties(self) -> list[Stage]:
        penalties: list[Stage] = [
            RepetitionPenalty(self._pop_float("repetition_penalty", 1, MIN_POSITIVE_FLOAT)),
            FrequencyPenalty(self._pop_float("frequency_penalty", 0)),
            PresencePenalty(self._pop_float("presence_penalty", 0)),
        ]
        dry = Dry(
            self._pop_float("dry_multiplier", 0, 0),
            self._pop_float("dry_base", 1.75, 1),
            self._pop_int("dry_allowed_length", 2),
            breakers=self._read_breakers(),
        )
        return [
            *self._apply_window("repeat_last_n", penalties),
            *self._apply_window("dry_penalty_last_n", [dry]),
        ]

    def _apply_window(self, name: str, stages: list[Stage]) -> list[Stage]:
        """Set the window `name` on `stages`. 0 disables them; -1 is the whole history."""
        window = self._pop_int(name, 64, -1)
        if window == 0:
            return []
        return [
            stage.replace_knobs(window=window if 0 < window < MAX_WINDOW else 0) for stage in stages
        ]

    def _read_breakers(self) -> Any:
        """Return the request's list of breakers, or those accumulated from repeated flags."""
        flag_assignments = self._unread_assignments.pop("dry_sequence_breaker", [])
        breakers = [] if flag_assignments else list(DEFAULT_BREAKERS)
        for assignment in flag_assignments:
            if not isinstance(assignment.value, str):
                raise build_type_error(
                    f"llama.cpp: {assignment.spelling}", assignment.value, '":"', "str"
                )
            if assignment.value == "none":
                breakers.clear()
            else:
                breakers.append(_unescape_breaker(assignment.value))
        return self._pop_assignment("dry_sequence_breakers", breakers).value

    def _read_order(self) -> list[str]:
        """Return the sampler names in execution order. adaptive-p always runs last."""
        assignment = self._pop_assignment("samplers", _DEFAULT_ORDER)
        entries = assignment.value
        if isinstance(entries, str):
            entries = _split_samplers(entries, assignment.spelling)
        if not isinstance(entries, list | tuple):
            raise build_type_error(
                "llama.cpp: samplers", entries, '"top_k;temperature"', "str | list"
            )
        order = []
        for name in map(names.normalize_name, map(str, entries)):
            if name in _SAMPLER_ALIASES:
                order.append(_SAMPLER_ALIASES[name])
            elif name not in _IMPLICIT_SAMPLERS:
                self._add_problem(PlaygroundError("engines.no_stage", name=name[:40]))
        if "adaptive_p" in order:
            return [*(sampler for sampler in order if sampler != "adaptive_p"), "adaptive_p"]
        return order

    # Writing

    def _write_settings(self, stages: list[Stage]) -> str:
        stages = [Temperature(0) if stage == Greedy() else stage for stage in stages]
        stages = list(self._index_stages(stages, _get_first_flag).values())
        samplers = [sampler for sampler, _ in groupby(map(_get_sampler, stages))]
        self._check_stages(stages, samplers)
        order = [sampler for sampler in dict.fromkeys(samplers) if sampler != "mirostat"]
        flags: list[tuple[str, object]] = [("--samplers", ";".join(order) or "temperature")]
        for stage in stages:
            if isinstance(stage, Mirostat):
                flags.append(("--mirostat", 2))
            flags += zip(
                _STAGE_FLAGS[type(stage)][1:], stage.get_knob_values().values(), strict=False
            )
            if isinstance(stage, Dry):
                flags += _build_dry_flags(stage)
        if windows := _get_penalty_windows(stages):
            flags.append(("--repeat-last-n", _clamp_window(windows[0])))
        flags += [
            (flag, value) for flag, value in _DISABLING_FLAGS.items() if flag not in dict(flags)
        ]
        return " ".join(f"{flag} {_format_argument(value)}" for flag, value in flags)

    def _check_stages(self, stages: list[Stage], samplers: list[str]) -> None:
        stage_classes = [type(stage) for stage in stages]
        penalty_classes = [type(stage) for stage in stages if _get_sampler(stage) == "penalties"]
        is_split = samplers.count("penalties") > 1 or RepetitionPenalty in penalty_classes[1:]
        if is_split or len(set(_get_penalty_windows(stages))) > 1:
            self._add_problem(PlaygroundError("engines.penalties_together"))
        for index, stage in enumerate(stages):
            if Mirostat in stage_classes and type(stage) not in (Temperature, Mirostat):
                self._add_problem(PlaygroundError("engines.mirostat_alone", stage=stage))
            if violation := _find_range_violation(stage):
                flag, interval = violation
                self._add_problem(
                    PlaygroundError(
                        "engines.range", engine=self.name, stage=stage, name=flag, interval=interval
                    )
                )
            earlier_classes = stage_classes[:index]
            if isinstance(stage, Typical | DynamicTemperature) and TopNSigma in earlier_classes:
                if {MinP, TopP}.isdisjoint(earlier_classes[earlier_classes.index(TopNSigma) :]):
                    self._add_problem(PlaygroundError("engines.after_sigma", stage=stage))
            elif isinstance(stage, TopK) and stage.keep_ties:
                self._add_note(PlaygroundError("engines.splits_ties"))
            elif isinstance(stage, Dry) and set(stage.breakers) != set(DEFAULT_BREAKERS):
                self._add_note(PlaygroundError("engines.server_breakers"))


def _get_sampler(stage: Stage) -> str:
    return _STAGE_FLAGS[type(stage)][0]


def _get_first_flag(stage: Stage) -> str | None:
    return _STAGE_FLAGS[type(stage)][1] if type(stage) in _STAGE_FLAGS else None


def _get_penalty_windows(stages: list[Stage]) -> list[int]:
    return [
        stage.get_knob_values()["window"] for stage in stages if _get_sampler(stage) == "penalties"
    ]


def _clamp_window(window: int) -> int:
    return min(window or MAX_WINDOW, MAX_WINDOW)


def _split_samplers(text: str, spelling: str) -> list[str]:
    """Split `text` into sampler names. `--sampler-seq` and a server request take letters."""
    has_only_letters = all(letter in _SAMPLERS_BY_LETTER for letter in text)
    is_name = names.normalize_name(text) in _SAMPLER_ALIASES or spelling == "--samplers"
    if "seq" in spelling.lower() or (has_only_letters and not is_name):
        return [_SAMPLERS_BY_LETTER.get(letter, letter) for letter in text]
    return re.split(r"->|[;,→]", text)


def _find_range_violation(stage: Stage) -> tuple[str, str] | None:
    """Return the flag and its valid interval if llama.cpp would alter a value of `stage`."""
    match stage:
        case TopNSigma(n=0):
            return "--top-n-sigma", "(0, inf)"
        case AdaptiveP(decay=decay) if decay > 0.99:
            return "--adaptive-decay", "[0, 0.99]"
        case Dry(allowed=0):
            return "--dry-allowed-length", "[1, inf)"
        case Dry(breakers=texts) if any(len(text.encode()) > _MAX_BREAKER_BYTES for text in texts):
            return "--dry-sequence-breaker", f"[1, {_MAX_BREAKER_BYTES}] B"
        case Dry(breakers=texts) if len(set(texts)) > _MAX_BREAKER_COUNT:
            return "len(dry_sequence_breakers)", f"[0, {_MAX_BREAKER_COUNT}]"
    return None


def _build_dry_flags(stage: Dry) -> list[tuple[str, object]]:
    flags: list[tuple[str, object]] = [("--dry-penalty-last-n", _clamp_window(stage.window))]
    if set(stage.breakers) != set(DEFAULT_BREAKERS):
        texts = [_escape_breaker(breaker) for breaker in stage.breakers if breaker] or ["none"]
        flags += [("--dry-sequence-breaker", text) for text in texts]
    return flags


def _format_argument(value: object) -> str:
    if isinstance(value, int):
        return str(min(value, _MAX_INT32))
    return shlex.quote(value) if isinstance(value, str) else repr(value).removesuffix(".0")


def _escape_breaker(text: str) -> str:
    """Escape `text` for llama.cpp, so that it is not read as "none", a flag or a comment."""
    for letter in "\\nrt":
        text = text.replace(_ESCAPES[letter], f"\\{letter}")
    return re.sub(r"^(?:n(?=one$)|-|\((?=-))|/(?=/)", lambda match: f"\\x{ord(match[0]):02x}", text)


def _unescape_breaker(text: str) -> str:
    def decode_escape(escape: re.Match[str]) -> str:
        return chr(int(escape[2], 16)) if escape[2] else _ESCAPES[escape[1]]

    return re.sub(r"""\\(?:([nrt'"\\])|x([0-7][0-9a-fA-F]))""", decode_escape, text)
