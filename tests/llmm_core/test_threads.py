import itertools
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from llmm_core import Cache, train
from llmm_core.threads import map_threads, stream_threads, thread_count


def blas_threads(_=None):
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def test_nested_maps_keep_their_order():
    table = map_threads(lambda a: map_threads(lambda b: a * b, range(7)), range(9))
    assert table == [[a * b for b in range(7)] for a in range(9)]


@pytest.mark.parametrize("mapper", [map_threads, stream_threads])
def test_errors_reach_the_caller_and_blas_is_limited_only_inside(mapper):
    before = blas_threads()
    assert {count for counts in mapper(blas_threads, range(3)) for count in counts} == {1}
    with pytest.raises(ZeroDivisionError):
        list(mapper(lambda n: 1 / (n - 5), range(50)))
    assert blas_threads() == before


@pytest.mark.parametrize("blas", [1, 2])
def test_a_callers_loop_over_a_stream_keeps_its_blas_threads(blas):
    with threadpool_limits(blas, "blas"):
        stream = stream_threads(lambda n: (n, blas_threads()), range(150))
        for expected, (number, inside) in zip(range(150), stream, strict=True):
            assert (number, set(inside), set(blas_threads())) == (expected, {1}, {blas})


def test_a_callers_loop_over_training_or_predicting_keeps_its_blas_threads(shapes, quick):
    seen = set()
    with threadpool_limits(2, "blas"):
        model = train(shapes, quick, watch=lambda _: seen.update(blas_threads()))
        for _ in model.predict_files(shapes / "test"):
            seen.update(blas_threads())
    assert seen == {2}


def test_a_whole_training_gives_the_same_model_with_any_number_of_threads(
    shapes, tmp_path, monkeypatch
):
    models = []
    for count in (1, 5):
        monkeypatch.setattr("llmm_core.threads.thread_count", lambda count=count: count)
        models.append(train(shapes, "accurate", cache=Cache(tmp_path / str(count))))
    alone, shared = models
    assert (alone.model.parameters() == shared.model.parameters()).all()
    assert alone.validation == shared.validation


@pytest.mark.parametrize("blas", [1, 2])
def test_a_stream_reads_only_a_little_ahead(blas):
    source = itertools.count()
    with threadpool_limits(blas, "blas"):
        assert list(itertools.islice(stream_threads(abs, source), 3)) == [0, 1, 2]
    # Four batches of 33 a thread, and five times that in a round.
    assert next(source) <= 4 + 132 * thread_count() * (1 if blas == 1 else 5)


def test_blas_is_limited_for_whichever_thread_comes_next():
    """In a new process, where no thread has set a limit yet."""
    code = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from llmm_core.threads import single_blas

with ThreadPoolExecutor(1) as starter:
    starter.submit(threadpool_limits, 2).result()
look = single_blas(lambda: {each["num_threads"] for each in threadpool_info()})
lanes = [ThreadPoolExecutor(1), ThreadPoolExecutor(1)]
assert [lane.submit(look).result() for lane in lanes * 2] + [look()] == [{1}] * 5
"""
    subprocess.run([sys.executable, "-c", code], check=True)
