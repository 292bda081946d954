"""Visitors take turns, and work that nobody waits for stops."""

import json
import threading
import time
import weakref
from contextlib import ExitStack
from contextvars import Context
from functools import partial

import httpx
import pytest

from cmqr import CmqrError
from cmqr.support.progress import Abandoned, abandoned_when, stop_if_abandoned
from tests.serving import serving, unanswered, until
from viz.server.state import AppState
from viz.server.workers import Jobs, Lane

ASK = {"video": "crossroads:motorbike-98-s0-test-0", "checkpoint": "crossroads-causal"}
ASK |= {"question": "what is it?", "options": ["a car", "a bus"]}


class Endless:
    """Work that ends only by being abandoned."""

    def __init__(self):
        self.started = self.stopped = 0

    def __call__(self, *_):
        self.started += 1
        try:
            until(stop_if_abandoned)
        except Abandoned:
            self.stopped += 1
            raise


def test_work_is_abandoned_only_inside_the_block_that_says_so():
    with abandoned_when(lambda: True), abandoned_when(lambda: False), pytest.raises(Abandoned):
        stop_if_abandoned()
    stop_if_abandoned()


def test_abandoned_work_lets_go_of_what_it_held():
    held = []

    def work():
        bulky = Endless()
        held.append(weakref.ref(bulky))
        raise Abandoned

    future = Lane().submit(work, "", Context())
    assert isinstance(future.exception(), Abandoned)
    assert held[0]() is None


def test_visitors_take_turns_however_much_one_has_queued():
    lane, order, started, go_on = Lane(), [], threading.Event(), threading.Event()
    lane.submit(lambda: (started.set(), go_on.wait(60)), "a", Context())
    assert started.wait(60)
    names = "a1", "a2", "a3", "b1", "b2", "c1"
    futures = [lane.submit(partial(order.append, name), name[0], Context()) for name in names]
    go_on.set()
    until(lambda: all(each.done() for each in futures))
    assert order == ["b1", "c1", "a1", "b2", "a2", "a3"]


@pytest.mark.parametrize(
    ("path", "slow", "lane"),
    [
        ("export/svg", "viz.pages.sharing.write_export", "rendering"),
        ("smallest-change", "cmqr.explain.what_if.smallest_change", "testing"),
        ("verdict", "cmqr.explain.explainer.judge", "testing"),
        ("attribution", "cmqr.explain.explainer.attribute", "testing"),
    ],
)
def test_a_visitor_who_leaves_takes_their_work_along(path, slow, lane, monkeypatch, capfd):
    state, endless, body = AppState(shared=True), Endless(), json.dumps({"ask": ASK}).encode()
    queues = getattr(state.lanes, lane)._queues
    with serving(state) as address:
        with monkeypatch.context() as patch:
            patch.setattr(slow, endless)
            with unanswered(address, f"/api/{path}", body, "a"):
                until(lambda: endless.started)
                with ExitStack() as more:
                    for _ in range(3):
                        more.enter_context(unanswered(address, f"/api/{path}", body, "b"))
                    until(lambda: len(queues.get("b" * 32, ())) == 3)
                assert httpx.get(f"{address}/learn", timeout=120, trust_env=False).is_success
                assert endless.stopped == 0
            until(lambda: endless.stopped and not queues)
        other = httpx.post(f"{address}/api/{path}", json={"ask": ASK}, timeout=120, trust_env=False)
    assert (other.status_code, endless.started) == (200, 1)
    assert "Traceback" not in capfd.readouterr().err


def test_stopping_the_app_stops_its_work():
    state, endless = AppState(), Endless()
    state.lanes.rendering.submit(endless, "a", Context())
    state.lanes.evaluations.status("key", "a", endless)
    until(lambda: endless.started == 2)
    state.close()
    until(lambda: endless.stopped == 2)


def test_a_job_is_shared_and_only_its_starter_can_cancel_it():
    jobs, endless = Jobs(), Endless()

    def work(progress):
        progress("Working", 1, 2)
        endless()

    assert all(jobs.status("key", who, work) for who in ("starter", "other"))
    until(lambda: endless.started)
    assert jobs.status("key", "other", None) == {"stage": "Working", "done": 1, "total": 2}
    with pytest.raises(CmqrError, match="only they can cancel"):
        jobs.cancel("key", "other")
    jobs.cancel("key", "starter")
    until(lambda: endless.stopped)
    assert (endless.started, jobs.status("key", "other", None)) == (1, None)


def test_a_job_runs_while_anyone_asks_after_it_and_can_be_started_again(monkeypatch):
    now = [time.monotonic()]
    monkeypatch.setattr("viz.server.workers.time", type("Clock", (), {"monotonic": lambda: now[0]}))
    jobs, endless = Jobs(patience=1000), Endless()
    jobs.status("key", "starter", endless)
    for _ in range(5):
        now[0] += 600
        time.sleep(0.05)
        assert jobs.status("key", "other", None)
    until(lambda: endless.started)
    assert endless.stopped == 0
    now[0] += 1001
    until(lambda: endless.stopped)
    until(lambda: jobs.status("key", "other", None) is None)
    now[0] = time.monotonic()
    assert jobs.status("key", "other", endless)
    until(lambda: endless.started == 2)
    jobs.stop()
