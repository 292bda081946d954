// One case's tags and notes. A note is saved as it is typed, and a removal can be undone.
import { fill, h } from "dom";
import { address, post } from "pages/server";

const LONGEST = { tag: 60, note: 5000 };
const newName = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

let current;
// The page may be closed between a keystroke and its turn to be sent.
addEventListener("pagehide", () => {
  for (const mark of current?.unsaved.values() ?? []) {
    fetch(address("/api/errors/mark"), {
      method: "POST",
      keepalive: true,
      headers: { "content-type": "application/json" },
      body: JSON.stringify(current.request(mark)),
    });
  }
});

export class MarksEditor {
  /** The notes that are still to be sent, by name. */
  unsaved = new Map();
  /** @type {Promise<any>} */
  sending = Promise.resolve();
  /** @type {{what: string, restore: () => Promise<void>}[]} */
  removed = [];

  constructor(view, { case: key, tags, notes, known_tags: known, tags_trouble: trouble }) {
    current = this;
    this.view = view;
    this.key = key;
    this.tags = h("span.row");
    this.notes = h(
      "div.stack",
      notes.map((note) => this.note(note)),
      this.note(),
    );
    this.status = h("div.row.small.soft", { role: "status" }, trouble);
    const onkeydown = async ({ key: pressed, target, isComposing }) => {
      const text = target.value;
      if (pressed !== "Enter" || isComposing || !text.trim()) return;
      await this.changeTag({ text });
      if (target.value === text) target.value = "";
    };
    this.root = h(
      "fieldset.marks",
      { disabled: Boolean(trouble), "aria-label": "Tags and notes" },
      h(
        "div.row",
        this.tags,
        h("input", {
          "aria-label": "Add a tag",
          placeholder: "Add a tag ↵",
          maxlength: LONGEST.tag,
          list: "known-tags",
          onkeydown,
        }),
        h(
          "datalist",
          { id: "known-tags" },
          known.map((value) => h("option", { value })),
        ),
        this.status,
      ),
      this.notes,
    );
    this.showTags(tags);
  }

  request(mark) {
    return { view: this.view, mark: { key: this.key, ...mark } };
  }

  /** Requests go one at a time, so that an older text never lands on a newer one. */
  inTurn(work) {
    this.sending = this.sending.then(work, work);
    return this.sending;
  }

  /** Sends what is unsaved. If that fails the text stays, and the next call tries again. */
  saved() {
    return this.inTurn(async () => {
      try {
        while (this.unsaved.size) {
          const [[name, mark]] = this.unsaved;
          await post("errors/mark", this.request(mark));
          if (this.unsaved.get(name) === mark) this.unsaved.delete(name);
          if (!this.unsaved.size) this.say("Saved.");
        }
      } catch (error) {
        this.say("Not saved.");
        throw error;
      }
    });
  }

  say(sentence) {
    const undo = async () => {
      await this.removed.pop()?.restore();
      this.say("Saved.");
    };
    const last = this.removed.at(-1);
    fill(
      this.status,
      h("span", sentence),
      last && h("button.chip", { key: "restore", onclick: undo }, `Undo removing ${last.what}`),
    );
  }

  async changeTag(mark) {
    this.showTags(await this.inTurn(() => post("errors/mark", this.request({ kind: "tag", ...mark }))));
    if (mark.remove) this.removed.push({ what: `“${mark.text}”`, restore: () => this.changeTag({ text: mark.text }) });
    this.say("Saved.");
  }

  showTags(tags) {
    this.tags.hidden = !tags.length;
    const tag = (text) => {
      const onclick = ({ target }) => {
        target.disabled = true;
        return this.changeTag({ text, remove: true });
      };
      return h("span.chip.tag", text, h("button.plain", { "aria-label": `Remove the tag ${text}`, onclick }, "×"));
    };
    fill(this.tags, tags.map(tag));
  }

  /** The last box is always an empty one, which becomes a note with its first letter. */
  note({ name = newName(), text = "" } = {}) {
    let kept = text;
    let settled = text;
    const box = h("textarea", { rows: 1, maxlength: LONGEST.note, placeholder: "Add a note" }, text);
    const remove = h("button", { "aria-label": "Remove this note", title: "Remove this note" }, "×");
    const row = h("div.note", box, remove);
    const label = () => {
      box.ariaLabel = kept ? "Note" : "Add a note";
      remove.style.visibility = kept ? "" : "hidden";
    };
    const send = (mark) => {
      this.unsaved.set(name, { kind: "note", name, ...mark });
      this.say("Saving…");
      return this.saved();
    };
    box.oninput = () => {
      if (!box.value.trim()) return;
      kept = box.value;
      if (row === this.notes.lastChild) this.notes.append(this.note());
      label();
      send({ text: kept });
    };
    // Emptying a note removes it only once the box is left, as it may be about to be rewritten.
    box.onblur = () => {
      if (box.value.trim()) settled = box.value;
      else if (kept) remove.click();
    };
    remove.onclick = () => {
      if (row.hidden) return;
      row.hidden = true;
      // Undo brings back what the note said before it was rubbed out letter by letter.
      if (!box.value.trim()) kept = settled || kept;
      const restore = () => {
        row.hidden = false;
        box.value = kept;
        return send({ text: kept });
      };
      this.removed.push({ what: "the note", restore });
      send({ remove: true });
    };
    label();
    return row;
  }
}
