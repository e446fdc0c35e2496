// The grid: a window of rows that follows the scrolling, a cursor for the keyboard, and the cell that is open.
// The address holds the window's start and the open cell, so the server renders both as it does any page.

import { swap } from "../web/js/page.js";

const MARGIN = 10; // Rows beyond those in view. With fewer, the window moves.
const cursor = { row: 1, column: 0 }; // Row 0 is the headings.
let moving = false;
let opening = true;
let order = null;

const grid = () => document.getElementById("grid");
const sheet = () => document.getElementById("sheet");
const rowHeight = () => grid().tBodies[0].rows[0].getBoundingClientRect().height;
const rowCount = () => Number(grid().ariaRowCount) - 1;
const start = () => Number(grid().dataset.start);
const rowsInView = () => Math.ceil(sheet().clientHeight / rowHeight());
const cellAt = ({ row, column }) => grid().querySelector(`tr[aria-rowindex="${row + 1}"]`)?.cells[column];
const within = (value, most) => Math.max(0, Math.min(value, most));

function go(changes) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  return swap(address);
}

async function follow() {
  if (moving || !grid()) return;
  const size = grid().tBodies[0].rows.length;
  const first = Math.floor(sheet().scrollTop / rowHeight());
  const wanted = within(first - Math.max(0, Math.floor((size - rowsInView()) / 2)), rowCount() - size);
  const isCovered = first - MARGIN >= start() && first + rowsInView() + MARGIN <= start() + size;
  const from = start();
  if (isCovered || wanted === from) return;
  moving = true;
  await go({ start: wanted });
  moving = false;
  if (grid() && start() !== from) follow();
}

function markCursor() {
  grid().querySelector("[data-cursor]")?.removeAttribute("data-cursor");
  cursor.row = within(cursor.row, rowCount());
  cursor.column = within(cursor.column, grid().rows[0].cells.length - 1);
  const cell = cellAt(cursor);
  if (!cell) return grid().removeAttribute("aria-activedescendant");
  cell.dataset.cursor = "";
  grid().setAttribute("aria-activedescendant", cell.id);
}

// By arithmetic, since the cursor's row may not be on the page yet. The headings and the first column stay in place.
function revealCursor() {
  const [view, height, headings] = [sheet(), rowHeight(), grid().rows[0].cells];
  const nearest = (now, least, most) => Math.min(Math.max(now, least), most);
  if (cursor.row) view.scrollTop = nearest(view.scrollTop, (cursor.row + 1) * height - view.clientHeight, (cursor.row - 1) * height);
  const [pinned, own] = [headings[0], headings[cursor.column]].map((heading) => heading.getBoundingClientRect());
  const edge = view.getBoundingClientRect().left + view.clientWidth;
  if (cursor.column) view.scrollLeft += nearest(0, own.right - edge, own.left - pinned.right);
  const top = view.getBoundingClientRect().top + (cursor.row && cursor.row * height - view.scrollTop);
  const covered = document.getElementById("run-head").offsetHeight;
  scrollBy(0, nearest(0, top + height + 8 - innerHeight, top - covered));
}

function open(cell) {
  if (!cell.parentElement.dataset.row) return cell.querySelector("a")?.click();
  opening = true;
  go({ row: cell.parentElement.dataset.row, cell: grid().rows[0].cells[cell.cellIndex].dataset.name });
}

function moveFor({ key, ctrlKey, metaKey }) {
  const [far, page] = [ctrlKey || metaKey, rowsInView() - 2];
  const [rows, columns] = far ? [rowCount(), Infinity] : [1, 1];
  const { row, column } = cursor;
  return {
    ArrowUp: { row: far ? 1 : row - 1 },
    ArrowDown: { row: row + rows },
    ArrowLeft: { column: column - columns },
    ArrowRight: { column: column + columns },
    PageUp: { row: Math.max(1, row - page) },
    PageDown: { row: row + page },
    Home: { column: 0, row: far ? 1 : row },
    End: { column: Infinity, row: far ? rowCount() : row },
  }[key];
}

document.addEventListener("keydown", (event) => {
  if (event.target !== grid() || event.altKey) return;
  const move = moveFor(event);
  if (move) {
    Object.assign(cursor, move);
    markCursor();
    revealCursor();
  } else if (["Enter", " ", "F2"].includes(event.key)) {
    if (cellAt(cursor)) open(cellAt(cursor));
  } else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("dialog.opened") && !target.querySelector("[data-edited]") && getSelection().isCollapsed) return target.close();
  const cell = target.closest("#grid :is(td, th)");
  if (!cell) return;
  Object.assign(cursor, { row: cell.parentElement.ariaRowIndex - 1, column: cell.cellIndex });
  markCursor();
  grid().focus({ preventScroll: true });
  // Someone who drags over a cell wants its text.
  if (cursor.row && getSelection().isCollapsed) open(cell);
});

// Neither of these bubbles.
document.addEventListener("scroll", ({ target }) => target === sheet() && follow(), true);
document.addEventListener(
  "close",
  ({ target }) => {
    if (!target.matches(".opened")) return;
    for (const form of target.querySelectorAll("form[data-edited]")) form.reset();
    if (!opening) go({ row: null, cell: null });
  },
  true,
);

function settle() {
  const query = new URLSearchParams(location.search);
  const dialog = document.querySelector("dialog.opened");
  if (opening && dialog && !dialog.open) dialog.showModal();
  opening = false;
  if (!grid()) return;
  // On the root, which a refresh leaves alone.
  const { style } = document.documentElement;
  style.setProperty("--rows-before", start());
  style.setProperty("--rows-after", rowCount() - start() - grid().tBodies[0].rows.length);
  style.setProperty("--columns", grid().rows[0].cells.length - 1);
  for (const name of ["start", "row", "cell"]) query.delete(name);
  query.sort();
  if (order !== `${query}`) {
    // A reload returns to the middle of its window, and another order or filter begins at the top.
    const first = start() && start() + Math.floor((grid().tBodies[0].rows.length - rowsInView()) / 2);
    sheet().scrollTop = first * rowHeight();
    cursor.row &&= first + 1;
    order = `${query}`;
  }
  markCursor();
  follow();
}

document.addEventListener("page:changed", settle);
settle();
