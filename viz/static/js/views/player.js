// The large frame and its transport. It shows what the model saw, under the chosen map.
// A key frame stands in until the video can play, for a clip that was swapped, and in an export.
import { clamp, clock, data, h, patch, percent, unitUpTo } from "dom";
import { paintLarge, scaleLegend } from "heat";
import { Regions } from "views/regions";
import { icon } from "widgets";

/** @import { View } from "views/explanation" */

const FADES_WITHIN = data.heat.overlay.fadesWithin;
/** Without this hair more, rounding can land a seek on the frame before. */
export const PAST_THE_FRAME = 0.002;

export class Player {
  /** @type {View | null} */
  view = null;
  /** @type {string | null} */
  source = null;
  /** The clip under the playhead. */
  clip = 0;
  time = 0;
  /** The key frame that the view last asked for. */
  wanted = "";
  frame = 0;

  /** `root` is told where the playhead is, and the pictures' shape. */
  constructor(root, pointed) {
    this.root = root;
    const redraw = () => this.draw();
    const shape = (width, height) => height && root.style.setProperty("--shape", width / height);
    this.video = h("video", {
      loop: true,
      playsinline: true,
      "aria-hidden": true,
      onloadeddata: () => {
        shape(this.video.videoWidth, this.video.videoHeight);
        this.goTo(this.time);
      },
      onplay: redraw,
      onemptied: redraw,
      onpause: redraw,
    });
    this.video.muted = true;
    this.still = h("img", {
      alt: "",
      onload: () => this.ready || shape(this.still.naturalWidth, this.still.naturalHeight),
    });
    this.overlay = h("canvas");
    this.regions = new Regions(pointed, () => this.toggle());
    this.notes = h("div.notes");
    this.screen = h("div.screen", h("div.fitted", this.video, this.still, this.overlay, this.regions.root), this.notes);
    this.transport = h("div.transport");
    this.scrubber = h("input", {
      type: "range",
      step: "any",
      "aria-label": "Time in the video",
      oninput: () => this.goTo(+this.scrubber.value),
      onchange: () => this.view?.choose({ clip: this.clip }),
    });
  }

  get ready() {
    return this.source !== null && this.video.readyState > 0;
  }

  /** @param {View} view */
  show(view) {
    const { source, clips } = view;
    const following =
      view.look.clip !== null && view.look.clip === this.clipAt(this.time, clips) && source === this.source;
    this.view = view;
    if (source !== this.source) {
      Object.assign(this, { source, time: 0, wanted: "" });
      if (source) this.video.src = source;
      else this.video.removeAttribute("src");
      this.video.load();
    }
    Object.assign(this.scrubber, {
      min: clips[0]?.start ?? 0,
      max: clips.at(-1)?.end ?? 0,
      disabled: !clips.at(-1)?.end,
    });
    this.showPaint(view);
    const wanted = `${view.clip} ${clips[view.clip]?.key_time}`;
    if (clips.length && wanted !== this.wanted && this.video.paused && !following) this.seek(view.clip);
    this.wanted = wanted;
    this.draw(true);
  }

  /** @param {View} view */
  showPaint({ why, controls }) {
    Object.assign(this.regions, {
      grid: why?.grid ?? 1,
      blanked: controls?.blanked ?? [],
      brush: controls?.brush ?? null,
    });
    if (this.regions.brush) this.video.pause();
    this.regions.draw();
  }

  seek(number) {
    this.video.pause();
    this.goTo((this.view?.clips[number].key_time ?? 0) + PAST_THE_FRAME);
  }

  goTo(time) {
    this.time = time;
    if (this.ready && Math.abs(this.video.currentTime - time) > PAST_THE_FRAME / 2) this.video.currentTime = time;
    this.draw();
  }

  toggle() {
    if (!this.ready) return;
    if (this.video.paused) return void this.video.play().catch(() => this.draw());
    this.video.pause();
    this.view?.choose({ clip: this.clip });
  }

  clipAt(time, clips) {
    return Math.max(
      clips.findLastIndex((each) => each.start <= time),
      0,
    );
  }

  draw(changed = false) {
    if (!this.view) return;
    const { clips, heat, pictures } = this.view;
    const playing = this.ready && !this.video.paused;
    const [from, to] = [clips[0]?.start ?? 0, clips.at(-1)?.end ?? this.video.duration];
    if (playing) this.time = this.video.currentTime;
    if (playing && (this.time < from - 0.1 || this.time > to)) this.time = this.video.currentTime = from;
    const number = this.clipAt(this.time, clips);
    const clip = clips[number];
    const keyFrame = Boolean(pictures[number]) && (!this.ready || clip.replaced);
    if (changed || number !== this.clip) {
      this.clip = number;
      this.regions.turnTo(number);
      paintLarge(this.overlay, heat?.grids[number], heat?.scale);
      if (pictures[number] && this.still.getAttribute("src") !== pictures[number]) this.still.src = pictures[number];
      const note = clip?.dropped
        ? "dropped: the model did not see it"
        : clip?.replaced
          ? "swapped in from another video"
          : clip?.selected && "in the causal scene";
      this.screen.classList.toggle("dropped", Boolean(clip?.dropped));
      patch(
        this.notes,
        clips.length > 1 && h("span", { class: { picked: clip.selected } }, `Clip ${number + 1}`, note && ` · ${note}`),
        heat && h("span.map", h("span", heat.title), scaleLegend(heat.scale)),
      );
    }
    this.still.hidden = !keyFrame;
    // A map belongs to its key frame, and fades away from it.
    const away = clip && !keyFrame ? Math.abs(this.time - clip.key_time) / (FADES_WITHIN * (clip.end - clip.start)) : 0;
    this.overlay.style.opacity = clamp(1.01 - away, 0, 1);
    this.scrubber.value = this.time;
    this.scrubber.ariaValueText = `${clock(this.time)}, clip ${number + 1}`;
    this.root
      .querySelector(".playhead")
      ?.style.setProperty("--now", percent(clamp((this.time - from) / (to - from) || 0, 0, 1), 2));
    patch(
      this.transport,
      this.source &&
        h(
          "button",
          { "aria-label": playing ? "Pause" : "Play", disabled: !this.ready, onclick: () => this.toggle() },
          icon(playing ? "pause" : "play"),
        ),
      to > 0 && h("span", clock(this.time, 0.1), h("span.soft", ` / ${clock(to, 0.1)}${unitUpTo(to)}`)),
    );
    cancelAnimationFrame(this.frame);
    if (playing) this.frame = requestAnimationFrame(() => this.draw());
  }
}
