"""Do yes/no, colour and number questions get an answer of that kind on moving videos?

    python benchmarks/kinds.py --questions coco/test.jsonl --videos msrvtt/videos

Those questions are trained only on stills. Here each is asked of a video that it was not written
for, so only the kind of the answer is judged. A question's kind is read from its first words.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import cmqr
from cmqr.data.folder import VideoFolder
from cmqr.evaluation import intervals
from cmqr.evaluation.run import evaluate
from cmqr.video import VideoFile

COLOUR = "white|black|gr[ae]y|brown|red|orange|yellow|green|blue|pink|purple|silver|tan|beige|gold"
KINDS = {
    "yes/no": (
        r"(is|are|does|do|did|was|were|has|have|can|could|would|will) (?!.*\bor\b)",
        "yes|no",
    ),
    "colour": (r"what (is the )?colou?rs? ", rf"({COLOUR})((,| and) ({COLOUR}))*"),
    "number": (r"how many ", r"\d+"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=Path, required=True)
    parser.add_argument("--videos", type=Path, required=True)
    parser.add_argument("--checkpoint", default="default")
    arguments = parser.parse_args()
    model, library = cmqr.load(arguments.checkpoint), VideoFolder([arguments.videos])
    seen = model.checkpoint.config.trained_on.contents
    unseen = [name for name, path in library.files.items() if VideoFile(path).key not in seen]
    asked = [
        replace(question, type=kind, video=unseen[number % len(unseen)])
        for number, question in enumerate(cmqr.read_questions(arguments.questions))
        for kind, (opening, _) in KINDS.items()
        if re.match(opening, " ".join(question.words))
    ]
    cases = evaluate(model, asked, library)[0].cases
    cases["fits"] = [bool(re.fullmatch(KINDS[c.type][1], c.prediction)) for c in cases.itertuples()]
    for kind, rows in (*cases.groupby("type"), ("all", cases)):
        print(f"{kind}: {intervals.mean(rows.fits, rows.content).text()} of {len(rows)}")


if __name__ == "__main__":
    main()
