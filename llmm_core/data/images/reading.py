"""The settings that decide which pixels a file gives."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from llmm_core.data.limits import MAX_CHANNELS
from llmm_core.options import Options, option

Projection: TypeAlias = Literal["max", "mean", "min", "middle", "first"]

_FILLED = "Filled in from the training data."


class WhiteLevels(Options):
    """Shared by all images of a data set, so that a dark one stays darker than a bright one."""

    integer: int | None = option(None, f"White in integer images of more than 8 bits. {_FILLED}")
    real: float | None = option(None, f"White in floating-point images. {_FILLED}")
    stack: tuple[float, ...] = option(
        (), f"White in each channel of a stack. {_FILLED}", max_length=MAX_CHANNELS
    )


class BlackLevels(Options):
    """Shared like the white levels. They are 0 for most data, and below 0 for signed data."""

    integer: int | None = option(None, f"Black in integer images of more than 8 bits. {_FILLED}")
    real: float | None = option(None, f"Black in floating-point images. {_FILLED}")
    stack: tuple[float, ...] = option(
        (), f"Black in each channel of a stack. {_FILLED}", max_length=MAX_CHANNELS
    )


class DecodingSettings(Options):
    """How a file's values become a grey or colour picture of 8 bits."""

    channels: tuple[Annotated[int, Field(ge=1, le=MAX_CHANNELS)], ...] = option(
        (),
        "The channels to use, counted from 1. One gives grey, and three give red, green and blue. "
        "If it is not set, all channels of a stack are blended.",
        max_length=MAX_CHANNELS,
    )
    depth: Literal["auto", Projection] = option(
        "auto",
        "How the slices or frames of a stack become one picture. "
        "With auto, grey ones give their maximum and colour ones their first.",
    )
    profiles: bool = option(
        True, "Convert images that have a colour profile to sRGB.", title="Colour profiles"
    )
    white: WhiteLevels = WhiteLevels()
    black: BlackLevels = BlackLevels()
    legacy: bool = option(
        False,
        "Read a TIFF's first page alone, and let any pixel set the white level, "
        "as models of format 1 were trained.",
        title="Read as format 1 did",
    )

    def key(self, *, wide: bool) -> str:
        """All that an image's pixels depend on. Levels apply only to one of more than 8 bits."""
        levels = set() if wide or self.legacy else {"white", "black"}
        return self.model_dump_json(include=set(DecodingSettings.model_fields) - levels)

    @field_validator("channels")
    @classmethod
    def _check_distinct(cls, channels: tuple[int, ...]) -> tuple[int, ...]:
        if len(set(channels)) < len(channels):
            raise ValueError("names a channel twice")
        return channels

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        black, white = self.black, self.white
        pairs = [(black.integer, white.integer), (black.real, white.real)]
        pairs += zip(black.stack, white.stack, strict=False)
        for low, high in pairs:
            if low is not None and high is not None and low >= high:
                raise ValueError(f"white ({high:g}) must be above black ({low:g})")
        return self


DEFAULT_READING = DecodingSettings()
