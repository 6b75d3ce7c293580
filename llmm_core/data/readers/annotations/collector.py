"""Making a million objects, none of them garbage, without setting off the collector each time."""

import gc
from collections.abc import Iterator

from llmm_core.shared_setting import SharedSetting


@SharedSetting
def without_collector() -> Iterator[None]:
    was_on = gc.isenabled()
    gc.disable()
    yield
    if was_on:
        gc.enable()
