"""Which patch is followed through the equation, and its numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from classifire.workspace.jobs import Lane
from classifire.workspace.viewing.scene import ImageScene, Panel
from classifire.workspace.viewing.viewer import Viewer
from llmm_core.classifier.explaining.legend import Legend
from llmm_core.features.bags import Bags
from llmm_core.features.projection import Projection
from llmm_core.inspection.derivation import Derivation, derive, signs
from llmm_core.inspection.patch import PatchStages, stages_of


@dataclass(frozen=True, eq=False)
class Followed:
    scene: ImageScene
    panel: Panel
    #: Among the panel's patches, which include the erased ones.
    row: int
    patch_stages: PatchStages
    derivation: Derivation
    #: Of the two classes. The absence of a tag has none.
    legends: tuple[Legend, Legend | None]

    @classmethod
    def of(cls, scene: ImageScene, panel: Panel, row: int, part: int) -> "Followed":
        judgement, feature = panel.judgement, panel.address(row)[0]
        assert judgement is not None
        explanation, rival = judgement.explanation, judgement.rival
        patch = int((~judgement.erased & (panel.owners == feature))[:row].sum())
        described = explanation.observation.described[feature]
        patch_stages = stages_of(panel.picture, panel.features[feature], described, patch, None)
        own = explanation.legend(judgement.label, part)
        other = explanation.legend(rival, part) if rival else own if own.owner is None else None
        derivation = derive(explanation, judgement.label, part, patch)
        return cls(scene, panel, row, patch_stages, derivation, (own, other))

    @property
    def names(self) -> tuple[str, str]:
        label = self.derivation.label
        return label, self.derivation.rival or f"no {label}"

    @property
    def feature(self) -> int:
        return self.panel.address(self.row)[0]

    @property
    def projection(self) -> Projection:
        return self.derivation.explanation.classifier.pipeline.projections[self.feature]

    @property
    def bags(self) -> Bags:
        return self.derivation.explanation.observation.encoded.bags[self.feature]

    @property
    def vector(self) -> np.ndarray:
        return np.asarray(self.bags[0][self.derivation.patch])


class Follower:
    """Follows the chosen patch or, with none, the one that said most when the image was opened."""

    def __init__(self, viewer: Viewer, lane: Lane) -> None:
        self._viewer, self._lane = viewer, lane
        #: The patches among which it was picked, and its row. A replay must not change it.
        self._pinned: tuple[object, int] | None = None

    def follow(self, done: Callable[[Followed], object]) -> bool:
        """Whether there is a patch, which `done` will then be given."""
        viewer, scene = self._viewer, self._viewer.scene
        if scene is None or scene.panels[-1].judgement is None:
            return False
        found = viewer.selected()
        panel = found[0] if found else scene.panels[-1]
        judgement = panel.judgement
        assert judgement is not None
        row = found[1] if found and not judgement.erased[found[1]] else self._strongest(panel)
        if row is None:
            return False
        features = [part.feature for part in judgement.classifier.model.parts]
        own = [at for at, feature in enumerate(features) if feature == panel.owners[row]]
        part = viewer.part if viewer.part in own else own[0]
        self._lane.submit("follow", partial(Followed.of, scene, panel, row, part), done)
        return True

    def choose_part(self, part: int) -> None:
        found = self._viewer.selected()
        judgement, patch = found and found[0].judgement, self._viewer.patch
        if judgement and patch and judgement.classifier.model.parts[part].feature != patch.feature:
            self._viewer.patch = None
        self._viewer.set_part(part)

    def _strongest(self, panel: Panel) -> int | None:
        judgement = panel.judgement
        assert judgement is not None
        wanted = None if self._viewer.part is None else judgement.feature
        if self._pinned and self._pinned[0] == (panel.picture, panel.features):
            row = self._pinned[1]
            if not judgement.erased[row] and wanted in (None, panel.owners[row]):
                return row
        rows = np.flatnonzero(~judgement.erased & (panel.owners == judgement.feature))
        if not len(rows):
            return None
        explanation = judgement.explanation
        scores = explanation.parts[judgement.feature if wanted is None else judgement.part].scores
        row = int(
            rows[(scores @ signs(explanation.classes, judgement.label, judgement.rival)).argmax()]
        )
        self._pinned = (panel.picture, panel.features), row
        return row
