// A role's tools, as boxes to tick. The role's hidden field `tools` holds them as JSON.

import { fromTemplate } from "../../web/js/elements.js";
import { request } from "../../web/js/forms.js";
import { field } from "./rows.js";

let catalogue = null;

// A server that is still starting is not in the first answer.
export async function loadTools(show, tries = 3) {
  const answer = await request("GET", "/api/tools").catch(() => catalogue);
  if (JSON.stringify(answer) !== JSON.stringify(catalogue)) catalogue = answer;
  show();
  if (tries > 1 && (!answer || answer.servers.some((server) => server.problem))) setTimeout(loadTools, 3000, show, tries - 1);
}

function choices(chosen) {
  const note = (tool) => `${tool.read_only ? "" : "Asks first. "}${tool.description.slice(0, 160)}`;
  const toolsOf = (server) => (catalogue?.results ?? []).filter((tool) => tool.server === server).map((tool) => [tool.name, note(tool), server]);
  const ofServer = ({ name, problem, left_out }) => [[name, problem ?? ["All its tools, now and later.", ...left_out].join(" ")], ...toolsOf(name)];
  const isFlow = ([name]) => name.startsWith("flow:");
  const own = toolsOf(null);
  const listed = [...own.filter((tool) => !isFlow(tool)), ...(catalogue?.servers ?? []).flatMap(ofServer), ...own.filter(isFlow)];
  const others = chosen.filter((name) => !listed.some(([other]) => other === name));
  return [...listed, ...others.map((name) => [name, catalogue && !isFlow([name]) ? "Not on offer now." : ""])];
}

export function showTools(row) {
  const [input, list] = [field(row, "tools"), row.querySelector("[data-tools]")];
  const chosen = JSON.parse(input.value);
  row.querySelector("[data-chosen]").textContent = chosen.length ? `: ${chosen.join(", ")}` : "";
  if (list.shows === catalogue) return;
  list.shows = catalogue;
  const boxes = choices(chosen).map(([name, note, server]) => {
    const label = fromTemplate("tool-choice");
    label.classList.toggle("inner", Boolean(server));
    Object.assign(label.querySelector("input"), { value: name, checked: chosen.includes(name) });
    [label.querySelector("code").textContent, label.querySelector("small").textContent] = [name, note];
    return label;
  });
  list.replaceChildren(...boxes);
  list.oninput = () => (input.value = JSON.stringify([...list.querySelectorAll(":checked")].map((box) => box.value)));
}
