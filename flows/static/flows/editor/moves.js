// Moving and removing steps. A loop stays a loop and a jump a jump, and each function says what it did to keep them so.

import { NEXT, field, fill, position, steps, value, valuesOf } from "./rows.js";

const indexOf = (row) => position(steps, row.dataset.key);
const targetOf = (row) => position(steps, value(row, NEXT));
const loops = (row) => targetOf(row) >= 0 && targetOf(row) <= indexOf(row);
const logicOf = (row) => Object.fromEntries(Object.entries(valuesOf(row)).filter(([path]) => path.startsWith("logic_config.")));
const pointAt = (row, target) => fill(row, { [NEXT]: target?.dataset.key ?? "" });
const named = (row) => `step ${indexOf(row) + 1}`;

// Exchanges two neighbours. `place` does it to the page.
export function swap(upper, lower, place) {
  const [looped, jumped] = [value(lower, NEXT) === upper.dataset.key, value(upper, NEXT) === lower.dataset.key];
  place();
  if (jumped) pointAt(upper, null);
  if (!looped) return jumped ? `The jump from ${named(upper)} would now lead back, so it was dropped.` : "";
  const [loop, other] = [logicOf(lower), logicOf(upper)];
  // A loop of the other step to itself stays one, though on its neighbour.
  pointAt(fill(upper, loop), lower);
  if (other[NEXT] === upper.dataset.key) other[NEXT] = lower.dataset.key;
  fill(lower, other);
  return `The loop still covers both steps, so ${named(upper)} now ends it. Check its settings there.`;
}

export function remove(row) {
  const [before, after] = [row.previousElementSibling, row.nextElementSibling];
  const pointing = [...steps.children].filter((other) => other !== row && value(other, NEXT) === row.dataset.key);
  const closes = loops(row) && targetOf(row) < indexOf(row);
  const inherits = closes && !field(before, NEXT).value;
  if (inherits) fill(before, logicOf(row));
  for (const other of pointing) pointAt(other, after);
  row.remove();
  const said = pointing.map((other) => `From ${named(other)} the flow now ${after ? `goes to ${named(after)}` : "goes on in order"}.`);
  if (closes) said.push(inherits ? `Its loop now ends on ${named(before)}. Check its settings there.` : "Its loop was removed with it.");
  return said.join(" ");
}
