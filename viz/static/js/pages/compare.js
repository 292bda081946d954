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

const bar = new CaseBar(view, async (ask) => {
  // Neither side is drawn until both have answered, so that they never show different cases.
  const replies = await Promise.all(sides.map(({ checkpoint, call }) => explain({ ...ask, checkpoint, do: checkpoint === ask.checkpoint ? ask.do : {} }, call)));
  for (const [side, reply] of replies.entries()) sides[side].shown.show(reply);
  history.replaceState(null, "", caseAddress(view, bar.follow(ask)));
});
bar.go(new URLSearchParams(location.search).get("case"));
