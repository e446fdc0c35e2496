// Uploads of a zip, and the file tree's scroll position.

document.addEventListener("change", ({ target }) => {
  const file = target.name === "archive" && target.files[0];
  if (!file) return;
  target.form.querySelector("[data-chosen]").textContent = file.name;
  const name = target.form.elements.namedItem("name");
  if (name && !name.value) name.value = file.name.replace(/\.zip$/i, "").slice(0, 200);
});

// Only the upload's answer says what was left out, so that is shown before the next page opens.
document.addEventListener("form:answered", (event) => {
  const { skipped, id } = event.detail.answer;
  const dialog = document.getElementById("skipped");
  if (!skipped?.length || !dialog) return;
  event.preventDefault();
  dialog.querySelector("pre").textContent = skipped.map(({ path, reason }) => `${path}: ${reason}`).join("\n");
  dialog.onclose = () => location.assign(event.target.dataset.then.replace("{id}", id));
  dialog.showModal();
});

const tree = document.getElementById("tree");
const current = tree?.querySelector("[aria-current]");
if (current) tree.scrollTop = current.offsetTop - tree.clientHeight / 2;
