// The console's entry point, and its small widgets.

import { restoreDrafts } from "./drafts.js";
import "./forms.js";
import "./live.js";
import { swap, toast } from "./page.js";

const on = (type, selector, handle) =>
  document.addEventListener(
    type,
    (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    },
    true, // `toggle` does not bubble.
  );

// A panel that fetches its content when it is first opened.
on("toggle", "details[data-load]", async (details, event) => {
  const panel = details.querySelector(":scope > [data-keep]");
  if (event.target !== details || !details.open || panel.dataset.loaded) return;
  panel.textContent = "Loading…";
  const response = await fetch(details.dataset.load).catch(() => null);
  if (response?.ok && !response.redirected) {
    panel.innerHTML = await response.text();
    panel.dataset.loaded = "true";
    restoreDrafts();
  } else panel.textContent = "This could not be loaded. Close it and open it again.";
});

on("click", "a[data-swap]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  swap(link.href);
});

for (const type of ["input", "submit"]) {
  on(type, "form[data-swap]", (form, event) => {
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    swap(`${location.pathname}${query.size ? "?" : ""}${query}`);
  });
}

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-dismiss]", (button) => {
  button.closest("dialog")?.close();
  button.closest(".toast")?.remove();
});

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    toast("Copied.");
  } catch {
    source.select?.();
    toast("This browser does not let the page copy. Select the text and copy it.");
  }
});

// What is shown once, such as a new token, goes when the row that it belongs to does.
document.addEventListener("page:changed", () => {
  for (const note of document.querySelectorAll("[data-while]")) {
    if (document.getElementById(note.dataset.while)) note.dataset.seen = "";
    else if ("seen" in note.dataset) note.remove();
  }
});

// On a reload or the Back button, the browser restores the person's own position.
const growing = document.querySelector("[data-follow=now]");
if (growing && !location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  scrollBy(0, Math.max(0, growing.getBoundingClientRect().bottom - innerHeight + 24));
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) if (menu !== except) menu.open = false;
}

document.addEventListener("click", ({ target }) =>
  closeMenus(target.closest("a, [data-open]") ? null : target.closest("details.menu")),
);

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.target.closest("details.menu")?.querySelector("summary").focus();
    closeMenus();
  }
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});
