// Uploads, the requests that share a form, and where a page is scrolled to.

import { showError } from "../web/js/forms.js";

// Folders that no import keeps. They are often most of a checkout, so the browser does not send them.
// Git's index is sent, since it says which files are executable.
const NEVER_KEPT = /\/(\.git\/(?!index$)|node_modules\/)/;
const suggested = new WeakMap(); // By form: the name that its last upload gave it.

document.addEventListener("change", ({ target }) => {
  const file = target.type === "file" && target.files[0];
  if (!file) return;
  const { form } = target;
  const chosen = file.webkitRelativePath.split("/")[0] || file.name;
  for (const input of form.querySelectorAll("[type=file]")) {
    if (input !== target) input.value = "";
    input.parentElement.querySelector("[data-chosen]").textContent = input === target ? chosen : "";
  }
  const name = form.elements.namedItem("name");
  if (!name || (name.value && name.value !== suggested.get(form))) return;
  name.value = chosen.replace(/\.zip$/i, "").slice(0, 200);
  suggested.set(form, name.value);
});

function shapeUpload(form, body) {
  const files = [...form.elements.folder.files].filter((file) => !NEVER_KEPT.test(file.webkitRelativePath));
  body.delete("folder");
  if (!body.get("encoding")) body.delete("encoding");
  if (!files.length) return;
  for (const name of ["archive", "keep_root", "encoding"]) body.delete(name);
  // As one part, since a server takes only so many.
  body.set("folder", new Blob(files), "folder");
  body.set("listing", JSON.stringify(files.map((file) => [file.webkitRelativePath, file.size])));
}

function shapeQuestion(body) {
  body.question = body.modification_prompt;
  for (const name of ["modification_prompt", "review", "checks", "may_remove"]) delete body[name];
}

document.addEventListener("form:sending", (event) => {
  const { target: form, detail } = event;
  if (form.elements.folder?.type === "file") {
    const { archive, folder } = form.elements;
    if (archive.files.length || folder.files.length) return shapeUpload(form, detail.body);
    event.preventDefault();
    showError(form, new Error("Choose a zip or a folder first."));
  } else if (detail.submitter?.getAttribute("formaction") === "/api/generations/ask") shapeQuestion(detail.body);
  else if (detail.body.checks?.runner === "") {
    if (!detail.body.checks.command || form.elements["checks.command"].defaultValue) detail.body.checks = null;
    else {
      event.preventDefault();
      showError(form, { fields: { "checks.runner": ["Choose where this command runs."] } });
    }
  }
});

// Only the upload's answer says what was left out or assumed, so that is shown before the next page opens.
document.addEventListener("form:answered", (event) => {
  const { skipped, encoding, guessed_encodings: guessed = {}, guessed_executable: scripts = [], id } = event.detail.answer;
  const dialog = document.getElementById("skipped");
  const assumed = encoding && !event.target.elements.encoding?.value;
  if (!dialog || !(skipped?.length || assumed || scripts.length || Object.keys(guessed).length)) return;
  event.preventDefault();
  dialog.querySelector("[data-encoding]").hidden = !assumed;
  dialog.querySelector("[data-encoding] b").textContent = encoding;
  const lists = {
    skipped: skipped.map(({ path, reason }) => [path, reason]),
    guessed: Object.entries(guessed),
    scripts: scripts.map((path) => [path]),
  };
  for (const [name, rows] of Object.entries(lists)) {
    dialog.querySelector(`[data-${name}]`).hidden = !rows.length;
    dialog.querySelector(`[data-${name}] pre`).textContent = rows.map((row) => row.join(": ")).join("\n");
  }
  dialog.onclose = () => location.assign(event.target.dataset.then.replace("{id}", id));
  dialog.showModal();
});

const tree = document.getElementById("tree");
const current = tree?.querySelector("[aria-current]");
if (current) tree.scrollTop = current.offsetTop - tree.clientHeight / 2;

// A conversation opens at its newest turn.
const newest = document.querySelector("#conversation > :last-child:not(:first-child)");
if (newest && !location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate") newest.scrollIntoView();
