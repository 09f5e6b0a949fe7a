"""Checks the settings that users write in recipes."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")


def from_table(kind: type[Settings], table: Mapping[str, Any]) -> Settings:
    known = [field.name for field in fields(kind)]
    if unknown := [name for name in table if name not in known]:
        raise ValueError(f"there is no setting '{unknown[0]}'; choose from {', '.join(known)}")
    return kind(**table)


def check_settings(settings: Any, **allowed: tuple[Any, ...]) -> None:
    """`allowed` has the choices for a word, and the two limits for a number."""
    for field in fields(settings):
        name, value = field.name, getattr(settings, field.name)
        if field.type is bool:
            valid, wanted = isinstance(value, bool), "true or false"
        elif name not in allowed:
            continue
        elif field.type is str:
            valid, wanted = value in allowed[name], f"one of {', '.join(allowed[name])}"
        else:
            low, high = allowed[name]
            numeric = isinstance(value, int if field.type is int else int | float)
            valid = numeric and not isinstance(value, bool) and low <= value <= high
            wanted = f"a {'whole ' * (field.type is int)}number from {low:g} to {high:g}"
        if not valid:
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
