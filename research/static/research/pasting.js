// Each text numbers its own quotes. So a marker that is pasted into another text says which one it is from.

import { stored } from "../web/js/drafts.js";

const COPIED = `copied ${location.pathname.split("/")[2]}`;
const words = (text) => text.replace(/\s+/g, " ").trim();

// An editor's markers are those of the version that it was opened on.
function nameOf(element) {
  const name = element?.closest("[data-text]")?.dataset.text;
  const version = element?.form?.elements.version?.value;
  return name && version ? name.replace(/\d+$/, version) : name;
}

// Kept beside the clipboard, so that other programs get the text as it is.
for (const type of ["copy", "cut"]) {
  document.addEventListener(type, () => {
    const editor = document.activeElement.matches("textarea") ? document.activeElement : null;
    const name = nameOf(editor ?? getSelection().anchorNode?.parentElement);
    const text = editor?.value.slice(editor.selectionStart, editor.selectionEnd) ?? String(getSelection());
    stored((storage) => storage.setItem(COPIED, JSON.stringify({ name, text: words(text) })));
  });
}

document.addEventListener("paste", (event) => {
  const editor = event.target;
  if (!editor.matches("textarea[name=findings], textarea[name=content]")) return;
  const copied = stored((storage) => JSON.parse(storage.getItem(COPIED)));
  const text = event.clipboardData.getData("text/plain");
  if (!copied?.name || copied.name === nameOf(editor) || copied.text !== words(text)) return;
  event.preventDefault();
  const named = (whole, ticks, marker) => (marker ? `[${copied.name}: ${marker}]` : whole);
  // Code is passed over. Unlike setRangeText, this command can be undone.
  document.execCommand("insertText", false, text.replace(/(`+)[^]*?\1|(?<!\\)\[(\d+)\]/g, named));
});
