"""What the API takes, with its limits."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

_Sentence = Annotated[str, Field(max_length=1000)]
_Label = Annotated[str, Field(max_length=1000, description="VALUE or COLUMN=VALUE")]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class RewriteRequest(_Request):
    text: _Sentence
    to: _Label
    strength: float = Field(default=1, ge=0, le=10)
    top: int = Field(default=1, ge=1, le=10, description="The most rewrites, the best first")


class GenerateRequest(_Request):
    count: int = Field(default=10, ge=1, le=1000)
    temperature: float = Field(default=1, ge=0, le=100)
    labels: list[_Label] = Field(default=[], max_length=100)
    prefix: _Sentence = ""
    seed: int | None = Field(default=None, ge=0, lt=2**32)


class ExploreRequest(_Request):
    first: _Sentence
    last: _Sentence
    steps: int = Field(default=11, ge=2, le=50)


class CheckRequest(_Request):
    texts: list[Annotated[str, Field(max_length=20_000)]] = Field(max_length=1000)


class VoteRequest(_Request):
    round: str = Field(max_length=100)
    real: Literal[0, 1] = Field(description="Which of the two texts the voter takes for real")
