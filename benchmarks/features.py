"""Times each feature once through Python, the page's own requests and the command line.

    python benchmarks/features.py [python] [page] [command]

Each way starts with an empty cache, and goes down the list, so later rows find the video stored.
A command's time includes its imports and loading; the other two have the model loaded.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from footage import make_videos
from running import CMQR, empty_cache, running_app
from timers import NEW_QUESTIONS, QUESTION

EXPORTS = ("html", "pdf", "mp4")


def through_python(folder):
    import cmqr
    import viz
    from cmqr.audit import audit
    from cmqr.data.folder import VideoFolder
    from viz.examples import examples

    model, asked = cmqr.load(), (folder / "small0.mp4", QUESTION)
    data = cmqr.read_questions(folder / "questions.csv"), folder / "videos"
    model.load()

    def intervened(**parts):
        return lambda: model.explain(*asked, intervention=cmqr.Intervention(**parts))

    yield "a new video", lambda: model.explain(*asked)
    yield "the verdict and the evidence", lambda: model.explain(*asked, verdict=True)
    yield "then Integrated Gradients", lambda: model.explain(*asked, attribution=True)
    yield "dropping a clip", intervened(drop_clips=[0])
    yield "painting a cell", intervened(blank=[(0, 3, 3)])
    yield "the smallest change", lambda: model.smallest_change(*asked)
    others = [each.source for each in examples().values()]
    yield "averaging over the examples", lambda: model.adjust(*asked, over=others)
    for form in EXPORTS:
        path = folder / f"python.{form}"
        yield f"saving as {form}", lambda p=path: viz.save(model.explain(*asked), p, video=asked[0])
    long = folder / "long0.mp4"
    yield "searching ten minutes", lambda: model.explain(long, QUESTION, span="auto")
    yield "evaluating", lambda: cmqr.evaluate(*data, model)
    yield "the errors' causes", lambda: cmqr.evaluate(*data, model, causes=True)
    yield "predictions", lambda: cmqr.evaluate(data[0], predictions=folder / "mine.csv").summary
    yield "an audit", lambda: audit(model, data[0], VideoFolder([data[1]]), sample=1, trials=1)


def through_page(folder):
    files = {"questions": "questions.csv", "videos": "videos", "predictions": "mine.csv"}
    options = [part for name, file in files.items() for part in (f"--{name}", folder / file)]
    with running_app(*options) as (address, _):
        client = httpx.Client(base_url=address, timeout=600, trust_env=False)

        def post(path, **body):
            return client.post(f"/api/{path}", json=body).raise_for_status()

        def uploaded(name):
            content = (folder / name).read_bytes()
            reply = client.post("/api/upload", params={"name": name}, content=content)
            return {"video": reply.raise_for_status().json()["video"], "question": QUESTION}

        def worked(kind, checkpoint):
            view, action = {"dataset": "own", "checkpoint": checkpoint}, "start"
            while not post(f"errors/work/{kind}", **view, action=action).json()["ready"]:
                action = "poll"
                time.sleep(0.1)
            post("errors/summary", **view)

        post("explain", ask={"video": "example:reel", "question": QUESTION})
        ask, long = uploaded("small0.mp4"), uploaded("long0.mp4") | {"find": True}
        yield "a new video", lambda: post("explain", ask=ask)
        yield "the verdict and the evidence", lambda: post("verdict", ask=ask)
        yield "then Integrated Gradients", lambda: post("attribution", ask=ask)
        yield "dropping a clip", lambda: post("explain", ask=ask | {"do": {"drop_clips": [0]}})
        yield "painting a cell", lambda: post("explain", ask=ask | {"do": {"blank": [(0, 3, 3)]}})
        yield "the smallest change", lambda: post("smallest-change", ask=ask)
        yield "averaging over the examples", lambda: post("adjust", ask=ask)
        for form in EXPORTS:
            yield f"saving as {form}", lambda form=form: post(f"export/{form}", ask=ask)
        yield "searching ten minutes", lambda: post("explain", ask=long)
        yield "evaluating", lambda: worked("evaluate", "default")
        yield "the errors' causes", lambda: worked("causes", "default")
        yield "predictions", lambda: worked("evaluate", "mine.csv")


def through_command(folder):
    def run(*words):
        return lambda: subprocess.run([CMQR, *words], cwd=folder, check=True, capture_output=True)

    explain = "explain", "small0.mp4", QUESTION
    data = "--questions", "questions.csv", "--videos", "videos"
    yield "a new video", run(*explain)
    yield "the verdict and the evidence", run(*explain, "--verdict")
    yield "then Integrated Gradients", run(*explain, "--attribution")
    yield "dropping a clip", run(*explain, "--drop", "0")
    yield "averaging over the examples", run("adjust", *explain[1:])
    for form in EXPORTS:
        yield f"saving as {form}", run(*explain, "--out", f"command.{form}")
    yield "searching ten minutes", run("explain", "long0.mp4", QUESTION, "--find")
    yield "evaluating", run("evaluate", *data)
    yield "the errors' causes", run("evaluate", *data, "--causes")
    yield "predictions", run("evaluate", *data[:2], "--predictions", "mine.csv")
    yield "an audit", run("audit", *data, "--sample", "1", "--trials", "1", "--json")


WAYS = {"python": through_python, "page": through_page, "command": through_command}


def make_data(folder):
    """Six questions about two more videos, and another model's answers to them."""
    (folder / "videos").mkdir()
    for name in ("small1.mp4", "small2.mp4"):
        (folder / name).rename(folder / "videos" / name)
    rows = [f"small{1 + n % 2}.mp4,{text},man\n" for n, text in enumerate(NEW_QUESTIONS[:6])]
    for name, column in (("questions", "answer"), ("mine", "prediction")):
        (folder / f"{name}.csv").write_text("".join([f"video,question,{column}\n", *rows]))


def main(ways):
    seconds = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_videos(folder)
        make_data(folder)
        caches = {way: empty_cache(folder) for way in ways}
        for way in ways:
            os.environ["CMQR_CACHE"] = caches[way]
            for feature, work in WAYS[way](folder):
                start = time.perf_counter()
                work()
                seconds.setdefault(feature, {})[way] = f"{time.perf_counter() - start:.2g} s"
                print(json.dumps([way, feature, seconds[feature][way]]), file=sys.stderr)
    print(f"| feature | {' | '.join(ways)} |\n{'|---' * (len(ways) + 1)}|")
    for feature, each in seconds.items():
        print(f"| {feature} | {' | '.join(each.get(way, '') for way in ways)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or list(WAYS))
