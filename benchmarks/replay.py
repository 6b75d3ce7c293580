"""How soon the map and the equation follow the replay.

    python benchmarks/replay.py [DATA [PRESET ...]]

Each time runs from asking for a step until the window has been painted with it. Without a screen,
run it under xvfb-run.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import data_folder, print_table
from window import Driver

PRESETS = "thesis-baseline", "accurate", "deep"
MOST_STEPS = 40


def follow(driver: Driver, replay) -> list[str]:
    """The median and the worst time, and the median processor time, all in milliseconds."""
    numbers = [step.number for step in replay.history.steps()]
    numbers = numbers[: MOST_STEPS - 1] + numbers[MOST_STEPS - 1 :][-1:]
    times, work = [], []
    driver.until(lambda: driver.session.idle)
    for number in numbers:
        begun = time.process_time()
        times.append(driver.timed(lambda n=number: replay.replay(n), lambda: driver.session.idle))
        work.append(time.process_time() - begun)
    figures = statistics.median(times), max(times), statistics.median(work)
    return [f"{1000 * seconds:.0f}" for seconds in figures]


def main(data: Path, presets: list[str]) -> None:
    from classifire.workspace.tasks.request import Tab
    from classifire.workspace.viewing.navigation import Topic
    from llmm_core.registry import preset

    driver, rows = Driver(data), []
    session, tab = driver.session, driver.window.view(Tab.MATHEMATICS)
    session.navigation.show(Tab.MATHEMATICS)
    for name in presets:
        session.workspace.update(settings=preset(name))
        driver.timed(session.training.train, lambda: session.idle)
        for topic in (Topic.EQUATION, Topic.MAP):
            tab.open(topic)
            rows.append([topic.capitalize(), f"`{name}`", *follow(driver, session.training)])
    tab.open(Topic.PLAYGROUND)
    driver.until(lambda: session.idle)
    rows.append(["Playground", "", *follow(driver, tab.view(Topic.PLAYGROUND).playground)])
    print_table(["View", "Preset", "Median (ms)", "Worst (ms)", "Processor, median (ms)"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
        given = Path(sys.argv[1]) if sys.argv[1:] else data_folder() / "steel-defects"
        main(given, sys.argv[2:] or list(PRESETS))
    os._exit(0)
