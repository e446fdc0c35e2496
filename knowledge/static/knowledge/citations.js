// A `data-cite` link opens its quote beside the page.

const dialog = Object.assign(document.createElement("dialog"), { id: "citation" });
dialog.setAttribute("aria-label", "The quote in its source");
document.body.append(dialog);

document.addEventListener("click", async (event) => {
  if (event.target === dialog) return dialog.close();
  const link = event.target.closest("a[data-cite]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const response = await fetch(`${link.pathname}/quote${link.search}`).catch(() => null);
  if (!response?.ok || response.redirected) return location.assign(link.href);
  dialog.innerHTML = `<div class="stack">${await response.text()}</div>`;
  dialog.showModal();
  dialog.querySelector("mark")?.scrollIntoView({ block: "center" });
});
