// Runs before the first paint, so that a chosen theme never flashes the other.
{
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("cmqr-theme") ?? "";
  addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!menu.firstElementChild.contains(target)) menu.open = false;
    }
    if (target.id !== "theme") return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    localStorage.setItem("cmqr-theme", root.dataset.theme);
  });
}
