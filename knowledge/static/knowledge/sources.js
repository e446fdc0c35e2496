// Adding sources: one request at a time, and a batch to hold them if there is none yet.

import { stored } from "../web/js/drafts.js";
import { make } from "../web/js/elements.js";
import { clearErrors, request, showError } from "../web/js/forms.js";
import { refresh, swap, toast } from "../web/js/page.js";

const PROGRESS_MS = 2000;
let queue = Promise.resolve();
let waiting = 0;
let failures = 0;
let namesakes = []; // Uploads that wait for the person to say whether they replace the source of their name.

const shownBatch = () => new URL(location).searchParams.get("batch") ?? document.getElementById("sources").dataset.batch;
const newBatch = (name) =>
  request("POST", "/api/batches", {
    name: [...name.trim()].slice(0, 80).join("") || "Sources",
    index_ahead: !document.querySelector("[data-index-later]"), // Work that reads each source whole searches none.
  });

function showBatch(id) {
  const address = new URL(location);
  address.searchParams.delete("page");
  if (id) address.searchParams.set("batch", id);
  else address.searchParams.delete("batch");
  return swap(address);
}

// A new batch is named after its first source, so it stays only if that source was accepted.
async function add(body, name) {
  const known = shownBatch();
  const id = known || (await newBatch(name)).id;
  let source;
  try {
    source = await request("POST", `/api/batches/${id}/sources`, body);
  } catch (error) {
    if (!known) await request("DELETE", `/api/batches/${id}`).catch(() => {});
    throw error;
  }
  await (known ? refresh() : showBatch(id));
  return source;
}

function inTurn(work) {
  waiting++;
  const done = queue.then(work).finally(() => waiting--);
  queue = done.catch(() => {});
  return done;
}

const line = (className, text) => make("p", { className }, text);

function showNamesakes() {
  const offer = document.getElementById("same-name");
  const more = namesakes.length > 1 ? ` So it is with ${namesakes.slice(1).map(({ file }) => file.name).join(", ")}.` : "";
  offer.hidden = !namesakes.length;
  offer.querySelector(".grow").textContent = `${namesakes[0]?.message}${more} Replace? What cites an old version keeps its quotes.`;
}

function enqueue(item, ifSameName) {
  const status = line("hint", `${item.file.name} is next`);
  document.getElementById("uploads").append(status);
  inTurn(() => upload(item, ifSameName, status));
}

