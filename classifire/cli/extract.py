"""classifire extract"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from classifire.cli.console import say, warn
from classifire.cli.errors import UsageError
from classifire.cli.figures import tell_doubts
from classifire.cli.options import (
    DEFAULT_READING,
    DEFAULT_SETTINGS,
    Data,
    DataOptions,
    Force,
    SettingsOptions,
    open_splits,
)
from classifire.cli.progress import run


def _flag(meaning: str) -> Parameter:
    return Parameter(help=meaning)


@Parameter(name="*", group="Features (short for --set)")
@dataclass(frozen=True)
class FeatureFlags:
    """The choices of `extractlf`, which make one feature type, and of `extractsift`, another."""

    wavelet: Annotated[int | None, _flag("Cut patches at this many wavelet points.")] = None
    dog: Annotated[int | None, _flag("Cut patches at this many DoG points.")] = None
    random: Annotated[int | None, _flag("Cut patches at this many random points.")] = None
    grid: Annotated[str | None, _flag("Cut patches on a grid, such as 14x14.")] = None
    tiles: Annotated[bool, _flag("Cut patches edge to edge.")] = False
    size: Annotated[tuple[int, ...], _flag("The side of a patch. May be repeated.")] = ()
    colour: Annotated[bool, _flag("Keep the patches' colours.")] = False
    histogram: Annotated[int | None, _flag("Describe patches by this many bins.")] = None
    sift: Annotated[int | None, _flag("SIFT descriptors at this many keypoints.")] = None
    pca: Annotated[int | None, _flag("The principal components to keep; 0 for no PCA.")] = None
    positions: Annotated[bool, _flag("Append each patch's position to its vector.")] = False

    def assignments(self) -> tuple[str, ...]:
        from json import dumps

        features = [self._patches()] if self._patches() else []
        if self.sift is not None:
            points = [{"kind": "sift", "count": self.sift}]
            features.append({"points": points, "descriptor": {"kind": "sift"}})
        return (
            *([f"features={dumps(features)}"] if features else []),
            *([] if self.pca is None else [f"features.dimensions={self.pca or 'none'}"]),
            *(["model.positions=place"] if self.positions else []),
        )

    def _patches(self) -> dict[str, Any]:
        counts = {"dog": self.dog, "wavelet": self.wavelet, "random": self.random}
        points: list[Any] = [{"kind": k, "count": n} for k, n in counts.items() if n is not None]
        if self.grid is not None:
            columns, cross, rows = self.grid.lower().partition("x")
            points.append({"kind": "grid", "columns": columns, "rows": rows if cross else columns})
        points += [{"kind": "tiles"}] if self.tiles else []
        descriptor: dict[str, Any] = {"kind": "patches", "colour": True} if self.colour else {}
        if self.histogram is not None:
            descriptor |= {"kind": "histogram", "bins": self.histogram}
        given = {"points": points, "sizes": self.size, "descriptor": descriptor}
        feature = {key: value for key, value in given.items() if value}
        if feature and not points and self.sift is not None:
            raise UsageError("--size, --colour and --histogram are for patches, not for --sift")
        return feature | ({} if self.histogram is None else {"dimensions": None})


_NO_FLAGS = FeatureFlags()


def extract(
    data: Data,
    /,
    *,
    out: Annotated[Path, _flag("The folder for the lists, the PCAs and the features.")],
    test: Annotated[Path | None, _flag("Test images. By default, the test split of DATA.")] = None,
    load_pca: Annotated[
        tuple[Path, ...], _flag("Use this saved PCA. Give one for each feature type.")
    ] = (),
    suffix: Annotated[
        tuple[str, ...], _flag("The ending of the feature files. Give one for each feature type.")
    ] = (),
    beside: Annotated[bool, _flag("Write the features beside the images, as FIRE does.")] = False,
    force: Force = False,
    flags: FeatureFlags = _NO_FLAGS,
    reading: DataOptions = DEFAULT_READING,
    options: SettingsOptions = DEFAULT_SETTINGS,
) -> None:
    """Write FIRE feature files, PCA files and lists for lflmm.

    The default preset is thesis-baseline.
    """
    from classifire.cli.extraction.export import export
    from llmm_core.data.unlabelled import to_learn_from
    from llmm_core.registry import preset

    options = replace(options, set=(*flags.assignments(), *options.set))
    settings = options.resolve(preset("thesis-baseline"))
    # FIRE's lists need a class, even for images that have none.
    splits = to_learn_from(open_splits(data, test, reading), data.resolve().name)
    layout = run(export(splits, settings, out, suffix, load_pca, beside=beside, force=force))
    for part in layout.parts.values():
        tell_doubts(part.data.rejected)
    if renamed := layout.renamed():
        file, name = renamed[0]
        warn(
            f"FIRE needs unique file names without spaces, so {len(renamed):,} of the copies "
            f"have new names. For example, {file} is now {name}"
        )
    lists = layout.lists()
    for other in () if load_pca else sorted({*out.glob("*.fire")} - lists.keys()):
        warn(f"Warning: {other} is from an earlier run, and its features may be from another PCA.")
    for path, listing in lists.items():
        say(f"Wrote {path}, with {len(listing.entries):,} images.")
    say(f"Suffixes: {' '.join(layout.suffixes)}")
    if layout.numbers:
        say(f"Classes: {', '.join(f'{n} {name}' for name, n in layout.numbers.items())}")
