"""transformers and vLLM: engines with one keyword argument per stage and a fixed stage order."""

import math
from typing import Any, ClassVar, NamedTuple

from playground.decoding.engines.equivalence import is_commutative, is_neutral
from playground.decoding.engines.parsing import Assignment
from playground.decoding.engines.parsing.values import Null
from playground.decoding.engines.translator import TEXT_RESPONSE_FORMAT, Translator, format_list
from playground.decoding.orders import ENGINES, in_order_of
from playground.decoding.stages import penalties, samplers
from playground.decoding.stages.base import Penalty, Stage
from playground.decoding.stages.samplers import Greedy, Temperature, TopK
from playground.decoding.strategy import Strategy
from playground.errors import PlaygroundError
from playground.knobs import MIN_POSITIVE_FLOAT, validate_bool, validate_float, validate_int

_BELOW_ONE = math.nextafter(1, 0)


class Keyword(NamedTuple):
    """The keyword argument that sets a stage's first knob."""

    name: str
    disabled_value: float | None
    """The value at which the engine skips the stage. Its type is int for an integer setting."""
    minimum: float
    maximum: float
    """With `minimum`, the inclusive range of values that enable the stage."""


class StageList(tuple[Stage, ...]):
    """Stages as a message argument, formatted as a comma-separated list."""

    def __str__(self) -> str:
        return ", ".join(map(str, self))


class KeywordEngine(Translator):
    """A translator for an engine with one keyword argument per stage and a fixed stage order."""

    keywords: ClassVar[dict[type[Stage], Keyword]]
    greedy_settings: ClassVar[dict[str, Any]]
    sampling_settings: ClassVar[dict[str, Any]] = {}

    def _read_chain(self, is_greedy: bool) -> list[Stage]:
        """Build the stages in the engine's order. Greedy search runs only the penalties."""
        optional_stages = (self._read_stage(stage_class) for stage_class in ENGINES[self.name])
        stages = [stage for stage in optional_stages if stage and not is_neutral(stage)]
        if is_greedy:
            return [*(stage for stage in stages if isinstance(stage, Penalty)), Greedy()]
        return stages

    def _read_stage(self, stage_class: type[Stage]) -> Stage | None:
        name, disabled_value, minimum, maximum = self.keywords[stage_class]
        assignment = self._pop_assignment(name, disabled_value)
        if assignment.value == disabled_value:
            return None
        validate = validate_int if isinstance(disabled_value, int) else validate_float
        value = validate(f"{self.name}: {assignment.spelling}", assignment.value, minimum, maximum)
        stage = stage_class().replace_knobs(**{next(iter(stage_class.get_knobs())): value})
        return stage.replace_knobs(keep_ties=True) if stage_class is TopK else stage

    def _get_last_value(self, name: str, default: Any) -> Any:
        """Return the value of `name` without marking it as read."""
        assignments = self._unread_assignments.get(name)
        return assignments[-1].value if assignments else default

    def _set_value(self, name: str, value: Any) -> None:
        self._unread_assignments[name] = [Assignment(name, name, value)]

    def _write_settings(self, stages: list[Stage]) -> dict[str, Any]:
        """Write disabled stages too, since a model's generation_config.json may enable them."""
        is_greedy = Greedy() in stages
        other_stages = [stage for stage in stages if stage != Greedy()]
        stages_by_name = self._index_stages(other_stages, self._get_keyword_name)
        supported_stages = (Greedy(), *stages_by_name.values())
        self._check_order([stage for stage in dict.fromkeys(stages) if stage in supported_stages])
        settings = dict(self.greedy_settings if is_greedy else self.sampling_settings)
        for stage_class in ENGINES[self.name]:
            name, disabled_value, _, _ = self.keywords[stage_class]
            is_skipped = is_greedy and not issubclass(stage_class, Penalty)
            if stage := stages_by_name.get(name):
                settings.setdefault(name, self._write_value(stage))
                if is_skipped:
                    self._add_problem(
                        PlaygroundError("engines.greedy", engine=self.name, stage=stage)
                    )
            elif disabled_value is not None and not is_skipped:
                settings[name] = disabled_value
        return settings

    def _get_keyword_name(self, stage: Stage) -> str | None:
        return self.keywords[type(stage)].name if type(stage) in self.keywords else None

    def _write_value(self, stage: Stage) -> float:
        name, _, minimum, maximum = self.keywords[type(stage)]
        value = next(iter(stage.get_knob_values().values()))
        if not minimum <= value <= maximum:
            lower_bound = "(0" if minimum == MIN_POSITIVE_FLOAT else f"[{minimum:g}"
            closing_bracket = ")" if maximum in (_BELOW_ONE, math.inf) else "]"
            interval = f"{lower_bound}, {maximum:g}{closing_bracket}"
            self._add_problem(
                PlaygroundError(
                    "engines.range", engine=self.name, stage=stage, name=name, interval=interval
                )
            )
        if getattr(stage, "window", 0):
            self._add_problem(PlaygroundError("engines.no_window", engine=self.name, stage=stage))
        return value

    def _check_order(self, stages: list[Stage]) -> None:
        """If the engine's order changes the result, report every stage that it moves forward."""
        sorted_stages = in_order_of(self.name, Strategy(*stages)).stages
        moves: dict[Stage, list[Stage]] = {}
        for index, stage in enumerate(sorted_stages):
            predecessors = stages[: stages.index(stage)]
            moves[stage] = [other for other in predecessors if other in sorted_stages[index:]]
        if all(is_commutative(stage, other) for stage in moves for other in moves[stage]):
            return
        for stage, others in moves.items():
            if others:
                self._add_problem(
                    PlaygroundError(
                        "engines.move", engine=self.name, stage=stage, others=StageList(others)
                    )
                )
        self._add_problem(PlaygroundError("engines.order", stages=StageList(sorted_stages)))


