"""Case-insensitive matching of the Literal and Enum values in a settings model."""

from collections.abc import Iterator, Mapping
from enum import Enum
from types import UnionType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

from pydantic import BaseModel


def normalize_choices(annotation: Any, value: Any) -> Any:
    """Return `value` with each string that names a choice of `annotation`, at any depth, in its declared case.

    Free text and strings that match no choice are unchanged, so validation reports them as they were written.
    """
    return _normalize_value([annotation], value)


def _normalize_value(annotations: list[Any], value: Any) -> Any:
    types = [member for annotation in annotations for member in _flatten_union(annotation)]
    if not types:
        return value
    if isinstance(value, str):
        choices = [choice for type_ in types for choice in _get_choices(type_) if isinstance(choice, str)]
        matches = {choice for choice in choices if choice.casefold() == value.casefold()}
        return matches.pop() if len(matches) == 1 else value
    if isinstance(value, Mapping):
        key_types = [argument for type_ in types for argument in get_args(type_)[:1]]
        return {
            _normalize_value(key_types, key): _normalize_value(list(_get_field_types(types, key)), item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_normalize_value(list(_get_item_types(types, index)), item) for index, item in enumerate(value)]
    return value


def _flatten_union(annotation: Any) -> Iterator[Any]:
    if isinstance(annotation, TypeAliasType):
        yield from _flatten_union(annotation.__value__)
    elif get_origin(annotation) is Annotated:
        yield from _flatten_union(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from _flatten_union(member)
    else:
        yield annotation


def _get_choices(type_: Any) -> list[Any]:
    is_enum = isinstance(type_, type) and issubclass(type_, Enum)
    choices = type_ if is_enum else get_args(type_) if get_origin(type_) is Literal else ()
    return [choice.value if isinstance(choice, Enum) else choice for choice in choices]


def _get_field_types(types: list[Any], key: Any) -> Iterator[Any]:
    for type_ in types:
        if isinstance(type_, type) and issubclass(type_, BaseModel):
            yield from (field.annotation for name, field in type_.model_fields.items() if key in (name, field.alias))
        elif isinstance(type_, type) and key in getattr(type_, "__annotations__", {}):  # a dataclass or TypedDict
            yield type_.__annotations__[key]
        else:
            yield from get_args(type_)[1:]


def _get_item_types(types: list[Any], index: int) -> Iterator[Any]:
    for type_ in types:
        arguments = get_args(type_)
        is_positional = get_origin(type_) is tuple and ... not in arguments
        yield from arguments[index : index + 1] if is_positional else arguments[:1]
