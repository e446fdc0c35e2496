// Renders the page again from the server. Everything that changes a page goes through `refresh`.

import { make } from "./elements.js";
import { morph } from "./morph.js";

const REST_MS = 120;
let running = null;
let queued = null;
let loading = null;
let held = null;

export function announce(name, detail, target = document) {
  return target.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, cancelable: true }));
}

export function toast(message) {
  const note = make("div", { className: "toast" }, message);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), 6000);
}

// "offline", "signed-out", "gone", "closed" or "" for none.
export function showConnection(state) {
  for (const note of document.querySelectorAll("[data-connection]")) note.hidden = note.dataset.connection !== state;
}

// Keeps the end of a `data-follow` element in view as it grows, unless the person has scrolled away from it.
export function following(change) {
  const end = () => document.querySelector("[data-follow]")?.getBoundingClientRect().bottom;
  const before = end();
  // What grows above the message box must not push it away from someone who is typing in it.
  const box = document.activeElement.closest("[data-follow] .say");
  const top = box?.getBoundingClientRect().top;
  change();
  if (box?.isConnected && top > 0 && top < innerHeight) return scrollBy(0, box.getBoundingClientRect().top - top);
  const atEnd = before > 0 && before <= innerHeight + 8;
  const working = document.activeElement.matches("textarea, input, select") || !getSelection().isCollapsed;
  if (atEnd && !working && end() > before && end() > innerHeight - 24) scrollBy(0, end() - innerHeight + 24);
}

// Resolves once the page shows a state from after the call. A burst of calls shares one request.
export function refresh() {
  if (!running) {
    const began = performance.now();
    const start = () => (loading = load());
    const loaded = held ? held.then(start) : start();
    // A slow page rests longer, so that watching never takes most of a busy server's time.
    const rest = () => new Promise((done) => setTimeout(done, Math.min(REST_MS + performance.now() - began, 2000)));
    running = loaded.then(rest, rest).then(() => (running = null));
    return loaded;
  }
  return (queued ??= running.then(() => {
    queued = null;
    return refresh();
  }));
}

// After a refusal: the one refresh that also renews the hidden fields of a form that is being edited.
export async function refreshRevision(form) {
  form.dataset.refused = "";
  await refresh();
  delete form.dataset.refused;
}

// Lets a refresh in flight end, and keeps later ones waiting. Gives the function that lets them go.
export async function holdRefreshes() {
  let release;
  held = new Promise((done) => (release = done)).then(() => (held = null));
  await Promise.allSettled([loading]);
  return release;
}

// Shows another address of the same page, such as a search.
export function swap(url) {
  history.replaceState(null, "", url);
  delete document.getElementById("page").dataset.source;
  return refresh();
}

// Gives whether the page still exists for this person.
async function load() {
  const page = document.getElementById("page");
  const address = location.href;
  announce("page:loading");
  let response, html;
  try {
    response = await fetch(page.dataset.source ?? address);
    html = await response.text();
  } catch {
    return true; // The socket reports an outage, and refreshes when it is over.
  }
  if (response.status >= 500) {
    setTimeout(refresh, 3000);
    return true;
  }
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (!response.ok || !fresh.getElementById("page")) {
    showConnection(response.redirected ? "signed-out" : response.status === 404 ? "gone" : "closed");
    return false;
  }
  // It has been shared again, but its socket has given up.
  if (document.querySelector("[data-connection=gone]:not([hidden])")) showConnection("closed");
  if (address === location.href) {
    document.title = fresh.title;
    following(() => {
      morph(page, fresh.getElementById("page"));
      announce("page:changed");
    });
  }
  return true;
}
