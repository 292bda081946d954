// The controls that intervene on the model, and the answers before and after.
import { fill, h, listed, percent, toggled } from "dom";
import { latest, showingProgress } from "pages/server";
import { keyFrame, pickedClips } from "views/when";
import { answerList, heading, select, strip } from "widgets";

export const searching = latest();

function clipControls(view, edits, change) {
  const { why } = view;
  const picked = pickedClips(why);
  return strip(why.clips.length, why.clips.map((clip, number) => {
    const scene = toggled(picked, number);
    return h("div.clip", { class: { picked: clip.selected, dropped: clip.dropped } },
      h("span.picture", keyFrame(view, number)),
      why.clips.length > 1 && h("button.scene", {
        key: `scene ${number}`, "aria-label": `Clip ${number + 1} in the causal scene`, "aria-pressed": clip.selected, disabled: clip.dropped,
        onclick: () => change({ select: scene.length ? scene : undefined, k: undefined }),
      }, "in scene"),
      h("button", {
        key: `drop ${number}`, "aria-label": `Drop clip ${number + 1}`, "aria-pressed": clip.dropped,
        onclick: () => change({ drop_clips: toggled(edits.drop_clips ?? [], number) }),
      }, "drop"));
  }));
}

function wordControls({ why }, edits, change) {
  const masked = edits.mask_words ?? [];
  return h("div.row", why.words.map((word, number) => h("span.word-edit", { class: { masked: masked.includes(number) } },
    h("input", {
      value: word, size: word.length, key: `edit ${number}`, "aria-label": `Edit the word ${word}`,
      onchange: ({ target }) => change({ edit_words: { ...edits.edit_words, [number]: target.value } }),
    }),
    h("button", {
      key: `mask ${number}`, "aria-label": `Mask the word ${word}`, "aria-pressed": masked.includes(number),
      onclick: () => change({ mask_words: toggled(masked, number) }),
    }, "×"))));
}

function smallestChange(why, ask, change) {
  const result = h("div.stack", { id: "smallest", "aria-live": "polite" });
  const offer = (flip, what, part) => h("p.row",
    `Removing ${what} gives “${flip.answer.text}” (${percent(flip.answer.probability)}).`,
    h("button", { onclick: () => change({ [part]: [...(ask.do[part] ?? []), ...flip.removed] }) }, "Do it"));
  const present = why.clips.filter((clip) => !clip.dropped).length;
  async function search() {
    fill(result, h("p.soft", "Trying removals of clips and of words, smallest first…"));
    const { clips, words, clips_searched, words_searched } = await showingProgress(searching("smallest-change", { ask }), ask.checkpoint, () => result).finally(() => fill(result));
    fill(result,
      clips ? offer(clips, `clip${clips.removed.length > 1 ? "s" : ""} ${listed(clips.removed)}`, "drop_clips") : h("p", clips_searched < present ? `No removal of up to ${clips_searched} clips flips it.` : "No removal of clips flips it, not even of them all."),
      words ? offer(words, words.removed.map((i) => `“${why.words[i]}”`).join(" and "), "mask_words") : h("p", `No removal of up to ${words_searched} words flips it.`));
  }
  return h("div.stack", h("div", h("button", { onclick: search }, "Find the smallest change")), result);
}

/** `page` has the current `ask`, the `others` that can lend clips, and `change`, `undo` and `reset`. */
export function interveneView(view, page) {
  const { why } = view;
  const { ask, change } = page;
  const edits = ask.do;
  const several = why.clips.length > 1;
  const selects = several && why.scene_stands_out !== null;
  const donors = [["", "nothing"], ...page.others.map((each) => [each.video, each.title])];
  const swap = (label, part) => select(label, donors, edits[part], (video) => change({ [part]: video || undefined }));
  const row = (title, ...controls) => [h("h3", title), h("div.row", controls)];
  return [
    heading("Intervene", "Change the input or the inner workings, and the real model answers again. Changes combine.", view.lesson("what do(…) means", "seeing-and-doing")),
    h("div.controls",
      h("h3", "Clips"), clipControls(view, edits, change),
      selects && row("Scene size",
        select("k", [["", "as the scores say"], ...why.clips.map((_, i) => [i + 1, i + 1])], edits.k, (k) => change({ k: +k || undefined, select: undefined }))),
      several && row("Swap", swap("Keep the scene; take the rest from", "replace_rest"), swap("Keep the rest; take the scene from", "replace_scene"),
        (edits.replace_rest && selects) && h("p.small.soft", "The paper assumes that the answer does not depend on the rest. With the scene pinned, the causal branch cannot; any change here comes from the whole-video branch.")),
      h("h3", "Words"), wordControls(view, edits, change),
      row("Pixels", h("button", { key: "blank", onclick: page.startBlanking }, "Blank regions of the key frames ↑"),
        edits.blank && h("span.soft", `${edits.blank.length} blanked`)),
      why.lgcam && row("Front door", ["local", "global"].map((name) => h("label", h("input", {
        type: "checkbox", key: name, checked: edits[`${name}_branch`] !== false,
        onchange: ({ target }) => change({ [`${name}_branch`]: target.checked ? undefined : false }),
      }), ` Use the ${name} branch`))),
      h("h3", "Flip it"), smallestChange(why, ask, change)),
    why.change && h("div.stack", { id: "change" },
      h("div.row.notice", h("span", h("code", why.change.do), " ", why.change.sentence), page.undoButtons()),
      h("div.pair", answerList("Before", why.change.before, "grey"), answerList("After", why.answers, "blue"))),
  ];
}
