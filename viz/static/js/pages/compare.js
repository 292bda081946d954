import { byId, h } from "dom";
import { CaseBar, caseAddress, caseVideo } from "pages/case";
import { explain, fromAddress, latest } from "pages/server";
import { Explanation } from "views/explanation";

const view = fromAddress("from") ?? {};
const sides = [view.checkpoint, view.against].map((checkpoint) => {
  const root = h("div.views.stack", h("h1", checkpoint));
  byId("sides").append(root);
  return { checkpoint, shown: new Explanation(root), call: latest() };
});

new CaseBar(view, async ({ case: key, question, options }) => {
  history.replaceState(null, "", caseAddress(view, key));
  await Promise.all(sides.map(async ({ checkpoint, shown, call }) => {
    shown.show(await explain({ video: caseVideo(view, key), checkpoint, question, options }, call));
  }));
}).go(new URLSearchParams(location.search).get("case"));
