"""The base of all settings, and how a user's changes are laid over the defaults."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from counterfoil.errors import CounterfoilError

_Item = TypeVar("_Item")
Listed = Annotated[
    tuple[_Item, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]
"""A setting of several values, of which one may be given bare."""


class Settings(BaseModel):
    """Typed, unchangeable values. An unknown name is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def resolve(cls, *layers: Mapping[str, Any]) -> Self:
        """The defaults, changed by each layer in turn. Layers are nested or have dotted keys."""
        values = cls().model_dump()
        known = flatten(values)
        for layer in layers:
            for key, value in flatten(layer).items():
                if key not in known:
                    close = get_close_matches(key, known, n=1)
                    hint = f"Did you mean {close[0]}?" if close else f"Use: {', '.join(known)}"
                    raise CounterfoilError(f"there is no setting {key!r}. {hint}")
                *groups, name = key.split(".")
                group = values
                for part in groups:
                    group = group[part]
                keyword = isinstance(value, str) and isinstance(known[key], str)
                group[name] = value.lower() if keyword else value
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            raise CounterfoilError(f"the setting {key} is not valid: {first['msg']}") from None

    @classmethod
    def descriptions(cls) -> Iterator[tuple[str, str]]:
        """Each setting's dotted name, and what it does."""
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Settings):
                yield from ((f"{name}.{key}", text) for key, text in field.default.descriptions())
            else:
                yield name, field.description or ""


def flatten(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in flatten(value).items()}
        else:
            flat[key] = value
    return flat
