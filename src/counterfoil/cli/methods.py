"""`counterfoil methods`."""

import json
from typing import Annotated, Any

from typer import Argument

from counterfoil.cli import options
from counterfoil.cli.screen import print_json, print_table


def methods(
    name: Annotated[str | None, Argument(help="Show this method's settings.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the methods, or one method's settings."""
    from counterfoil.methods.registry import METHODS

    found = [_describe(each) for each in ([name] if name else METHODS)]
    if as_json:
        print_json(found[0] if name else {"methods": found})
        return
    print_table(
        [(each["name"], ", ".join(each["can"]), each["use"], each["paper"]) for each in found],
        ["method", "can", "when to choose it", "paper"],
    )
    if name:
        print()
        print_table(
            [
                (key, json.dumps(row["default"]), json.dumps(row["paper"]), row["description"])
                for key, row in found[0]["settings"].items()
            ],
            ["setting", "default", "paper", ""],
        )
        print(
            "\nSizes, dropout and epochs are fitted to the corpus and budget unless you set them."
        )


def _describe(name: str) -> dict[str, Any]:
    from counterfoil.methods.base import CAPABILITIES
    from counterfoil.methods.registry import find_method
    from counterfoil.settings import flatten

    method = find_method(name)
    default, paper = (
        flatten(method.settings_type.resolve(layer).model_dump())
        for layer in ({}, method.paper_preset)
    )
    can = [each for each, protocol in CAPABILITIES.items() if issubclass(method, protocol)]
    return {
        "name": name,
        "paper": method.paper,
        "use": method.use,
        "can": [*can, "labels"] if method.conditional else can,
        "settings": {
            key: {"default": default[key], "paper": paper[key], "description": description}
            for key, description in method.settings_type.descriptions()
        },
    }
