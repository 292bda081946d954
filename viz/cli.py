"""The `cmqr` command. To `python -m cmqr`'s commands it adds those that draw or serve."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from cmqr.commands import cli

Report = Annotated[Path | None, typer.Option(help="Write an HTML report with plots to this file.")]
HTML = (".html", ".htm")
Clips = Annotated[list[int] | None, typer.Option(help="A clip, counted from 0. May be repeated.")]


def explain(
    video: Annotated[Path, typer.Argument(help="A video or an image.")],
    question: Annotated[str, typer.Argument(help="In English.")],
    checkpoint: cli.CheckpointName = "default",
    option: Annotated[
        list[str] | None, typer.Option(help="An answer to choose from. Repeat it.")
    ] = None,
    verdict: Annotated[
        bool, typer.Option("--verdict", help="Also test what the answer rests on.")
    ] = False,
    attribution: Annotated[
        bool, typer.Option("--attribution", help="The same, with Integrated Gradients.")
    ] = False,
    attribute: Annotated[
        str | None, typer.Option(help="Attribute this answer, and not the best.")
    ] = None,
    drop: Clips = None,
    select: Clips = None,
    start: Annotated[float | None, typer.Option(help="Read from this second.")] = None,
    end: Annotated[float | None, typer.Option(help="Read up to this second.")] = None,
    find: Annotated[
        bool,
        typer.Option("--find", help="Search the video, or the range, for the part that fits best."),
    ] = False,
    word: Annotated[str | None, typer.Option(help="The word whose map --out shows.")] = None,
    as_json: cli.AsJson = False,
    out: Annotated[
        Path | None, typer.Option(help="Also write .html, .pdf, .svg, .png, .mp4 or .json.")
    ] = None,
    force: cli.Force = False,
) -> None:
    """Answer a question about a video, and say why."""
    from cmqr import Intervention, load
    from cmqr.explain.searching import LONG
    from cmqr.video import VideoFile
    from viz.figures.exports import check_export, write_export
    from viz.figures.text import print_explanation

    cli.check_typed(question, *(option or ()), attribute, word)
    span = (
        None
        if start is None and end is None
        else (start or 0.0, float("inf") if end is None else end)
    )
    source = VideoFile(video, span)
    if out:
        check_export(out, source, force)
    do = Intervention(drop_clips=drop or (), select=select or None)
    model = load(checkpoint)
    why = model.explain(
        video,
        question,
        option or (),
        intervention=do,
        span=span,
        find=find,
        verdict=verdict,
        attribution=attribute or attribution,
    )
    if out:
        write_export(why, out, source, word, force)
        cli.say(f"The explanation is in {out}.", err=True)
    if as_json:
        cli.print_json(why.to_dict())
    else:
        print_explanation(why)
    if model.can_find and why.clips[-1].end - why.clips[0].start > LONG:
        hint = "Only a few frames of this long video were read; --find looks for the right part."
        cli.say(hint, err=True)


def adjust(
    video: Annotated[Path, typer.Argument(help="A video.")],
    question: Annotated[str, typer.Argument(help="In English.")],
    over: Annotated[
        list[Path] | None,
        typer.Option(help="A video or a folder of them. Repeat it. By default, the examples."),
    ] = None,
    keep: Clips = None,
    donors: Annotated[int, typer.Option(help="The most videos to draw from those.")] = 12,
    checkpoint: cli.CheckpointName = "default",
    option: Annotated[
        list[str] | None, typer.Option(help="An answer to choose from. Repeat it.")
    ] = None,
    as_json: cli.AsJson = False,
) -> None:
    """Keep the causal scene, take the other clips from other videos, and average the answers."""
    from cmqr import load
    from cmqr.commands.causal import print_adjustment, videos_in
    from viz.examples import examples

    cli.check_typed(question, *(option or ()))
    others = videos_in(over) if over else [each.source for each in examples().values()]
    found = load(checkpoint).adjust(
        video, question, option or (), over=others, keep=keep or None, donors=donors
    )
    if as_json:
        cli.print_json(found.model_dump())
    else:
        print_adjustment(found)


def app(
    checkpoint: Annotated[
        list[str] | None, typer.Option(help="Offer this model too. May be repeated.")
    ] = None,
    run: Annotated[
        list[Path] | None, typer.Option(help="Open a run from `evaluate --out`. May be repeated.")
    ] = None,
    predictions: Annotated[
        list[Path] | None, typer.Option(help="A model's answers to --questions. May be repeated.")
    ] = None,
    questions: Annotated[Path | None, typer.Option(help="A data set for the Errors page.")] = None,
    videos: Annotated[list[Path] | None, typer.Option(help="The folder of its videos.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 7860.")
    ] = None,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Serve other devices on this network.")
    ] = False,
    password: Annotated[
        str | None, typer.Option(envvar="CMQR_PASSWORD", help="Visitors must give this.")
    ] = None,
    no_key: Annotated[
        bool, typer.Option("--no-key", help="Let anyone on this network into the classroom.")
    ] = False,
    share: Annotated[
        bool, typer.Option("--share", help="Make a public link, with a password.")
    ] = False,
    no_password: Annotated[
        bool, typer.Option("--no-password", help="Let anyone who has the public link in.")
    ] = False,
) -> None:
    """Open the app in a browser."""
    cli.check_typed(password)
    from viz.launch import serve
    from viz.server.access import Access
    from viz.server.state import AppState

    space = "SPACE_ID" in os.environ
    access = Access.chosen(
        password, classroom=classroom, share=share, no_key=no_key or space, no_password=no_password
    )
    network = classroom or space
    state = AppState(
        checkpoint or (), run or (), questions, videos or (), network or share, predictions or ()
    )
    serve(state, port, access, network, share)


def site(
    folder: Annotated[Path, typer.Argument(help="A new folder, or an earlier site's.")],
    questions: Annotated[Path | None, typer.Option(help="Put these questions in it too.")] = None,
    videos: Annotated[list[Path] | None, typer.Option(help="The folder of their videos.")] = None,
    no_examples: Annotated[
        bool, typer.Option("--no-examples", help="Show only your own videos.")
    ] = False,
    checkpoint: Annotated[
        str, typer.Option(help="A shipped name, a folder or a Hub id.")
    ] = "default",
    exact: Annotated[
        bool,
        typer.Option(
            "--exact/--draft", help="A draft is quicker, and rounds a little unlike the app."
        ),
    ] = True,
    source: Annotated[
        str | None, typer.Option(help="The repository's address, for visitors who want the app.")
    ] = None,
) -> None:
    """Write a static site, with the lessons and the explained examples. It needs no install."""
    cli.check_typed(source)
    from cmqr.support.progress import progress_bars
    from viz.site.build import build_site

    with progress_bars() as progress:
        build_site(
            folder,
            checkpoint,
            questions,
            videos or (),
            shipped_examples=not no_examples,
            exact=exact,
            source=source,
            progress=progress,
        )
    typer.echo(f"Wrote {folder}. To try it: python -m http.server --bind 127.0.0.1 -d {folder}")


def evaluate(
    questions: cli.Questions,
    videos: cli.AnyVideos = None,
    checkpoint: cli.AnyCheckpoint = None,
    as_json: cli.AsJson = False,
    out: cli.RunFolder = None,
    against: cli.Against = None,
    causes: cli.Causes = False,
    predictions: cli.Predictions = None,
    scoring: cli.Scoring = "exact",
    latex: cli.Latex = None,
    report: Report = None,
    force: cli.Force = False,
) -> None:
    """Score a model or its predictions: overall, by slice, and without the video."""
    cli.check_output(report, HTML, force)
    summary = cli.evaluate(
        questions,
        videos,
        checkpoint,
        as_json,
        out,
        against,
        causes,
        predictions,
        scoring,
        latex,
        force,
    )
    for path in filter(None, (report, out and out / "report.html")):
        from viz.figures.reports import evaluation_report

        cli.write_output(path, evaluation_report(summary), "report", force)


def audit(
    questions: cli.Questions,
    videos: cli.Videos,
    checkpoint: cli.CheckpointName = "default",
    as_json: cli.AsJson = False,
    sample: cli.Sample = 100,
    trials: cli.Trials = 200,
    latex: cli.Latex = None,
    report: Report = None,
    force: cli.Force = False,
) -> None:
    """Test whether a checkpoint's pictures can be believed. Without --json it writes audit.html."""
    cli.check_output(report, HTML, force)
    found = cli.audit(questions, videos, checkpoint, as_json, sample, trials, latex, force)
    if report or not as_json:
        from viz.figures.reports import audit_report

        unused = (
            path for n in count(1) if not (path := Path(f"audit{f'-{n}' * (n > 1)}.html")).exists()
        )
        cli.write_output(report or next(unused), audit_report(found), "report", force)


