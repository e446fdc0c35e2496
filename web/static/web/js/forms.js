// Sends a `data-send` form as JSON to its action, and shows a refusal beside the field that it names.
// docs/console.md lists the attributes.

import { showConflict } from "./conflicts.js";
import { forgetDrafts, savedOf } from "./drafts.js";
import { make, openFoldsAround, placeAboveButtons } from "./elements.js";
import { inDoubt, rescueText } from "./morph.js";
import { announce, holdRefreshes, refresh, refreshRevision, toast } from "./page.js";

const unanswered = new WeakMap(); // By form: the request that may have had its effect, and its Idempotency-Key.

function collect(form, submitter) {
  const body = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled") || (field.type === "submit" && field !== submitter)) continue;
    if (field.type === "radio" && !field.checked) continue;
    if ("optional" in field.dataset && !field.value) continue;
    if ("ifChanged" in field.dataset && field.value === savedOf(field)) continue;
    const path = field.name.replace(/\[\]$/, "").split(".");
    const last = path.pop();
    const parent = path.reduce((at, key) => (typeof at[key] === "object" ? at[key] : (at[key] = {})), body);
    const key = field.dataset.key ?? last;
    if (field.name.endsWith("[]")) {
      parent[key] ??= [];
      if (field.type !== "checkbox" || field.checked) parent[key].push(valueOf(field));
    } else parent[key] = field.type === "checkbox" ? field.checked : valueOf(field);
  }
  return body;
}

function valueOf(field) {
  if ("json" in field.dataset) return JSON.parse(field.value);
  if (field.type === "number") return field.value === "" ? null : Number(field.value);
  return field.value;
}

// Gives the answer, or throws an error with the API's `message`, `fields`, `code` and `status`.
export async function request(method, url, body, key) {
  const headers = { Accept: "application/json", "X-CSRFToken": document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] };
  if (key) headers["Idempotency-Key"] = key;
  if (body instanceof Blob) headers["Content-Type"] = body.type;
  else if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, text;
  try {
    response = await fetch(url, { method, headers, body });
    text = await response.text();
  } catch {
    throw new Error("The server did not answer. What you entered is still here: try again.");
  }
  const answer = response.headers.get("Content-Type")?.includes("json") && text ? JSON.parse(text) : {};
  if (response.ok) return answer;
  const message =
    response.status === 401
      ? "You are signed out. Sign in again in another tab, then send this again."
      : (answer.error?.message ?? `The server answered with error ${response.status}. Try again.`);
  throw Object.assign(new Error(message), { fields: answer.error?.fields, code: answer.error?.code, status: response.status });
}

export function clearErrors(form) {
  for (const note of form.querySelectorAll(":is(.error, .conflict)[data-client]")) note.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
}

export function showError(form, error, { focus = true } = {}) {
  const note = (text) => {
    const element = make("p", { className: "error" }, text);
    element.dataset.client = "";
    element.setAttribute("role", "alert");
    return element;
  };
  const holderOf = (field) => field.closest("[data-errors], .field") ?? field.parentElement;
  const canShow = (field) => !["hidden", "submit"].includes(field.type) && !holderOf(field).closest("[hidden]");
  const fields = [...form.elements].filter((field) => field.name && canShow(field));
  const problems = Object.entries(error.fields ?? {});
  let unplaced = !problems.length;
  for (const [path, messages] of problems) {
    const field = fieldFor(path, fields);
    if (!field) {
      unplaced = true;
      continue;
    }
    field.setAttribute("aria-invalid", "true");
    holderOf(field).append(note(messages.map((message) => withoutPath(message, path)).join(" ")));
    openFoldsAround(field);
  }
  const first = form.querySelector("[aria-invalid]");
  if (focus && first) {
    first.focus();
    holderOf(first).lastElementChild.scrollIntoView({ block: "center" });
  }
  if (!unplaced) return;
  // A form that is only a button has no room for a sentence.
  if (!fields.length || !form.isConnected) return toast(error.message);
  const general = note(error.message);
  placeAboveButtons(form, general);
  if (focus && !first) general.scrollIntoView({ block: "nearest" });
}

// The field of that name, or a part of it, or what it is a part of. Failing those, one of its own group.
function fieldFor(path, fields) {
  const named = (field) => field.name.replace(/\[\]$/, "");
  const under = (parent) => fields.find((field) => named(field).startsWith(`${parent}.`));
  return (
    fields.find((field) => named(field) === path) ??
    under(path) ??
    fields.find((field) => path.startsWith(`${named(field)}.`)) ??
    under(path.replace(/\.[^.]*$/, ""))
  );
}

