// Puts together two snapshots of the editor that began from the same one. Pure.

import { NEXT } from "./rows.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const keysOf = (rows) => rows.map((row) => row.key);
const rekeyed = (state, keys) => JSON.parse(JSON.stringify(state), (_, value) => keys.get(value) ?? value);

// A saved flow has no keys. Each sign in turn pairs the rows that are still free and show the same sign.
function paired(rows, known, signs) {
  const keys = new Map();
  const free = new Set(known);
  for (const sign of signs) {
    rows.forEach((row, at) => {
      const own = keys.has(row.key) ? "" : sign(row.values, at);
      const twin = own && [...free].find((other) => same(own, sign(other.values, known.indexOf(other))));
      if (!twin) return;
      keys.set(row.key, twin.key);
      free.delete(twin);
    });
  }
  return keys;
}

// `state` with the keys of the rows in `base` that its own came from.
export function aligned(state, base) {
  const place = (list) => (_, at) => state[list].length === base[list].length && at + 1;
  state = rekeyed(state, paired(state.roles, base.roles, [(role) => role.name, (role) => role.prompt, place("roles")]));
  const whole = (step) => ({ ...step, [NEXT]: null });
  const unmoved = (step, at) => place("steps")(step, at) && [at, whole(step)];
  const edited = (step, at) => place("steps")(step, at) && [at, step.speaker];
  const signs = [unmoved, whole, (step) => step.instruction, edited, (step) => step.speaker, place("steps")];
  return rekeyed(state, paired(state.steps, base.steps, signs));
}

const pick = (base, theirs, mine) => (same(mine, base) ? theirs : mine);
const clash = (base, theirs, mine) => !same(mine, base) && !same(theirs, base) && !same(mine, theirs);

// One side's order, with each row that only the other has after the row that it follows there.
function woven(order, other) {
  const keys = [...order];
  other.forEach((key, at) => keys.includes(key) || keys.splice(keys.indexOf(other[at - 1]) + 1, 0, key));
  return keys;
}

function mergeRows(list, states, clashes) {
  const lists = states.map((state) => state[list]);
  const [base, theirs, mine] = lists.map(keysOf);
  const orders = [base, theirs, mine].map((keys) => keys.filter((key) => theirs.includes(key) && mine.includes(key)));
  if (clash(...orders)) clashes.push({ list });
  return (same(orders[0], orders[2]) ? woven(theirs, mine) : woven(mine, theirs)).flatMap((key) => {
    const sides = lists.map((rows) => rows.find((row) => row.key === key)?.values);
    if (!sides.every(Boolean)) {
      if (clash(...sides)) clashes.push({ list, key, paths: [] });
      return pick(...sides) ? [{ key, values: pick(...sides) }] : [];
    }
    const [all, of] = [Object.keys(sides[2]), (path) => sides.map((values) => values[path])];
    const paths = all.filter((path) => clash(...of(path)));
    if (paths.length) clashes.push({ list, key, paths });
    return [{ key, values: Object.fromEntries(all.map((path) => [path, pick(...of(path))])) }];
  });
}

// Where both changed one thing, `merged` has mine. A clash is of a `name`, of a `list`'s order, or of a row: of its
// `paths`, or with none, of a removal with a change.
export function merge(...states) {
  const [merged, clashes] = [{}, []];
  for (const name of ["name", "description"]) {
    const sides = states.map((state) => state[name]);
    merged[name] = pick(...sides);
    if (clash(...sides)) clashes.push({ name });
  }
  for (const list of ["roles", "steps"]) merged[list] = mergeRows(list, states, clashes);
  return { merged, clashes };
}
