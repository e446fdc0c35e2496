// Shows a new webhook's secret once, and follows deliveries until they end.

import { refresh } from "./page.js";

const notice = document.getElementById("new-secret");

document.addEventListener("form:answered", ({ detail: { answer } }) => {
  notice.hidden = !answer.secret || answer.format === "slack";
  notice.querySelector("input").value = answer.secret ?? "";
});

setInterval(() => !document.hidden && document.querySelector("[data-pending]") && refresh(), 1500);
