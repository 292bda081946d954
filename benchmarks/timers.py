"""The two sides of each row of speed.py. A figure is [median seconds, peak MB]."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from functools import partial
from itertools import islice
from pathlib import Path

QUESTION = "what is the man riding?"
NEW_QUESTIONS = [
    "what is parked beside the fence?",
    "who is cycling along the street?",
    "what colour is the taxi sign?",
    "how many bicycles can you see?",
    "is it raining in this town?",
    "what does the driver pass first?",
    "which vehicle waits at the junction?",
    "what colour is the bus?",
    "where are these people walking?",
    "is anyone wearing a helmet?",
    "what hangs above the road?",
    "how many lanes does the street have?",
    "what is behind the white van?",
    "which building is the tallest?",
    "what is the woman carrying?",
    "is the traffic light green?",
    "what comes after the bridge?",
    "who crosses at the corner?",
    "what time of day is it?",
    "what is painted on the asphalt?",
    "are the shops open?",
    "what stands on the pavement?",
    "what kind of weather is this?",
    "what colour are the road markings?",
    "is there a tree in view?",
    "what is the cyclist wearing?",
    "where is the lamp post?",
]
XCLIP = "microsoft/xclip-base-patch32"
BLIP, SMOLVLM = "Salesforce/blip-vqa-base", "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


def timed(work, inputs, peak=None):
    """The first input only warms up."""
    seconds = []
    for each in inputs:
        start = time.perf_counter()
        work(each)
        seconds.append(time.perf_counter() - start)
    return [
        statistics.median(seconds[1:]),
        peak() if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
    ]


def once(work):
    return timed(lambda each: each(), [lambda: None, work])


def copies(folder, name):
    return sorted(folder.glob(f"{name}?.mp4"))


def stock_pipeline():
    import torch
    from transformers import AutoProcessor, XCLIPModel

    import decord  # isort: skip  (loaded before torch, it can crash it)

    model, processor = XCLIPModel.from_pretrained(XCLIP), AutoProcessor.from_pretrained(XCLIP)

    @torch.no_grad()
    def features(path):
        reader = decord.VideoReader(str(path))
        frames = reader.get_batch([int((n + 0.5) * len(reader) / 64) for n in range(64)]).asnumpy()
        clips = [list(clip) for clip in frames.reshape(8, 8, *frames.shape[1:])]
        return model.get_video_features(
            processor.image_processor(clips, return_tensors="pt").pixel_values
        )

    return features


def stock(folder):
    features = stock_pipeline()
    return {name: timed(features, copies(folder, name)) for name in ("small", "large")}


def eight_frames(path):
    import decord

    reader = decord.VideoReader(str(path))
    return reader.get_batch([int((n + 0.5) * len(reader) / 8) for n in range(8)]).asnumpy()


def blip(folder):
    """As its model card has it, on each of the frames."""
    from transformers import BlipForQuestionAnswering, BlipProcessor

    model, processor = (
        each.from_pretrained(BLIP) for each in (BlipForQuestionAnswering, BlipProcessor)
    )

    def answer(frames):
        model.generate(**processor(list(frames), [QUESTION] * len(frames), return_tensors="pt"))

    answer(eight_frames(folder / "small0.mp4")[:1])
    return {"small": once(lambda: answer(eight_frames(folder / "small1.mp4")))}


def smolvlm(folder):
    """Its processor needs torchvision, so each frame is made one tile here, as that does for video.

    Its docs ask for bf16, which is kept only where it is the faster.
    """
    import torch
    from transformers import AutoModelForImageTextToText, AutoTokenizer

    from cmqr.support.hardware import fast_dtype

    dtype, tokenizer = fast_dtype(torch.device("cpu")), AutoTokenizer.from_pretrained(SMOLVLM)
    model = AutoModelForImageTextToText.from_pretrained(SMOLVLM, dtype=dtype)
    tile = f"<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>"

    def answer(frames):
        planes = torch.from_numpy(frames).permute(0, 3, 1, 2)
        pixels = torch.nn.functional.interpolate(planes, 512, mode="bilinear") / 127.5 - 1
        prompt = f"<|im_start|>User:{tile * len(frames)}{QUESTION}<end_of_utterance>\nAssistant:"
        ids = tokenizer(prompt, return_tensors="pt")
        model.generate(**ids, pixel_values=pixels[None].to(dtype), max_new_tokens=8)

    answer(eight_frames(folder / "small0.mp4")[:1])
    return {"small": once(lambda: answer(eight_frames(folder / "small1.mp4")))}


def same_work(folder):
    import torch
    from transformers import XCLIPModel

    from cmqr.features import xclip
    from cmqr.features.backbone import Backbone
    from cmqr.features.config import BackboneConfig
    from cmqr.features.encoder import shared_encoder
    from cmqr.video import VideoFile

    backbone = Backbone(BackboneConfig(key_frame=None, frames=8))
    figure = timed(lambda path: backbone.features(VideoFile(path)), copies(folder, "small"))
    frames = VideoFile(folder / "small0.mp4").frames(backbone.config.sampling)
    pixels = shared_encoder(XCLIP, backbone.device).pixels(
        torch.from_numpy(frames).flatten(0, 1), xclip.MEAN, xclip.STD
    )
    with torch.no_grad():
        plain = (
            XCLIPModel.from_pretrained(XCLIP)
            .get_video_features(pixels.cpu().unflatten(0, (8, 8)))
            .pooler_output
        )
    return {
        "small": figure,
        "cosine": float(
            torch.cosine_similarity(backbone.encode(frames).motion.float(), plain).min()
        ),
    }


def loaded():
    import cmqr

    model = cmqr.load()
    model.backbone.load()
    return model


def python(folder):
    from cmqr import Intervention

    model, video, unasked = loaded(), folder / "small0.mp4", iter(NEW_QUESTIONS)

    def answered(paths):
        for path, question in zip(paths, unasked, strict=False):
            model.explain(path, question)
            yield path, question

    def verdict(asked):
        model.explain(*asked, verdict=True)

    def attributed(asked):
        model.explain(*asked, attribution=True)

    def intervened(do):
        model.explain(video, QUESTION, intervention=do)

    found = {
        name: timed(lambda path: model.explain(path, next(unasked)), copies(folder, name))
        for name in ("small", "large")
    }
    found["first_verdict"] = timed(verdict, answered(copies(folder, "small")))
    model.explain(video, QUESTION)
    return found | {
        "question": timed(partial(model.explain, video), islice(unasked, 7)),
        "drop": timed(intervened, [Intervention(drop_clips=[clip]) for clip in range(8)]),
        "pin": timed(intervened, [Intervention(select=[clip]) for clip in range(8)]),
        "verdict": timed(verdict, answered([video] * 4)),
        "attributed": timed(attributed, answered([video] * 4)),
    }


def long(folder):
    model = loaded()
    return {
        "long": timed(
            lambda path: model.explain(path, f"{QUESTION} {path.stem}"), copies(folder, "long")
        )
    }


def attribution(folder):
    from cmqr.adapters.network.gradients import integrated_gradients
    from cmqr.explain.shapley import shapley_values
    from cmqr.video import VideoFile

    model, source = loaded(), VideoFile(folder / "small0.mp4")

    def over_questions(work):
        probes = [model.ask(source, question).probe for question in NEW_QUESTIONS[:4]]
        return timed(lambda pair: work(*pair), [(each, each.best) for each in probes])

    def subsets_singly(probe, _):
        import torch

        for subset in range(256):
            probe.run(clips=((subset >> torch.arange(8)) & 1).float()[None])

    return {
        "gradients": over_questions(integrated_gradients),
        "gradients_singly": over_questions(partial(integrated_gradients, at_once=1)),
        "shapley": over_questions(shapley_values),
        "shapley_singly": over_questions(subsets_singly),
    }


def evaluation(folder):
    from cmqr.data.examples import Examples
    from cmqr.data.folder import VideoFolder
    from cmqr.data.question import Question
    from cmqr.inference import predictor

    model = loaded()
    asked = [Question(str(n), f"small{n % 4}", NEW_QUESTIONS[n % 7], "man") for n in range(256)]
    examples = Examples(asked, VideoFolder([folder]), model.backbone)
    batched = timed(model.answer_examples, [examples] * 4)
    predictor.BATCH = 1
    return {"batched": batched, "singly": timed(model.answer_examples, [examples] * 2)}


def page(folder):
    from playwright.sync_api import sync_playwright
    from running import running_app

    # From the click until the frame after its answer was drawn.
    click_to_paint = """async (target) => {
        const start = performance.now();
        document.querySelector(target).click();
        while (views.ariaBusy === "true") {
            await new Promise((f) => new MutationObserver(f).observe(views, {attributes: true}));
        }
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        return (performance.now() - start) / 1000;
    }"""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        ).new_page()
        tab.set_default_timeout(300_000)
        launches = []
        for _ in range(2):
            start = time.perf_counter()
            with running_app() as (address, memory):
                tab.goto(address)
                tab.wait_for_selector("#answer")
                launches.append([time.perf_counter() - start, memory()])
                tab.wait_for_selector("#verdict")

        with running_app(peak=True) as (address, peak):
            tab.goto(address)

            def idle():
                tab.wait_for_selector("[data-settled=true] #verdict")
                tab.wait_for_timeout(500)

            def clicked(target):
                idle()
                return tab.evaluate(click_to_paint, target)

            def upload(path):
                idle()
                start = time.perf_counter()
                tab.set_input_files("#file", path)
                tab.wait_for_function("name => credit.textContent.startsWith(name)", arg=path.name)
                return time.perf_counter() - start

            def ask(question, pausing):
                if pausing:
                    tab.fill("#question", question)
                else:
                    tab.evaluate("text => question.value = text", question)
                return clicked("#ask .primary")

            time.sleep(8)
            seconds = {
                "upload": [upload(path) for path in copies(folder, "small")],
                "question": [ask(question, False) for question in NEW_QUESTIONS[:7]],
                "paused": [ask(question, True) for question in NEW_QUESTIONS[7:12]],
            }
            ask(QUESTION, False)
            seconds |= {
                "word": [clicked(f"[data-key='word {n}']") for n in range(5)],
                "intervention": [clicked(f"[data-key='drop {n}']") for n in range(7)],
            }
            return {"launch": launches[1]} | {
                name: [statistics.median(each[1:]), peak()] for name, each in seconds.items()
            }


def command(folder):
    from running import CMQR

    def repeated(*commands):
        peaks = []

        def run(words):
            process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, words
            peaks.append(usage.ru_maxrss >> 10)

        return timed(run, commands, lambda: max(peaks))

    videos = copies(folder, "small")[:3]
    return {
        "help": repeated(*[[CMQR, "--help"]] * 4),
        "torch": repeated(*[[sys.executable, "-c", "import torch"]] * 4),
        "imports": repeated(*[[sys.executable, "-c", "import torch, transformers, gradio"]] * 4),
        "explain": repeated(*([CMQR, "explain", video, QUESTION] for video in videos)),
        "stock": repeated(*([sys.executable, __file__, "stock_once", video] for video in videos)),
    }


def stock_once(video):
    stock_pipeline()(video)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
