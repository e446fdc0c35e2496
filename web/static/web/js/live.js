// A socket for each `data-live` element. A stored event refreshes the page; tokens go straight to `data-stream`.

import { following, refresh, showConnection } from "./page.js";

const GONE = 4403;
const ENDS_A_TRY = new Set(["step_completed", "step_failed", "step_superseded", "retry_scheduled"]);
const sockets = new Map();
const streams = new Map(); // By step id, the newest last.
let ended = [];
let resting = false;
let missed = false;

// Events can come by the hundred. A `data-pace` page shows the first at once, and then rests between refreshes.
async function refreshInPace() {
  const pace = document.querySelector("[data-pace]")?.dataset.pace;
  if (!pace) return refresh();
  missed = resting;
  if (resting) return;
  resting = true;
  await Promise.allSettled([refresh()]);
  setTimeout(() => {
    resting = false;
    if (missed) refreshInPace();
  }, pace);
}

class Socket {
  constructor(path, after) {
    Object.assign(this, { path, after, failures: 0, closed: false });
    this.connect();
  }

  connect() {
    if (this.closed) return;
    const url = new URL(this.path, location.href.replace(/^http/, "ws"));
    if (this.after !== undefined) url.searchParams.set("after", this.after);
    this.socket = new WebSocket(url);
    this.socket.onopen = () => {
      showConnection("");
      document.documentElement.dataset.connected = "";
      // A stream with no numbers cannot replay what happened before it opened.
      if (this.failures || this.after === undefined) refresh();
      this.failures = 0;
    };
    this.socket.onmessage = ({ data }) => this.hear(JSON.parse(data));
    this.socket.onclose = ({ code }) => this.closed || this.lost(code);
  }

  hear(event) {
    if (event.seq && this.after !== undefined) this.after = event.seq;
    if (event.run_id && event.parent_id) return; // No list shows children.
    track(event);
    if (event.type === "token" || event.type === "step_started") following(paint);
    else refreshInPace();
  }

  async lost(code) {
    delete document.documentElement.dataset.connected;
    for (const stream of streams.values()) stream.ended = true;
    // A refused handshake has no code, so the page itself says whether there is anything to reconnect to.
    if (!(await refresh()) || this.closed) return;
    if (code === GONE) return showConnection("closed");
    if (this.failures) showConnection("offline");
    const delay = Math.min(250 * 2 ** this.failures++, 4000);
    setTimeout(() => this.connect(), delay * (0.75 + Math.random() / 2));
  }

  close() {
    this.closed = true;
    this.socket.close();
  }
}

function track(event) {
  const stream = streams.get(event.step_id);
  const same = stream && stream.key === event.key && !stream.ended;
  if (event.type === "step_started") {
    // A socket that opens during a step hears this too, and then the step's text from its start.
    streams.delete(event.step_id);
    streams.set(event.step_id, { key: event.key, title: event.title, text: "" });
  } else if (event.type === "token" && stream?.key === event.key) stream.text += event.text;
  else if (ENDS_A_TRY.has(event.type) && same) stream.ended = true;
  else if (event.type === "status" && !event.run_id && event.status !== "running") {
    for (const other of streams.values()) other.ended = true;
  }
}

function paint() {
  for (const element of document.querySelectorAll("[data-doing]")) {
    const doing = `${[...streams.values()].at(-1)?.title || element.dataset.doing}…`;
    if (element.textContent !== doing) element.textContent = doing;
  }
  for (const element of document.querySelectorAll("[data-stream]")) {
    const wanted = element.dataset.stream;
    const text = (wanted === "*" ? [...streams.values()].at(-1) : streams.get(wanted))?.text ?? "";
    const shown = element.firstChild ?? element.appendChild(new Text());
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
    if (text.startsWith(shown.data)) shown.appendData(text.slice(shown.length));
    else shown.data = text;
    if (atEnd) element.scrollTop = element.scrollHeight;
  }
}

function connect() {
  const wanted = new Map([...document.querySelectorAll("[data-live]")].map(({ dataset }) => [dataset.live, dataset]));
  for (const [path, socket] of sockets) {
    if (wanted.has(path)) continue;
    socket.close();
    sockets.delete(path);
  }
  for (const [path, { after }] of wanted) if (!sockets.has(path)) sockets.set(path, new Socket(path, after));
}

// A finished step's text stays until the page that holds its result has arrived, so that nothing flickers.
document.addEventListener("page:loading", () => (ended = [...streams].filter(([, stream]) => stream.ended)));
document.addEventListener("page:changed", () => {
  for (const [stepId, stream] of ended) if (streams.get(stepId) === stream) streams.delete(stepId);
  paint();
  connect();
});
document.addEventListener("visibilitychange", () => sockets.size && !document.hidden && refresh());
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
connect();