// Beside its field, a message needs no "Step 2, logic_config.max_loops: " before it.
const withoutPath = (message, path) =>
  message.replace(/^(?:.*?, )??([\w.]+): /, (start, name) => (`.${path}`.endsWith(`.${name}`) ? "" : start));

// crypto.randomUUID exists only on https and localhost.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

async function submit(form, submitter) {
  const option = (name) => submitter?.dataset[name] ?? form.dataset[name];
  if (form.hasAttribute("aria-busy") || (option("confirm") && !confirm(option("confirm")))) return;
  const method = option("send") || "POST";
  const deletes = method === "DELETE";
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const multipart = form.getAttribute("enctype") === "multipart/form-data";
  const detail = { body: multipart ? new FormData(form, submitter) : collect(form, submitter), submitter };
  if (!announce("form:sending", detail, form)) return;

  const parts = detail.body instanceof FormData ? [...detail.body].map(([name, v]) => [name, v.name ?? v, v.size]) : detail.body;
  const fingerprint = JSON.stringify([url, parts]);
  if (unanswered.get(form)?.fingerprint !== fingerprint) unanswered.set(form, { fingerprint, key: newKey() });
  clearErrors(form);
  form.setAttribute("aria-busy", "true");
  // A page that deletes its own subject would find itself gone, and say so, before it left.
  const release = deletes && option("then") ? await holdRefreshes() : null;
  const { key } = unanswered.get(form);
  const send = () => request(method, url, deletes ? null : detail.body, key);
  inDoubt.delete(form);
  try {
    const answer = await send();
    unanswered.delete(form);
    if (!announce("form:answered", { answer, submitter }, form)) return;
    if (option("result")) {
      const result = document.getElementById(option("result"));
      result.innerHTML = answer.html;
      result.scrollIntoView({ block: "nearest" });
    }
    if (option("then") === "stay") return;
    settle(form);
    if (option("then")) {
      location.assign(option("then").replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(answer[name])));
      // Still busy, so that a second click before the next page arrives starts nothing.
      return await new Promise((done) => addEventListener("pageshow", done, { once: true }));
    }
    form.reset();
    form.closest("dialog")?.close();
    form.closest("details.menu, details[data-close]")?.removeAttribute("open");
    if (option("done")) toast(option("done"));
    refresh();
  } catch (error) {
    release?.(); // Showing a conflict waits for a refresh.
    if (method === "POST" && !(error.status < 500)) inDoubt.set(form, () => wasSaved(form, send));
    // A deletion has no text of its own to compare, and "Save mine" must not repeat it.
    const hasText = deletes ? "edited" in form.dataset : form.querySelector("textarea, input:not([type=hidden])");
    if (!form.isConnected) {
      if (!(await rescueText(form))) return;
    } else if (error.code === "stale_revision" && hasText) {
      if (announce("form:stale", { error, submitter }, form)) await showConflict(form, deletes ? null : submitter);
      return;
    }
    showError(form, error);
    if (error.status === 409) refreshRevision(form);
    else if (error.status === 403 || error.status === 404) {
      // What the page offered is out of date, and the form may go with its message.
      refresh().then(() => form.isConnected || toast(error.message));
    }
  } finally {
    form.removeAttribute("aria-busy");
    release?.();
  }
}

// Under the same key, a request that had its effect gets its first answer again.
async function wasSaved(form, send) {
  try {
    await send();
  } catch {
    return false;
  }
  settle(form);
  toast("What you sent was saved.");
  return true;
}

function settle(form) {
  delete form.dataset.edited;
  forgetDrafts(form);
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-send]")) return;
  event.preventDefault();
  submit(event.target, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  target.form?.setAttribute("data-edited", "");
  inDoubt.delete(target.form);
});

// A field in a closed fold cannot show why it is refused.
document.addEventListener("invalid", ({ target }) => openFoldsAround(target), true);

document.addEventListener("reset", ({ target }) => {
  // Its hidden fields were held at the revision that the edit began from.
  if ("edited" in target.dataset) refresh();
  settle(target);
  clearErrors(target);
  target.closest("details[data-close]")?.removeAttribute("open");
});

// Where a form offers several decisions, the keyboard does not pick one.
document.addEventListener("keydown", (event) => {
  const form = event.target.form;
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !form) return;
  const buttons = [...form.elements].filter((field) => field.type === "submit");
  const button = buttons.length === 1 ? buttons[0] : buttons.find((button) => "default" in button.dataset);
  if (button) form.requestSubmit(button);
});
