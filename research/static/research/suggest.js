// A `data-suggest` button has its editor's selection rewritten. The person sees the result, and may put it in the editor.

import { clearErrors, request, showError } from "../web/js/forms.js";
import { toast } from "../web/js/page.js";

const dialog = document.getElementById("suggest");
const form = dialog?.querySelector("form");
const part = (name) => dialog.querySelector(`[data-part=${name}]`);
const codePoints = (text) => [...text].length;
let chosen;

function show(replacement) {
  part("replacement").textContent = replacement ?? "";
  part("result").hidden = part("use").hidden = replacement === null;
}

async function suggest({ editor, phaseKey, start, text }, instruction) {
  const saved = await request("GET", `${dialog.dataset.session}/documents/${phaseKey}`);
  const at = saved.content.startsWith(text, start) ? start : saved.content.indexOf(text);
  if (at < 0) throw new Error("These words are not in the saved text. Save your changes, then select them again.");
  const first = codePoints(saved.content.slice(0, at));
  const answer = await request("POST", `${dialog.dataset.session}/suggest`, {
    phase_key: phaseKey,
    selected_range: { start: first, end: first + codePoints(text) },
    selected_text: text,
    instruction,
    // The markers in the editor are those of the version that it was opened on.
    version: Number(editor.form.elements.version?.value) || null,
  });
  if (answer.replacement_text !== null) return answer.replacement_text;
  const why = answer.pause_reason === "budget" ? "It would go over the budget. Raise that" : "It is not written yet. Wait";
  throw new Error(answer.error ?? `${why}, and try again.`);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-suggest]");
  if (!button) return;
  const editor = button.form.querySelector("textarea");
  if (editor.selectionStart === editor.selectionEnd) editor.select();
  const { selectionStart: start, selectionEnd: end } = editor;
  chosen = { editor, phaseKey: button.dataset.suggest, start, end, text: editor.value.slice(start, end) };
  part("selected").textContent = chosen.text;
  clearErrors(form);
  form.removeAttribute("aria-busy");
  show(null);
  dialog.showModal();
});

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  const asked = chosen;
  clearErrors(form);
  form.setAttribute("aria-busy", "true");
  try {
    const replacement = await suggest(asked, form.elements.instruction.value);
    if (asked === chosen) show(replacement);
  } catch (error) {
    if (asked === chosen) showError(form, error);
  } finally {
    if (asked === chosen) form.removeAttribute("aria-busy");
  }
});

form?.addEventListener("click", ({ target }) => {
  if (target !== part("use")) return;
  const { editor, start, end, text } = chosen;
  dialog.close();
  if (editor.value.slice(start, end) !== text) return toast("The text changed meanwhile. Select the words again.");
  editor.setRangeText(part("replacement").textContent, start, end, "select");
  editor.dispatchEvent(new Event("input", { bubbles: true }));
  editor.focus();
});
