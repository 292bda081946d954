// The player, with the chosen word's map over it, fading away from the key frame that it belongs to.
import { byId, clock } from "dom";
import { paint } from "heat";
import { address } from "pages/server";
import { heatOf } from "views/where";

const FADES_WITHIN = 0.7;
const [video, still, overlay, button, scrubber] = ["player", "still", "overlay", "play", "time"].map(byId);
let view, heat, source, clip = 0, painted;

function draw() {
  if (!view) return;
  const { clips } = view.why;
  let opacity = 1;
  if (still.hidden) {
    const time = (scrubber.value = video.currentTime);
    byId("clock").textContent = `${clock(time)} / ${clock(view.why.duration)}`;
    clip = Math.max(clips.findLastIndex((each) => each.start <= time), 0);
    const { key_time, start, end, replaced } = clips[clip];
    opacity = replaced ? 0 : Math.max(1 - Math.abs(time - key_time) / (FADES_WITHIN * (end - start)), 0);
  }
  if (painted !== clip) paint(overlay, heat?.grids[clip], heat?.scale);
  painted = clip;
  overlay.style.opacity = opacity;
  if (!video.paused) requestAnimationFrame(draw);
}

export function seek(number) {
  clip = number;
  if (!still.hidden && view.pictures[clip]) still.src = view.pictures[clip];
  video.pause();
  // A hair past the frame's own time, or rounding can land on the one before.
  const time = view.why.clips[clip].key_time + 0.002;
  if (Math.abs(video.currentTime - time) > 0.001) video.currentTime = time;
  draw();
}

/** The key frame stands in until the playable video arrives, and for good if there is none. */
export function play(shown, name) {
  view = shown;
  if (name !== source) {
    source = name;
    still.hidden = false;
    button.disabled = scrubber.disabled = true;
    scrubber.max = view.why.duration;
    byId("clock").textContent = "";
    video.removeAttribute("src");
    if (view.why.duration > 0 && !name.startsWith("saved:")) video.src = address("/api/play", { video: name });
    else video.load();
  }
  repaint(shown);
  const peaks = heat?.grids.map((grid) => Math.max(...grid.flat())) ?? view.why.clips.map((each) => each.score ?? 0);
  if (video.paused) seek(peaks.indexOf(Math.max(...peaks)));
}

export function repaint(shown) {
  heat = heatOf(shown);
  painted = null;
  draw();
}

// The canvas takes the picture's shape, so that both are fitted into the stage alike.
still.onload = () => {
  Object.assign(overlay, { width: still.naturalWidth, height: still.naturalHeight });
  painted = null;
  draw();
};
video.onloadeddata = () => {
  still.hidden = true;
  button.disabled = scrubber.disabled = false;
  seek(clip);
};
video.onseeked = draw;
// The browser's own controls would cover the lower part of the map.
button.onclick = video.onclick = () => void (video.paused ? video.play() : video.pause());
scrubber.oninput = () => (video.currentTime = scrubber.value);
video.onplay = video.onpause = video.onemptied = () => {
  Object.assign(button, video.paused ? { textContent: "▶", ariaLabel: "Play" } : { textContent: "❚❚", ariaLabel: "Pause" });
  draw();
};
