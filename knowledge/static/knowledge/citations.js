// A `data-cite` link opens its quote beside the page.

const dialog = Object.assign(document.createElement("dialog"), { id: "citation" });
dialog.setAttribute("aria-label", "The quote in its source");
document.body.append(dialog);

// Whoever may read a text may read its quotes, although not the sources around them.
function showAlone(link) {
  dialog.innerHTML = `<div class="stack"><div class="heading"><div><h2 dir="auto"></h2>
    <p class="hint">The rest of this source is not shared with you, or was deleted.</p></div>
    <button type="button" autofocus data-dismiss>Close</button></div><div class="passage plain" dir="auto"><mark></mark></div></div>`;
  dialog.querySelector("h2").textContent = link.dataset.cite;
  dialog.querySelector("mark").textContent = link.title;
}

// No source holds a query or its result, so the link has both. Bars part the cells of a row.
function showQuery(link) {
  dialog.innerHTML = `<div class="stack"><div class="heading"><div><h2 dir="auto"></h2>
    <p class="hint">Computed by this query.</p></div><a class="button small">Open the source</a>
    <button type="button" autofocus data-dismiss>Close</button></div>
    <div class="passage prose"><pre></pre><table></table><p class="hint plain"></p></div></div>`;
  const [rows, notes = ""] = link.title.split("\n\n");
  dialog.querySelector("h2").textContent = link.dataset.cite;
  dialog.querySelector("a").href = link.href;
  dialog.querySelector("pre").textContent = link.dataset.query;
  dialog.querySelector(".passage p").textContent = notes;
  for (const [number, line] of rows.split("\n").entries()) {
    const cell = (text) => Object.assign(document.createElement(number ? "td" : "th"), { textContent: text.replaceAll("\\|", "|") });
    dialog.querySelector("table").insertRow().append(...line.split(" | ").map(cell));
  }
  dialog.showModal();
}

document.addEventListener("click", async (event) => {
  if (event.target === dialog) return dialog.close();
  const link = event.target.closest("a[data-cite]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.query) return showQuery(link);
  const response = await fetch(`${link.pathname}/quote${link.search}`).catch(() => null);
  if (response?.status === 404) showAlone(link);
  else if (!response?.ok || response.redirected) return location.assign(link.href);
  else dialog.innerHTML = `<div class="stack">${await response.text()}</div>`;
  dialog.showModal();
  dialog.querySelector("mark")?.scrollIntoView({ block: "center" });
});
