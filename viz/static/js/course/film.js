import { h } from "dom";
import { address } from "pages/server";

/** One of the generated videos, on a loop. */
export const filmView = (video) =>
  h("video", {
    src: address("/api/play", { video }),
    autoplay: !matchMedia("(prefers-reduced-motion)").matches,
    loop: true,
    controls: true,
    playsinline: true,
    "aria-label": "The crossroads, from above",
    // Only a muted video may play by itself, and the attribute counts only in markup.
    onloadstart: ({ target }) => Object.assign(target, { muted: true }),
  });
