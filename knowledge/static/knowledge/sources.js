// Adding sources: files one request at a time, and a batch to hold them if there is none yet.

import { clearErrors, request, showError } from "../web/js/forms.js";
import { refresh, swap } from "../web/js/page.js";

let making = null;
let uploads = Promise.resolve();
let uploading = 0;

const shownBatch = () => document.getElementById("sources").dataset.batch;

function batchId(name) {
  if (shownBatch()) return shownBatch();
  making ??= request("POST", "/api/batches", { name: [...name.trim()].slice(0, 80).join("") || "Sources" })
    .then(async ({ id }) => {
      await swap(`${location.pathname}?batch=${id}`);
      return id;
    })
    .finally(() => (making = null));
  return making;
}

async function upload(file, line, mostBytes) {
  try {
    if (file.size > mostBytes) throw new Error("It is larger than a source may be.");
    line.textContent = `Reading ${file.name}…`;
    const body = new FormData();
    body.append("file", file);
    await request("POST", `/api/batches/${await batchId(file.name.replace(/\.\w+$/, ""))}/sources`, body);
    await refresh();
    line.remove();
  } catch (error) {
    line.className = "error";
    line.textContent = error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`;
  }
  uploading--;
}

document.addEventListener("change", ({ target }) => {
  if (target.id !== "source-files") return;
  const lines = document.getElementById("uploads");
  for (const old of lines.querySelectorAll(".error")) old.remove();
  for (const file of target.files) {
    const line = Object.assign(document.createElement("p"), { className: "hint", textContent: `${file.name} is next` });
    lines.append(line);
    uploading++;
    uploads = uploads.then(() => upload(file, line, Number(target.dataset.mostBytes)));
  }
  target.value = "";
});

addEventListener("beforeunload", (event) => uploading && event.preventDefault());

// A form waits for its batch, and research also for the files that are still on their way.
document.addEventListener("form:sending", async (event) => {
  const form = event.target;
  const { body, submitter } = event.detail;
  if (!form.matches("[data-needs-batch]") || (shownBatch() && !(uploading && body.question))) return;
  event.preventDefault();
  clearErrors(form);
  form.setAttribute("aria-busy", "true");
  try {
    const failures = () => document.querySelectorAll("#uploads .error").length;
    const known = failures();
    if (body.question) await uploads;
    if (failures() > known) throw new Error("A file could not be added. Start again to go on without it.");
    if (body.question && !body.web_search && !shownBatch()) throw new Error("Add a source first.");
    await batchId(body.question ?? body.title ?? body.url ?? body.text.trim().split("\n")[0]);
    if (!shownBatch()) throw new Error("The server did not answer. What you entered is still here: try again.");
  } catch (error) {
    return showError(form, error);
  } finally {
    form.removeAttribute("aria-busy");
  }
  // A form ignores a submission that is asked for while it is still handling one.
  setTimeout(() => form.requestSubmit(submitter));
});