async function upload(item, ifSameName, status) {
  const { file, folder, title } = item;
  try {
    if (file.size > Number(document.getElementById("source-files").dataset.mostBytes)) {
      throw new Error("It is larger than a source may be.");
    }
    status.textContent = `Reading ${file.name}…`;
    const body = new FormData();
    body.append("file", file);
    body.append("if_same_name", ifSameName);
    if (title) body.append("title", title);
    const { refused = [] } = await add(body, folder || file.name.replace(/\.\w+$/, ""));
    failures += refused.length;
    status.replaceWith(...refused.map((message) => line("error", message)));
  } catch (error) {
    if (error.code === "same_name") {
      status.remove();
      namesakes = namesakes.filter((other) => other.file.name !== file.name || other.title !== title);
      namesakes.push({ ...item, message: error.message });
      return showNamesakes();
    }
    failures++;
    status.className = "error";
    status.textContent = error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`;
  }
}

// Each is a file, with its path if it came in a folder.
function uploadAll(files) {
  for (const old of document.querySelectorAll("#uploads .error")) old.remove();
  const counts = new Map();
  for (const [file] of files) counts.set(file.name, (counts.get(file.name) ?? 0) + 1);
  for (const [file, path] of files) {
    const [folder, ...inside] = path.includes("/") ? path.split("/") : [""];
    // What a system or a program keeps there for itself, such as .DS_Store, .git and Word's ~$ files.
    if (inside.some((name) => /^(\.|~\$|Thumbs\.db$|desktop\.ini$)/.test(name))) continue;
    // Files of one name in different folders are told apart by their paths.
    enqueue({ file, folder, title: counts.get(file.name) > 1 ? inside.join("/").slice(-300) : "" }, "refuse");
  }
}

async function filesUnder(entry) {
  if (entry.isFile) return [[await new Promise((done, fail) => entry.file(done, fail)), entry.fullPath.slice(1)]];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder's entries in portions.
  for (let some; (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    for (const inner of some) if (!inner.name.startsWith(".")) found.push(...(await filesUnder(inner)));
  }
  return found;
}

const takesDrop = (event) => document.getElementById("source-files") && event.dataTransfer.types.includes("Files");

document.addEventListener("dragover", (event) => takesDrop(event) && event.preventDefault());

document.addEventListener("drop", async (event) => {
  if (!takesDrop(event)) return;
  event.preventDefault();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const read = (item, entry = item.webkitGetAsEntry()) => (entry?.isDirectory ? filesUnder(entry) : [[item.getAsFile(), ""]]);
  try {
    uploadAll((await Promise.all(items.map((item) => read(item)))).flat());
  } catch (error) {
    document.getElementById("uploads").append(line("error", `The folder could not be read. ${error.message}`));
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "batch-choice") {
    namesakes = [];
    if (document.getElementById("same-name")) showNamesakes();
    showBatch(target.value);
  }
  if (target.id !== "source-files" && target.id !== "source-folder") return;
  uploadAll([...target.files].map((file) => [file, file.webkitRelativePath]));
  target.value = "";
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "choose-folder") document.getElementById("source-folder").click();
  if (!target.matches("#same-name button")) return;
  for (const item of namesakes.splice(0)) if (target.value) enqueue(item, target.value);
  showNamesakes();
});

document.addEventListener("form:answered", ({ target, detail: { answer } }) => {
  if (target.id !== "refetch") return;
  toast(answer.replaced.length ? `Changed: ${answer.replaced.map(({ title }) => title).join(", ")}.` : "No page has a new version.");
  document.getElementById("uploads").replaceChildren(...answer.problems.map((message) => line("error", message)));
});

addEventListener("beforeunload", (event) => (waiting || namesakes.length) && event.preventDefault());

async function holding(event, work) {
  const form = event.target;
  event.preventDefault();
  clearErrors(form);
  form.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    showError(form, error);
  } finally {
    form.removeAttribute("aria-busy");
  }
}

// A text or an address that is typed, and not yet added.
const typedSources = () =>
  [...document.querySelectorAll("[data-adds-source]")].filter(
    (form) => !form.hasAttribute("aria-busy") && form.querySelector("[required]").value.trim(),
  );

function addTyped(form) {
  const body = Object.fromEntries([...form.elements].filter(({ name, value }) => name && value).map(({ name, value }) => [name, value]));
  const name = body.title ?? body.url ?? body.text.trim().split("\n")[0];
  return inTurn(() => add(body, name)).then(() => form.reset());
}

const pickedForm = () => document.getElementById(document.getElementById("choose")?.dataset.picksFor);

document.addEventListener("form:sending", (event) => {
  const form = event.target;
  const { body, submitter } = event.detail;
  if (form.matches("[data-adds-source]")) return holding(event, () => addTyped(form));
  if (form !== pickedForm()) return;
  const lacksBatch = () => !shownBatch() && "required" in document.getElementById("choose").dataset;
  if (!waiting && !lacksBatch() && !namesakes.length && !typedSources().length) {
    if (shownBatch()) body.batch_id = shownBatch();
    return;
  }
  holding(event, async () => {
    const known = failures;
    for (const typed of typedSources()) await addTyped(typed);
    while (waiting) await queue;
    if (namesakes.length) throw new Error("Say first whether the new file replaces the source of its name.");
    if (failures > known) throw new Error("A file could not be added. Start again to go on without it.");
    if (lacksBatch()) {
      if (!body.web_search) throw new Error("Add a source first.");
      await showBatch((await newBatch(body.question)).id);
    }
    // A form ignores a submission that is asked for while it is still handling one.
    setTimeout(() => form.requestSubmit(submitter));
  });
});

// The batch is in the address, which a start form's draft does not hold.
const DRAFT = ["batch", document.body.dataset.user, location.pathname].join(" ");
const drafted = pickedForm()?.matches("[data-edited]") && !shownBatch() && stored((storage) => storage.getItem(DRAFT));
if (drafted) {
  const lost = () => toast("The documents of this draft could not be opened.");
  inTurn(() => request("GET", `/api/batches/${drafted}`).then(() => showBatch(drafted), lost));
}
for (const type of ["input", "page:changed"]) {
  document.addEventListener(type, () => pickedForm() && stored((storage) => storage.setItem(DRAFT, shownBatch())));
}

// What the start form said about its sources no longer holds once they change.
const listed = () => document.getElementById("source-list")?.firstElementChild.id;
let newest = listed();
document.addEventListener("page:changed", () => {
  const form = pickedForm();
  if (form && newest !== listed()) clearErrors(form);
  newest = listed();
});

setInterval(() => document.getElementById("indexing") && !document.hidden && refresh(), PROGRESS_MS);
