import { showHomework } from "course/homework";
import { byId, data } from "dom";

// On a phone the lessons are one strip, which may not reach as far as this one.
const strip = byId("lessons");
const current = strip.querySelector("[aria-current]");
strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2;

if (data.lesson) await import("course/lesson");
else showHomework(byId("sheet"));
