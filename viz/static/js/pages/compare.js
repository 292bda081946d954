// One case with each model's answer. A model of which only the predictions are here has no explanation.
import { byId, fill, h } from "dom";
import { CaseBar, caseAddress, sidesOf } from "pages/case";
import { lanesView, movePlayhead } from "pages/compare/lanes";
import { address, download, explain, fromAddress, latest, showingProgress } from "pages/server";
import { copyLink } from "pages/sharing";
import { Explanation } from "views/explanation";
import { PAST_THE_FRAME } from "views/player";

const view = fromAddress("from") ?? {};
const player = byId("player");
const models = Object.fromEntries(
  [view.checkpoint, view.against].filter(Boolean).map((name) => {
    const root = h("div.views.stack", { hidden: true }, h("h1", name));
    byId("sides").append(root);
    const shown = new Explanation(root, { seek: (clip) => seek(shown.why?.clips[clip].key_time) });
    return [name, { root, shown, call: latest(), test: latest() }];
  }),
);
let sides = [];

function seek(time) {
  player.pause();
  player.currentTime = time + PAST_THE_FRAME;
}

function draw() {
  fill(byId("lanes"), lanesView(bar.case, sides, seek));
  movePlayhead(byId("lanes"), player.currentTime);
}

async function test(side) {
  const { shown, test: call } = models[side.name];
  try {
    const place = () => byId("lanes").querySelectorAll(".model")[sides.indexOf(side)]?.querySelector(".waiting");
    side.why = {
      ...side.why,
      attribution: await showingProgress(call("attribution", { ask: side.ask }), side.name, place),
    };
    shown.set({ why: side.why });
  } catch (error) {
    if (error.name === "AbortError") return;
    side.trouble = error.message;
  }
  draw();
}

function play({ video, checkpoint, span }) {
  const source = address("/api/play", { video }) + (span ? `#t=${span.join(",")}` : "");
  if (player.getAttribute("src") === source) return;
  fill(byId("status"));
  player.poster = address("/api/thumbnail", {
    video: `${video}/range`,
    checkpoint: sides[0].explained ? checkpoint : null,
  });
  player.src = source;
}

const bar = new CaseBar(view, async (ask) => {
  const next = sidesOf(view, bar.coming ?? bar.case);
  // No side is drawn until all have answered, so that they never show different cases.
  const replies = await Promise.all(
    next.map(async (side) => {
      side.ask = { ...ask, checkpoint: side.name, do: side.name === ask.checkpoint ? ask.do : {} };
      try {
        return side.explained && (await explain(side.ask, models[side.name].call));
      } catch (error) {
        if (error.name === "AbortError" || side.name === view.checkpoint) throw error;
        side.trouble = error.message;
      }
    }),
  );
  for (const each of Object.values(models)) {
    each.test.stop();
    each.root.hidden = true;
  }
  sides = next.map((side, number) => ({ ...side, why: replies[number]?.why }));
  for (const [number, { name, why }] of sides.entries()) {
    models[name].root.hidden = !why;
    if (why) models[name].shown.show(replies[number]);
  }
  history.replaceState(null, "", caseAddress(view, bar.follow(ask), false));
  byId("together").hidden = false;
  play(ask);
  draw();
  for (const side of sides) if (side.why) test(side);
});

player.ontimeupdate = () => movePlayhead(byId("lanes"), player.currentTime);
player.onerror = () => fill(byId("status"), "This video cannot be played here; it may not be in the --videos folder.");
byId("share").onclick = async ({ target }) => {
  const { form, columns } = target.dataset;
  if (form === "link") fill(byId("status"), (await copyLink()) && "Link copied");
  else if (form && bar.case)
    await download(`errors/figure/${form}`, { view, keys: [bar.case.case], columns: +columns }, `case.${form}`);
};
bar.go(new URLSearchParams(location.search).get("case"));
