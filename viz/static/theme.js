// Runs before the first paint, so that a chosen theme never flashes the other.
{
  const root = document.documentElement;
  let kept = null;
  try {
    kept = localStorage;
  } catch {} // A browser may deny storage to a page in another site's frame.
  root.dataset.theme = kept?.getItem("cmqr-theme") ?? "";
  addEventListener("keydown", ({ key }) => {
    const menu = key === "Escape" && document.querySelector(".menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.firstElementChild.focus();
  });
  addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!menu.firstElementChild.contains(target) && !target.closest(".stays")) menu.open = false;
    }
    if (target.id !== "theme") return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    kept?.setItem("cmqr-theme", root.dataset.theme);
  });
}