def check(checkpoint: cli.CheckpointName = "default") -> None:
    """Download all that is needed and answer one example. After it, cmqr works offline."""
    from cmqr import load
    from cmqr.adapters.function import NAMED
    from cmqr.adapters.network.explainer import NetworkExplainer
    from cmqr.support.hardware import best_device, describe
    from viz.examples import examples

    model, example = load(checkpoint), next(iter(examples().values()))
    model.load()
    chooses = (
        isinstance(model, NetworkExplainer) and "open" not in model.predictor.network.shapes.tasks
    )
    options = ("a dog", "a cup") if chooses or NAMED.fullmatch(checkpoint) else ()
    why = model.explain(example.source, example.questions[0].text, options)
    int8 = isinstance(model, NetworkExplainer) and model.backbone.int8
    typer.echo(
        f"Device: {describe(best_device(), int8)}\n{why.video}: {why.question}\n{why.summary}"
    )
    for caution in why.cautions:
        typer.echo(f"Caution: {caution.sentence}")
    typer.echo("Everything is downloaded, and cmqr now works offline.")


def main() -> None:
    cli.run_commands(
        app,
        site,
        explain,
        adjust,
        evaluate,
        audit,
        cli.extract,
        cli.train,
        cli.crossroads,
        cli.story,
        check,
    )