class Transformers(KeywordEngine):
    """The translator for the `generate` arguments and `GenerationConfig` of transformers."""

    name = "transformers"
    program_pattern = r"\b(?:GenerationConfig|transformers_version|AutoModelFor\w+|pipeline\()"
    hint_pattern = r"transformers|max_new_tokens|model\.generate\(|\bpipe\("
    keywords: ClassVar = {
        penalties.RepetitionPenalty: Keyword(
            "repetition_penalty", 1.0, MIN_POSITIVE_FLOAT, math.inf
        ),
        penalties.NoRepeatNgram: Keyword("no_repeat_ngram_size", 0, 1, math.inf),
        Temperature: Keyword("temperature", 1.0, MIN_POSITIVE_FLOAT, math.inf),
        samplers.TopH: Keyword("top_h", None, MIN_POSITIVE_FLOAT, 1),
        TopK: Keyword("top_k", 0, 1, math.inf),
        samplers.TopP: Keyword("top_p", 1.0, 0, 1),
        samplers.MinP: Keyword("min_p", 0.0, 0, 1),
        samplers.Typical: Keyword("typical_p", 1.0, MIN_POSITIVE_FLOAT, 1),
        samplers.Epsilon: Keyword("epsilon_cutoff", 0.0, MIN_POSITIVE_FLOAT, _BELOW_ONE),
        samplers.Eta: Keyword("eta_cutoff", 0.0, MIN_POSITIVE_FLOAT, _BELOW_ONE),
    }
    greedy_settings: ClassVar = {"do_sample": False, "num_beams": 1}
    sampling_settings: ClassVar = {"do_sample": True, "num_beams": 1}
    supported_names = frozenset(
        [*greedy_settings, *(keyword.name for keyword in keywords.values())]
    )
    unsupported_settings: ClassVar = {
        "num_beam_groups": 1,
        "guidance_scale": 1,
        "encoder_repetition_penalty": 1,
        **dict.fromkeys(
            [
                "penalty_alpha",
                "dola_layers",
                "sequence_bias",
                "bad_words_ids",
                "force_words_ids",
                "suppress_tokens",
                "begin_suppress_tokens",
                "encoder_no_repeat_ngram_size",
                "min_length",
                "min_new_tokens",
                "forced_bos_token_id",
                "forced_eos_token_id",
                "exponential_decay_length_penalty",
                "watermarking_config",
                "logits_processor",
                "prefix_allowed_tokens_fn",
            ]
        ),
    }

    def _read_stages(self) -> list[Stage]:
        if (beam_count := self._pop_int("num_beams", 1, 1)) > 1:
            self._unread_assignments.pop("length_penalty", None)
            self._add_problem(PlaygroundError("engines.beam", name=f"num_beams={beam_count}"))
        functions = self._parsed.called_functions
        is_pipeline = "generate" not in functions and not functions.isdisjoint(
            ["pipeline", "pipe", "TextGenerationPipeline"]
        )
        is_saved_config = "transformers_version" in self._unread_assignments
        is_config = is_saved_config or "GenerationConfig" in functions
        # None as an argument of `generate` overrides the default. In a config, it selects it.
        null_values = (Null.NULL, None) if is_saved_config else (Null.NULL,)
        if is_pipeline and self._get_last_value("do_sample", Null.NULL) in null_values:
            self._set_value("do_sample", True)
        do_sample = self._pop_assignment("do_sample", False).value
        if not validate_bool(
            "transformers: do_sample", bool(do_sample) if do_sample in (0, 1) else do_sample
        ):
            self._discard_sampling_settings()
            return self._read_chain(is_greedy=True)
        if self._get_last_value("top_k", None) is Null.NULL and not is_config:
            self._add_note(PlaygroundError("engines.null_top_k"))
        defaults = {"top_k": 50, "temperature": 0.7 if is_pipeline else 1.0}
        for name, default in defaults.items():
            if self._get_last_value(name, Null.NULL) in null_values:
                self._pop_assignment(name, None)
                self._set_value(name, default)
        return self._read_chain(is_greedy=False)

    def _discard_sampling_settings(self) -> None:
        """Pop the settings that greedy search ignores, and report those that are enabled."""
        ignored_spellings = []
        for stage_class, (name, disabled_value, _, _) in self.keywords.items():
            if not issubclass(stage_class, Penalty):
                assignment = self._pop_assignment(name, disabled_value)
                if assignment.value != disabled_value:
                    ignored_spellings.append(assignment.spelling)
        if ignored_spellings:
            self._add_note(
                PlaygroundError("engines.do_sample", names=format_list(ignored_spellings))
            )


