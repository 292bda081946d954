"""Thirty visitors on one app on loopback, then 500 questions: python benchmarks/classroom.py

Each visitor uploads a video of a length that is theirs alone, so a mixed-up result shows.
It exits with an error if any request fails, any result is another's, or memory keeps growing.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from running import running_app

from cmqr.data.things import THINGS
from cmqr.video.playback import write_mp4
from viz.examples import examples

VISITORS, QUESTIONS, ROUND = 30, 510, 90
FORMS = ("where is the {}?", "is there a {} here?", "what colour is the {}?", "who holds the {}?")
MOST_GROWTH_MB, MOST_MB = 100, 3000


class Visitor:
    def __init__(self, address, number, folder):
        self.client = httpx.Client(base_url=address, timeout=600, trust_env=False)
        self.path, self.seconds = folder / f"visitor{number}.mp4", 2 + number / 10
        source = list(examples().values())[number % len(examples())].source
        frames = [picture for _, picture in itertools.islice(source.shown_frames(320), 0, None, 4)]
        write_mp4(
            self.path, ((n / 10, frames[n % len(frames)]) for n in range(round(10 * self.seconds)))
        )

    def upload(self):
        reply = self.client.post(
            "/api/upload", params={"name": self.path.name}, content=self.path.read_bytes()
        )
        self.video = reply.raise_for_status().json()["video"]
        return self.ask("what is this?")

    def ask(self, question):
        """The seconds that it took, and whether the result was this visitor's."""
        start = time.perf_counter()
        reply = self.client.post(
            "/api/explain", json={"ask": {"video": self.video, "question": question}}
        )
        why = reply.raise_for_status().json()["why"]
        own = (why["video"], why["question"]) == (self.path.name, question) and abs(
            why["duration"] - self.seconds
        ) < 0.09
        return time.perf_counter() - start, own

    def attribute(self, question):
        self.client.post(
            "/api/attribution", json={"ask": {"video": self.video, "question": question}}
        ).raise_for_status()


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(VISITORS) as pool:
        os.environ["CMQR_CACHE"] = folder
        with running_app() as (address, memory):
            visitors = [Visitor(address, number, Path(folder)) for number in range(VISITORS)]
            results = list(pool.map(Visitor.upload, visitors))
            print(
                f"{VISITORS} new videos at once: the last waited {max(results)[0]:.1f} s; "
                f"{memory()} MB"
            )
            questions = [form.format(thing) for thing in THINGS for form in FORMS][:QUESTIONS]
            sizes = []
            for start in range(0, QUESTIONS, ROUND):
                asked = questions[start : start + ROUND]
                list(pool.map(Visitor.attribute, visitors[:5], asked))
                results += pool.map(Visitor.ask, itertools.cycle(visitors), asked)
                sizes.append(memory())
    mixed = sum(not own for _, own in results)
    wait = statistics.median(seconds for seconds, _ in results[VISITORS:])
    print(
        f"{QUESTIONS} questions, {VISITORS} at a time: median wait {wait:.2f} s, "
        f"{mixed} mixed up, no errors"
    )
    print(f"MB after each {ROUND} questions: {sizes}")
    sys.exit(bool(mixed) or sizes[-1] - sizes[1] > MOST_GROWTH_MB or max(sizes) > MOST_MB)


if __name__ == "__main__":
    main()
