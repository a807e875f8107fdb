"""Serialize settings to JSON values, and deserialize them with validation of every field.

Each dataclass gets a pydantic model. A `Method` is serialized with its class name as `kind`. A
`Text` is serialized as its fingerprint, and its content is passed separately in `texts`.
"""

import dataclasses
import hashlib
import json
import reprlib
from functools import cache, reduce
from operator import or_
from types import GenericAlias, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    create_model,
)

from playground.decoding import Beam, Strategy
from playground.errors import PlaygroundError
from playground.knobs import Knob, Method, validate_bool, validate_float, validate_int
from playground.settings import migration
from playground.settings.clamping import ClampedValue, clamp_to_limit
from playground.settings.fields import get_field_knobs
from playground.settings.settings import Settings
from playground.settings.texts import Text
from playground.text.normalization import replace_surrogates
from playground.text.tokenizers import Tokenizer

Value = TypeVar("Value")
TextsByFingerprint = dict[str, Text]

EMPTY_TEXT = Text()
_JSON_SCALARS = frozenset({str, int, float, bool, type(None)})


def serialize_value(value: Any, texts: TextsByFingerprint) -> Any:
    """Return `value` as JSON values, defaults included. Each `Text` in it is added to `texts`."""
    if type(value) in _JSON_SCALARS:
        return value
    if isinstance(value, Text):
        if value == EMPTY_TEXT:
            return ""
        texts[value.fingerprint] = value
        return value.fingerprint
    if isinstance(value, Tokenizer) and isinstance(value.argument, str):
        return value.argument
    if dataclasses.is_dataclass(value):
        type_tag = {"kind": type(value).__name__} if isinstance(value, Method | Strategy) else {}
        names = get_field_knobs(value.__class__)
        return type_tag | {name: serialize_value(getattr(value, name), texts) for name in names}
    if isinstance(value, tuple | list):
        return [serialize_value(item, texts) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def deserialize_value(
    value_type: type[Value],
    serialized_value: Any,
    texts: TextsByFingerprint,
    clamped_values: list[ClampedValue] | None = None,
) -> Value:
    """Return `serialized_value` as a validated `value_type`, or raise PlaygroundError.

    A fingerprint that is not in `texts` is added to it as a `Text` without content. A value over
    an operator's limit is clamped and recorded in `clamped_values` or, if that is `None`, rejected.
    """
    adapter = _build_adapter(cast(Any, value_type))
    try:
        value: Any = adapter.validate_python(
            serialized_value, context={"texts": texts, "clamped_values": clamped_values}
        )
    except ValidationError as error:
        raise _translate_error(error) from None
    if value_type is Settings:
        value = migration.normalize_view_tokens(value)
    return value


def validate_settings(value: Value) -> Value:
    """Return `value` after a serialization round trip, so that any valid value can be shared."""
    texts: TextsByFingerprint = {}
    return deserialize_value(type(value), serialize_value(value, texts), texts)


def compute_digest(value: Any) -> str:
    """Return a SHA-256 prefix of the serialized `value`, the same in every process.

    Unlike `hash`, it distinguishes methods of different classes whose parameters are equal.
    """
    return hashlib.sha256(json.dumps(serialize_value(value, {})).encode()).hexdigest()[:32]


@cache
def _build_adapter(dataclass_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(_build_model_type(dataclass_type))


@cache
def _build_model_type(dataclass_type: Any) -> Any:
    """Return the pydantic type that validates and constructs `dataclass_type`.

    A missing field was added after the data was serialized, and takes its default.
    """
    fields: dict[str, Any] = {}
    for name, field_knob in get_field_knobs(dataclass_type).items():
        hint = _annotate_type(field_knob.type_hint, name, field_knob)
        limit = "beam_width" if (dataclass_type, name) == (Beam, "width") else field_knob.limit
        if limit or dataclass_type is Strategy:
            hint = Annotated[hint, _build_limit_validator(limit or "stages")]
        fields[name] = (
            hint,
            ... if field_knob.default is dataclasses.MISSING else field_knob.default,
        )
    if issubclass(dataclass_type, Method | Strategy):
        fields["kind"] = Literal[dataclass_type.__name__], ...
    model = create_model(dataclass_type.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    def build_instance(validated_model: Any) -> Any:
        values = {name: getattr(validated_model, name) for name in get_field_knobs(dataclass_type)}
        return (
            Strategy(*values["stages"]) if dataclass_type is Strategy else dataclass_type(**values)
        )

    return Annotated[model, AfterValidator(build_instance)]


def _annotate_type(hint: Any, name: str, field_knob: Knob) -> Any:
    """Return `hint` with the validators of `field_knob`.

    A base class of methods is replaced by the tagged union of its subclasses.
    """
    argument_types = (
        argument if argument is ... else _annotate_type(argument, name, field_knob)
        for argument in get_args(hint)
    )
    if get_origin(hint) in (Union, UnionType):
        return reduce(or_, argument_types)
    if get_origin(hint) is tuple:
        return Annotated[
            GenericAlias(tuple, tuple(argument_types)), Field(max_length=field_knob.longest)
        ]
    if hint is bool:
        return Annotated[bool, PlainValidator(lambda value: validate_bool(name, value))]
    if hint in (int, float):
        validate_number = validate_int if hint is int else validate_float
        return Annotated[
            hint,
            PlainValidator(lambda value: validate_number(name, value, *field_knob.valid_range)),
        ]
    if hint is str:
        return Annotated[
            str, _build_limit_validator("typed_characters"), AfterValidator(replace_surrogates)
        ]
    if hint is Text:
        return Annotated[str, Field(pattern="^([0-9a-f]{32})?$"), AfterValidator(_resolve_text)]
    if (
        get_origin(hint) is None
        and issubclass(hint, Method)
        and (subclasses := hint.get_subclasses())
    ):
        tagged_union: Any = Annotated[
            reduce(or_, map(_build_model_type, subclasses.values())), Field(discriminator="kind")
        ]
        return (
            Annotated[tagged_union, BeforeValidator(_expand_tokenizer_name)]
            if hint is Tokenizer
            else tagged_union
        )
    return (
        _build_model_type(hint)
        if isinstance(hint, type) and dataclasses.is_dataclass(hint)
        else hint
    )


def _build_limit_validator(limit_name: str) -> AfterValidator:
    return AfterValidator(
        lambda value, info: clamp_to_limit(limit_name, value, info.context["clamped_values"])
    )


def _resolve_text(fingerprint: str, info: ValidationInfo[Any]) -> Text:
    texts = info.context["texts"]
    return (
        texts.setdefault(fingerprint, Text.from_fingerprint(fingerprint))
        if fingerprint
        else EMPTY_TEXT
    )


def _expand_tokenizer_name(tokenizer: Any) -> Any:
    """Expand a bare name, the serialized form of a tokenizer with default knobs, to a dict."""
    class_names = {cls.name: class_name for class_name, cls in Tokenizer.get_subclasses().items()}
    return {"kind": class_names.get(tokenizer)} if isinstance(tokenizer, str) else tokenizer


def _translate_error(error: ValidationError) -> PlaygroundError:
    """Return the localizable PlaygroundError that corresponds to pydantic's `error`."""
    details = error.errors()
    for detail in details:
        if isinstance(cause := detail.get("ctx", {}).get("error"), PlaygroundError):
            return cause
    if any(detail["type"] in ("extra_forbidden", "union_tag_invalid") for detail in details):
        return PlaygroundError("links.newer")
    first_detail = details[0]
    if first_detail["type"] == "missing" or not first_detail["loc"]:
        return PlaygroundError("links.damaged")
    name = next(part for part in reversed(first_detail["loc"]) if str(part).isidentifier())
    if first_detail["type"] == "too_long":
        sizes = {"amount": len(first_detail["input"]), "limit": first_detail["ctx"]["max_length"]}
        return PlaygroundError("limits.items", name=name, **sizes)
    return PlaygroundError("links.value", name=name, value=reprlib.repr(first_detail["input"]))
