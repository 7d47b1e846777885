"""YAML files, read into dataclasses and checked against their types."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml


def load_settings[Settings](
    kind: type[Settings], path: Path, overrides: Sequence[str] = (), changes: Mapping[str, Any] = {}
) -> Settings:
    """`overrides` are like `training.steps=100`. A file may start from another, which it names as `extends`."""
    try:
        values = _read(path)
        for override in overrides:
            name, _, text = override.partition("=")
            values = changed(values, {name: yaml.safe_load(text)})
        return build(kind, changed(values, changes))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error


def changed(values: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` are by dotted names. A name that ends in + adds to a list."""
    for name, value in changes.items():
        for key in reversed(name.split(".")):
            value = {key: value}
        values = _merged(values, value)
    return values


def _read(path: Path) -> dict[str, Any]:
    values = _expect(dict, yaml.safe_load(path.read_text(encoding="utf-8")))
    return _merged(_read(path.parent / values.pop("extends")), values) if "extends" in values else values


def _merged(old: Any, new: Any) -> Any:
    """Sections are merged setting by setting. Anything else is replaced, and so is a section by an empty one."""
    if isinstance(old, dict) and isinstance(new, dict) and new:
        added = {name[:-1]: old.get(name[:-1], []) + value for name, value in new.items() if str(name).endswith("+")}
        return (
            old | {name: _merged(old.get(name), value) for name, value in new.items() if str(name)[-1] != "+"} | added
        )
    return new


def build(kind: Any, value: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if is_dataclass(kind) and isinstance(kind, type):
        if unknown := set(_expect(dict, value)) - (known := {each.name for each in fields(kind)}):
            raise ValueError(
                f"unknown setting {', '.join(map(str, unknown))}; here there are {', '.join(sorted(known))}"
            )
        hints = get_type_hints(kind)
        return kind(**{name: build(hints[name], inner) for name, inner in value.items()})
    if origin is Union:
        return None if value is None else build(parts[0], value)
    if origin is Literal and value not in parts:
        raise ValueError(f"{value!r} is none of {', '.join(parts)}")
    if origin is list:
        return [build(parts[0], inner) for inner in (value if isinstance(value, list) else [value])]
    if origin is dict:
        return {build(str, name): build(parts[1], inner) for name, inner in _expect(dict, value).items()}
    if kind is str and not isinstance(value, str):
        raise ValueError(f"{value!r} is not text; put it in quotes (YAML reads no and on as booleans)")
    if kind in (int, bool):
        return _expect(kind, value)
    return float(value) if kind is float else value  # YAML reads 1e-3 as text


def _expect(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        expected = {dict: "a section of settings", int: "a whole number", bool: "true or false"}[kind]
        raise ValueError(f"expected {expected}, not {value!r}")
    return value