class Vllm(KeywordEngine):
    """The translator for vLLM's `SamplingParams` and server requests."""

    name = "vLLM"
    program_pattern = r"\bvllm(?:[./]\w| (?:serve|chat|bench|import)\b)|\bSamplingParams\b"
    hint_pattern = r"vllm|extra_body|generation-config|:8000/"
    keywords: ClassVar = {
        penalties.RepetitionPenalty: Keyword(
            "repetition_penalty", 1.0, MIN_POSITIVE_FLOAT, math.inf
        ),
        penalties.FrequencyPenalty: Keyword("frequency_penalty", 0.0, -2, 2),
        penalties.PresencePenalty: Keyword("presence_penalty", 0.0, -2, 2),
        Temperature: Keyword("temperature", 1.0, 0.01, 2),
        samplers.MinP: Keyword("min_p", 0.0, 0, 1),
        TopK: Keyword("top_k", 0, 1, math.inf),
        samplers.TopP: Keyword("top_p", 1.0, MIN_POSITIVE_FLOAT, 1),
    }
    greedy_settings: ClassVar = {"temperature": 0.0}
    supported_names = frozenset(keyword.name for keyword in keywords.values())
    unsupported_settings: ClassVar = {
        "response_format": TEXT_RESPONSE_FORMAT,
        "beam_width": 1,
        **dict.fromkeys(
            [
                "logit_bias",
                "allowed_token_ids",
                "bad_words",
                "min_tokens",
                "structured_outputs",
                "guided_decoding",
                "guided_json",
                "guided_regex",
                "guided_choice",
                "guided_grammar",
                "logits_processors",
                "use_beam_search",
            ]
        ),
    }

    def _read_stages(self) -> list[Stage]:
        temperature = self._pop_float("temperature", 1, 0, 2)
        self._set_value("temperature", max(temperature, 0.01))  # vLLM clamps it to this minimum.
        self._set_value("top_k", max(self._pop_int("top_k", 0, -1), 0))
        stages = self._read_chain(is_greedy=temperature == 0)
        self._check_penalties(stages)
        return stages

    def _write_settings(self, stages: list[Stage]) -> dict[str, Any]:
        self._check_penalties(stages)
        return super()._write_settings(stages)

    def _check_penalties(self, stages: list[Stage]) -> None:
        penalty_classes = penalties.FrequencyPenalty, penalties.PresencePenalty
        if any(isinstance(stage, penalty_classes) for stage in stages):
            self._add_note(PlaygroundError("engines.prompt_left_out"))
