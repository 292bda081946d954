// Hands the visitor a file, or the page's address.
import { h } from "dom";

const KEPT_MS = 60_000;

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** Whether it was copied. Over plain HTTP and in a frame it may not be, and is shown for copying by hand. */
export async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    return true;
  } catch {
    prompt("Copy this link", location.href);
    return false;
  }
}
