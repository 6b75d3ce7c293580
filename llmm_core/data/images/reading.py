"""The settings that decide which pixels a file gives."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from llmm_core.data.limits import MAX_CHANNELS
from llmm_core.options import Options, option

Projection: TypeAlias = Literal["max", "mean", "min", "middle", "first"]

_FILLED = "If it is not set, it is found from the training images."


class WhiteLevels(Options):
    """The values shown as white. All images share them, so dark images stay darker."""

    integer: int | None = option(
        None, f"The value that is shown as white in integer images of more than 8 bits. {_FILLED}"
    )
    real: float | None = option(
        None, f"The value that is shown as white in floating-point images. {_FILLED}"
    )
    stack: tuple[float, ...] = option(
        (),
        f"The value that is shown as white in each channel of a stack. {_FILLED}",
        max_length=MAX_CHANNELS,
    )


class BlackLevels(Options):
    """The values shown as black. They are 0 for most data, and below 0 for signed data."""

    integer: int | None = option(
        None, f"The value that is shown as black in integer images of more than 8 bits. {_FILLED}"
    )
    real: float | None = option(
        None, f"The value that is shown as black in floating-point images. {_FILLED}"
    )
    stack: tuple[float, ...] = option(
        (),
        f"The value that is shown as black in each channel of a stack. {_FILLED}",
        max_length=MAX_CHANNELS,
    )


class DecodingSettings(Options):
    """How a file's values become a grey or colour picture of 8 bits."""

    channels: tuple[Annotated[int, Field(ge=1, le=MAX_CHANNELS)], ...] = option(
        (),
        "The channels to use, counted from 1. One channel gives a grey image, and three are used "
        "as red, green and blue. If it is not set, all channels of a stack are blended.",
        max_length=MAX_CHANNELS,
    )
    depth: Literal["auto", Projection] = option(
        "auto",
        "How the slices or frames of a stack are combined into one image: by a 'max', 'mean' or "
        "'min' projection, or by taking the 'middle' or the 'first' one. 'auto' takes the maximum "
        "projection of a grey stack, and the first frame of a colour stack.",
    )
    profiles: bool = option(
        True, "Convert images that have a colour profile to sRGB.", title="Colour profiles"
    )
    white: WhiteLevels = WhiteLevels()
    black: BlackLevels = BlackLevels()
    legacy: bool = option(
        False,
        "Read images as the first release of ClassiFIRE did: only the first page of a TIFF is "
        "used, and the brightest pixel sets the white level. It is on only for models from that "
        "release.",
        title="Read as the first release did",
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
