// Shows a new webhook's secret once, and follows deliveries until they end.

import { refresh } from "./page.js";

const notice = document.getElementById("new-secret");
let shownFor;

document.addEventListener("form:answered", ({ target, detail: { answer } }) => {
  if (target.id === `delete-${shownFor}`) notice.hidden = true;
  if (!answer.secret || answer.format === "slack") return;
  const input = notice.querySelector("input");
  [shownFor, input.value, notice.hidden] = [answer.id, answer.secret, false];
  input.focus();
  notice.scrollIntoView({ block: "center" });
});

setInterval(() => !document.hidden && document.querySelector("[data-pending]") && refresh(), 1500);
