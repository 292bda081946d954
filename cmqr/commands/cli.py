"""The commands that need no page: extract, train, evaluate and audit. Also `python -m cmqr`.

Each imports what it needs when it runs, so that `--help` is quick.
"""

import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cmqr.support.errors import CmqrError
from cmqr.support.printable import encodable, printable
from cmqr.support.progress import progress_bars
from cmqr.support.text import counted

MODELS = "A shipped name, a folder, a Hub id, hf:HUB_ID or my_module:predict."

Questions = Annotated[
    Path, typer.Option(help="A CSV, JSON, JSON Lines, xlsx or parquet file, or a benchmark's own.")
]
Videos = Annotated[list[Path], typer.Option(help="A folder of videos. May be repeated.")]
CheckpointName = Annotated[str, typer.Option(help=MODELS)]
PresetName = Annotated[str, typer.Option(help="A preset's name, or a JSON file.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", help="Change one setting, as training.epochs=5.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
RunFolder = Annotated[Path | None, typer.Option(help="Write a portable run into this new folder.")]
AnyVideos = Annotated[
    list[Path] | None, typer.Option(help="A folder of videos. Predictions can do without.")
]
AnyCheckpoint = Annotated[str | None, typer.Option(help=f"{MODELS} By default, the shipped model.")]
Against = Annotated[
    str | None, typer.Option(help="A second model, or a file of predictions, to compare with.")
]
Predictions = Annotated[Path | None, typer.Option(help="Score the answers in this file.")]
Scoring = Annotated[
    Literal["exact", "lenient"], typer.Option(help="Lenient finds the answer in a sentence.")
]
Latex = Annotated[Path | None, typer.Option(help="Write every table to this .tex file.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace that file even if it is not an earlier export.")
]
Causes = Annotated[bool, typer.Option("--causes", help="Also test each error for its cause.")]
Sample = Annotated[int, typer.Option(min=1, help="How many questions get the attribution tests.")]
Trials = Annotated[int, typer.Option(min=1, help="How many trials the pointing test has.")]


def extract(
    videos: Videos,
    preset: PresetName = "default",
    settings: Settings = None,
    reader: Annotated[str | None, typer.Option(help="av, or decord for H.264 MP4.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compute and store the features of every video in a folder. Stop it and rerun it freely."""
    from accelerate import PartialState
    from accelerate.utils import gather_object

    from cmqr.commands.terminal import print_unreadable
    from cmqr.data.folder import VideoFolder
    from cmqr.features import extraction
    from cmqr.features.backbone import Backbone
    from cmqr.support.hardware import best_device, claim_device
    from cmqr.support.processes import PATIENCE, launched, my_share
    from cmqr.training.presets import load_preset
    from cmqr.video import VideoFile

    recipe = load_preset(preset).changed(
        [*(settings or ()), *([f"backbone.reader={reader}"] if reader else ())]
    )
    files = VideoFolder(videos).files
    if not files:
        raise CmqrError(f"There are no videos or images in {videos[0]}.")
    group = {"timeout": PATIENCE} if launched() else {}
    state = PartialState(cpu=claim_device().type == "cpu", **group)
    # Accelerate has now chosen each process's GPU, but its own `device` may lack the number.
    backbone = Backbone(recipe.backbone, best_device())
    mine = {name: VideoFile(path) for name, path in my_share(files).items()}
    with progress_bars() as progress:
        failures = dict(gather_object(list(extraction.extract(mine, backbone, progress).items())))
    state.destroy_process_group()
    if not state.is_main_process:
        return
    unreadable = [{"video": name, "cause": cause} for name, cause in failures.items()]
    stored = len(files) - len(failures)
    if as_json:
        print_json({"count": stored, "store": str(backbone.store.folder), "unreadable": unreadable})
    else:
        print_unreadable(unreadable)
        say(f"The features of {counted(stored, 'video')} are in {backbone.store.folder}.")
    if not stored:
        raise CmqrError("None of the videos could be read.")


def train(
    train: Annotated[list[Path], typer.Option(help="Questions to learn from. May be repeated.")],
    val: Annotated[
        list[Path], typer.Option(help="Questions that choose the epoch. May be repeated.")
    ],
    videos: Videos,
    out: Annotated[Path, typer.Option(help="A new folder, which becomes the checkpoint.")],
    preset: PresetName = "default",
    settings: Settings = None,
    init: Annotated[str | None, typer.Option(help="Fine-tune this checkpoint.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with an unfinished run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model. For several GPUs or machines: accelerate launch -m cmqr train ..."""
    from accelerate import PartialState

    from cmqr.commands.terminal import print_training
    from cmqr.data.folder import VideoFolder
    from cmqr.data.reading import read_questions
    from cmqr.inference.checkpoint import load_checkpoint
    from cmqr.training import run
    from cmqr.training.presets import load_preset

    recipe, parent = load_preset(preset), load_checkpoint(init) if init else None
    if parent:
        recipe = recipe.for_fine_tuning(parent.config.backbone, parent.config.model)
    recipe = recipe.changed(settings or ())
    learn, choose = ([q for file in files for q in read_questions(file)] for files in (train, val))
    with progress_bars() as progress:
        data = run.Splits(learn, choose, VideoFolder(videos))
        record = run.train(
            recipe, data, out, resume=resume, parent=parent, progress=progress
        ).config.training
    PartialState().destroy_process_group()
    if os.environ.get("RANK", "0") == "0":
        (print_json if as_json else print_training)(record | {"checkpoint": str(out)})


def evaluate(
    questions: Questions,
    videos: AnyVideos = None,
    checkpoint: AnyCheckpoint = None,
    as_json: AsJson = False,
    out: RunFolder = None,
    against: Against = None,
    causes: Causes = False,
    predictions: Predictions = None,
    scoring: Scoring = "exact",
    latex: Latex = None,
    force: Force = False,
) -> dict[str, Any]:
    """Score a model or its predictions: overall, by slice, and without the video."""
    from cmqr.commands import evaluating
    from cmqr.commands.terminal import print_evaluation

    check_output(latex, (".tex",), force)
    result = evaluating.evaluate(
        questions,
        videos,
        checkpoint,
        predictions=predictions,
        against=against,
        scoring=scoring,
        causes=causes,
        out=out,
    )
    (print_json if as_json else print_evaluation)(result.summary)
    if latex:
        write_output(latex, result.to_latex(), "LaTeX", force)
    return result.summary


def audit(
    questions: Questions,
    videos: Videos,
    checkpoint: CheckpointName = "default",
    as_json: AsJson = False,
    sample: Sample = 25,
    trials: Trials = 200,
    latex: Latex = None,
    force: Force = False,
) -> Any:
    """Test whether a checkpoint's pictures can be believed."""
    from cmqr import audit as audits
    from cmqr.adapters.loading import load
    from cmqr.commands.terminal import print_audit
    from cmqr.data.folder import VideoFolder
    from cmqr.data.reading import read_questions

    check_output(latex, (".tex",), force)
    data = read_questions(questions), VideoFolder(videos), questions.name
    with progress_bars() as progress:
        found = audits.audit(
            load(checkpoint), *data, sample=sample, trials=trials, progress=progress
        )
    if as_json:
        print_json(found.to_dict())
    else:
        print_audit(found)
    if latex:
        write_output(latex, found.to_latex(), "LaTeX", force)
    return found


def crossroads(
    out: Annotated[
        Path, typer.Argument(help="A new folder for the videos and their question files.")
    ],
    shortcut: Annotated[
        Literal["motorbike", "weather"], typer.Option(help="What goes with the answer.")
    ] = "motorbike",
    strength: Annotated[
        int, typer.Option(min=0, max=100, help="How often, in percent, it is tied to the answer.")
    ] = 98,
    seed: Annotated[int, typer.Option(min=0, max=999_999)] = 0,
    most: Annotated[
        int | None, typer.Option(min=1, help="At most this many videos in each split.")
    ] = None,
) -> None:
    """Write the generated crossroads world as ordinary files."""
    from cmqr.crossroads import World
    from cmqr.crossroads.export import write_world

    with progress_bars() as progress:
        write_world(World(shortcut, strength, seed), out, most, progress)
    say(f"Wrote train.csv, val.csv, test.csv, shifted.csv and videos/ in {out}.")


def story(
    seed: Annotated[int, typer.Option(min=0, max=999_999)] = 0,
    broken: Annotated[
        Literal["none", "direct", "leak", "fixed"],
        typer.Option(
            "--break",
            help="Break an assumption: direct adds speeding → near miss, leak adds rush hour → "
            "braking, and fixed lets speeding decide braking.",
        ),
    ] = "none",
    as_json: AsJson = False,
) -> None:
    """Train on the lessons' story, filmed, and compare four effects of speeding."""
    from cmqr.causal.story import BREAKS, Story
    from cmqr.commands.causal import print_story
    from cmqr.crossroads.filmed_story import run_story

    with progress_bars() as progress:
        found = run_story(Story(**BREAKS[broken]), seed, progress)
    (print_json if as_json else print_story)(found)


def check_output(path: Path | None, suffixes: tuple[str, ...], force: bool) -> None:
    """Before the work, so that a refusal does not come after it."""
    from cmqr.support.exporting import check_replaceable

    if path is not None:
        if path.suffix.lower() not in suffixes:
            raise CmqrError(f"{path.name} must end in {suffixes[0]}.")
        check_replaceable(path, force)


def write_output(path: Path, text: str, what: str, force: bool) -> None:
    from cmqr.support.exporting import save_export

    save_export(path, text.encode(), force)
    say(f"The {what} is in {path}.", err=True)


def check_typed(*texts: str | None) -> None:
    """A file's name may be any bytes, but words with a letter lost would be misread."""
    for text in texts:
        if text and encodable(text) != text:
            raise _not_utf8(text)


def _not_utf8(text: str) -> CmqrError:
    return CmqrError(f"“{text[:80]}” has a character that is not valid UTF-8; retype or rename it.")


def say(line: str, err: bool = False) -> None:
    typer.echo(printable(line), err=err)


def print_json(content: object) -> None:
    typer.echo(json.dumps(content))


def _leave_memory_to_the_system() -> None:
    """Freeing it takes a second. Triton, which comes with torch, would list it all as leaks."""
    gc.freeze()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def run_commands(*commands: Callable[..., object]) -> None:
    """A user's mistake ends in one sentence and a non-zero exit."""
    app = typer.Typer(
        help="Answer a question about a video, and show why.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Importing torch makes a million lasting objects, which need no searching for cycles.
    gc.set_threshold(50_000)
    atexit.register(_leave_memory_to_the_system)
    for command in commands:
        app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)
    try:
        app(prog_name="cmqr")
    except CmqrError as error:
        sys.exit(str(error))
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(printable(f"{error.strerror or error}{where}."))
    except UnicodeEncodeError as error:
        if error.encoding != "utf-8":
            raise
        sys.exit(str(_not_utf8(error.object[max(error.start - 40, 0) :])))
    except RecursionError as error:
        if "JSON" not in str(error):
            raise
        sys.exit("A JSON file or setting is nested too deeply to be read.")


def main() -> None:
    run_commands(extract, train, evaluate, audit, crossroads, story)
