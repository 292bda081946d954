import { fill, h } from "dom";
import { address, explain, post } from "pages/server";
import { answerList } from "widgets";

const TRIED = 12;

async function ask(number, colour) {
  const scene = await post("learn/repaint", { number, colour });
  const replies = await Promise.all(scene.checkpoints.map((checkpoint) => explain({ video: scene.video, checkpoint, question: scene.question })));
  return { ...scene, whys: replies.map((each) => each.why) };
}

export default async function (bench) {
  const video = h("video", { autoplay: !matchMedia("(prefers-reduced-motion)").matches, loop: true, controls: true, playsinline: true });
  const side = h("div.stack");
  video.muted = true;
  let number = 0, turn = 0;

  async function show(colour) {
    const mine = ++turn;
    const scene = await ask(number, colour);
    if (mine !== turn) return;
    video.src = address("/api/play", { video: scene.video });
    fill(side,
      h("p", h("b", scene.question), ` The truth: ${scene.truth}.`),
      h("div.row", "Paint the motorbike", scene.colours.map((each) => h("button.chip", { key: each, "aria-pressed": each === scene.colour, onclick: () => show(each) }, each))),
      scene.whys.map((why, i) => answerList(`The ${i ? "causal" : "plain"} model says ${why.answer} ${why.answer === scene.truth ? "✓" : "✗"}`, why.answers, i ? "orange" : "blue")),
      h("div.row", h("button", { key: "another", onclick: () => (number++, show()) }, "Another video"),
        h("a", { href: address("/", { video: scene.video, checkpoint: scene.checkpoints[0] }) }, "Open it in Explain")));
    return scene;
  }
  fill(bench, h("div.pair", video, side));
  const { colours } = await show();

  return {
    question: `Take ${TRIED} videos, and paint the motorbike a colour that is not the offender's. How often does the plain model still name the offender?`,
    choices: ["Nearly always", "Only some of the time"],
    async reveal() {
      let before = 0, after = 0, causal = 0, followed = 0;
      for (let n = 0; n < TRIED; n++) {
        const honest = await ask(n);
        const repainted = await ask(n, colours[(colours.indexOf(honest.truth) + 1 + (n % 3)) % colours.length]);
        const [plain, other] = repainted.whys.map((why) => why.answer);
        before += honest.whys[0].answer === honest.truth;
        after += plain === honest.truth;
        followed += plain === repainted.colour;
        causal += other === honest.truth;
      }
      return [after / TRIED >= 0.9 ? 0 : 1,
        `It was right in ${before} of ${TRIED} before, and in ${after} after; in ${followed} it named the motorbike's colour. The causal model was right in ${causal}. Try it below.`];
    },
  };
}
