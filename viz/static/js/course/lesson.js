// One lesson: its mathematics, its prediction, its bench and its exercises.
import { Bench } from "course/bench";
import { typeset } from "course/math";
import { showNotes } from "course/notes";
import { showPrediction } from "course/predict";
import { byId, data } from "dom";

for (const text of document.querySelectorAll(".text")) typeset(text);
const bench = new Bench(byId("bench"), await import(`lessons/${data.lesson.name}`));
showPrediction(byId("predict"), bench);
showNotes(byId("keeping"), byId("notes"), bench);
