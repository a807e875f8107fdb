"""Extract keyword arguments, dict items and assignments from Python source without running it."""

import ast
import warnings
from itertools import pairwise
from typing import Any

from playground.decoding.engines import names
from playground.decoding.engines.parsing.values import Entries, Expression, Null, convert_scalar

CALL_SUFFIX = "()"
"""Appended to a function's name in the entry that holds the arguments of a call."""

_SOURCE_CONSUMERS = {
    "run",
    "Popen",
    "call",
    "check_call",
    "check_output",
    "system",
    "split",
    "loads",
}
"""Functions whose positional strings are command lines or JSON. Other such strings are prompts."""


def parse_python(text: str) -> Entries:
    """Parse a module, a bare argument list, or the items of a dict without its braces.

    Raises ValueError for other text, including prose and YAML that happen to be valid Python.
    """
    if not any(character in text for character in "=:("):
        raise ValueError("text has no assignment, dict item or call")
    for source in (f"dict(\n{text}\n)", text, f"{text} pass", f"{{\n{text}\n}}"):
        try:
            with warnings.catch_warnings(action="ignore"):  # Invalid escape sequences.
                module = ast.parse(source)
        except (SyntaxError, MemoryError):
            continue
        match module.body:
            case [ast.Expr(ast.Call(ast.Name("dict"), args=[_, *_]) | ast.Set())]:
                continue
            case [ast.Expr(ast.Dict(keys))] if source != text and not all(map(_is_string, keys)):
                continue
        if not any(map(_is_prose, ast.walk(module))):
            return _convert_children(module, is_config=False)
    raise ValueError("text is not Python")


def _is_string(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_prose(node: ast.AST) -> bool:
    """Return True for prose such as `top_p: 0.9`, `TopP(0.9)` or `a = b, top_p = 0.9`."""
    match node:
        case ast.AnnAssign(annotation=annotation, value=value):
            hint = ast.unparse(annotation)
            return value is None or hint[0].isdigit() or names.is_sampling_name(hint)
        case ast.Assign([_, ast.Tuple(), *_]):
            return True
        case ast.Call(ast.Name(function_name)):
            return names.is_sampling_name(function_name)
        case ast.Expr(ast.List(items)):
            return not all(isinstance(item, ast.Dict | ast.Constant) for item in items)
        case ast.Expr(value):
            is_docstring = _is_string(value) and "\n" in ast.literal_eval(value)
            is_code = isinstance(value, ast.Call | ast.Dict | ast.Await | ast.Subscript | ast.Yield)
            return not (is_docstring or is_code)
    return False


def _convert_children(node: ast.AST, is_config: bool) -> Entries:
    """Return the entries in `node`. `is_config` is True inside a transformers generation config."""
    bindings = _get_bindings(node)
    bound_nodes = {value for _, value in bindings}
    pairs = []
    for child in ast.iter_child_nodes(node):
        if (child.value if isinstance(child, ast.keyword) else child) in bound_nodes:
            continue
        if isinstance(child, ast.Call):
            pairs += _convert_call(child).pairs
        else:
            pairs += _convert_children(child, is_config).pairs
    pairs += [_convert_binding(name, value, is_config) for name, value in bindings]
    return Entries(pairs)


def _get_bindings(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """Return the (name, value) pairs that `node` itself binds."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            return list(zip(map(_get_name, targets), values, strict=False))
        case ast.Assign(targets, value):
            return [(_get_name(target), value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value):
            return [(_get_name(target), value)]
        case ast.keyword(name, value):
            return [(name or f"**{ast.unparse(value)}", value)]
        case ast.Dict(keys, values):
            return list(zip(map(_get_name, keys), values, strict=True))
        case ast.arguments():
            positional = zip(node.args[::-1], node.defaults[::-1], strict=False)
            parameters = [*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)]
            return [(parameter.arg, default) for parameter, default in parameters if default]
        case ast.Call(ast.Attribute(attr="add_argument"), flags, keywords):
            defaults = [keyword.value for keyword in keywords if keyword.arg == "default"]
            return _find_setting_pairs([*flags, *defaults])
        case ast.Call(ast.Attribute(attr=name), [ast.Constant() as value]) if name != "topk":
            return _find_setting_pairs(
                [ast.Constant(name), value]
            )  # A setter, but not Tensor.topk.
        case ast.Call(args=items) | ast.Tuple(items) | ast.List(items):
            return _find_setting_pairs(items)
    return []


def _find_setting_pairs(items: list[ast.expr]) -> list[tuple[str, ast.expr]]:
    """Return each setting name in `items` that a number follows, as in `("top_k", 20)`."""
    return [
        (_get_name(key), value)
        for key, value in pairwise(items)
        if _is_string(key)
        and names.is_sampling_name(_get_name(key))
        and isinstance(convert_scalar(ast.unparse(value)), int | float)
    ]


def _get_name(node: ast.expr | None) -> str:
    match node:
        case None:
            return ""
        case ast.Constant(str(name)) | ast.Subscript(slice=ast.Constant(str(name))):
            return name
    return ast.unparse(node)


def _convert_call(call: ast.Call) -> Entries:
    function_path = ast.unparse(call.func)
    function_name = call.func.attr if isinstance(call.func, ast.Attribute) else function_path
    is_config = function_path.startswith("GenerationConfig") or function_path.endswith(
        (".GenerationConfig", "generation_config.update")
    )
    arguments = _convert_children(call, is_config)
    if function_name in _SOURCE_CONSUMERS and call.args:
        arguments.pairs.append(("", _convert_value(call.args[0], is_config)))
    return Entries([(function_name + CALL_SUFFIX, arguments)])


def _convert_binding(name: str, node: ast.expr, is_config: bool) -> tuple[str, Any]:
    if not names.is_sampling_name(name):
        return name, _convert_value(node, is_config)
    match node:
        case ast.Constant(None) if is_config or "generation_config." in name:
            return name, Null.NULL
        case ast.Tuple([ast.Constant(int() | float())]):  # A trailing comma.
            return name, ast.unparse(node.elts[0])
        case ast.Tuple([ast.Constant(int()) | ast.UnaryOp(), ast.Constant(int())]):
            raise ValueError(f"{name} has a decimal comma")
    try:
        return name, ast.literal_eval(node)
    except (ValueError, TypeError):
        return name, Expression(ast.unparse(node))


def _convert_value(node: ast.expr, is_config: bool) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name() | ast.Attribute(ast.Name() | ast.Attribute()) | ast.UnaryOp():
            return Expression(ast.unparse(node))
        case ast.JoinedStr(parts):
            return "".join(str(_convert_value(part, is_config)) for part in parts)
        case ast.FormattedValue(value):
            return f"${{{ast.unparse(value)}}}"
        case ast.List(items) | ast.Tuple(items):
            if len(items) == 2 and _find_setting_pairs(items):
                return _convert_children(node, is_config)
            return [_convert_value(item, is_config) for item in items]
        case ast.Dict(keys=[]):
            return {}
        case ast.Call():
            return _convert_call(node)
    return _convert_children(node, is_config)
