import threading

from classifire.workspace.jobs import Jobs, Lane
from llmm_core import InputError
from llmm_core.progress import Progress


def counting(total, gate=None):
    for done in range(total):
        if gate:
            gate.wait()
        yield Progress("Counting", done, total)
    return total


def test_a_flood_of_progress_becomes_a_few_reports(qtbot):
    jobs, reports, results = Jobs(), [], []
    jobs.advanced.connect(lambda: reports.append(jobs.progress))
    jobs.start("", counting(50_000), results.append)
    qtbot.waitUntil(lambda: bool(results))
    assert results == [50_000] and len(reports) < 50


def test_cancelling_frees_at_once_and_drops_a_late_result(qtbot):
    jobs, gate, results = Jobs(), threading.Event(), []
    jobs.start("", counting(1, gate), results.append)
    jobs.cancel()
    assert not jobs.busy
    gate.set()
    jobs.start("", counting(2), results.append)
    qtbot.waitUntil(lambda: not jobs.busy)
    assert results == [2]


def test_queued_jobs_all_run_even_after_a_failure(qtbot):
    def failing():
        yield Progress("", 0, 0)
        raise InputError("no good")

    jobs, results = Jobs(), []
    jobs.failed.connect(results.append)
    for work in (counting(3), failing(), counting(1)):
        jobs.enqueue("", work, results.append)
    qtbot.waitUntil(lambda: not jobs.busy)
    assert results == [3, "no good", 1]


def test_the_newest_request_wins_and_clearing_drops_all(qtbot):
    lane, gate, results = Lane(), threading.Event(), []
    lane.submit("gate", gate.wait)
    for number in range(5):
        lane.submit("number", lambda number=number: number, results.append)
    gate.set()
    lane.finish()
    assert results == [4]
    lane.submit("number", lambda: 5, results.append)
    lane.clear()
    qtbot.waitUntil(lambda: lane.idle)
    assert results == [4]
