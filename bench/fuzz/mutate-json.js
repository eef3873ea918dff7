// Random edits of a JSON value's structure. Inputs stay JSON text, so that they can be saved.
import { mutatedText } from "./mutate-text.js";

const ODD = [
  ...[null, true, false, 0, -1, 1, 0.5, 3, 1e9, 2 ** 53, 1e308, -1e308, "", " ", "0", "[]", "{}", "[null]"],
  ...[[], {}, [null], [[]], [{}], [1, "a"], { toString: 1 }, [{ toString: null }], { length: 1e9 }],
  JSON.parse('{"__proto__": {"a": 1}}'),
];
const PARQUET = [{ $bigint: "7" }, { $date: 0 }, { $date: 1e20 }, { $bytes: 3 }, { $number: "NaN" }];
const DEEP = "\ue000deep";
const LONG_SHARE = 0.08;

/** The value of an input. Objects such as {"$bigint": "7"} stand for what Parquet has and JSON lacks. */
export function valueIn(input) {
  if (!/"\$(?:bigint|date|bytes|number)"/.test(input)) return JSON.parse(input);
  const revive = (value, depth) => {
    if (typeof value !== "object" || value === null || depth > 20) return value;
    if (value.$bigint === "7") return 7n;
    if (typeof value.$date === "number") return new Date(value.$date);
    if (value.$bytes === 3) return new Uint8Array(3);
    if (value.$number === "NaN") return Number.NaN;
    for (const key of Object.keys(value)) if (key !== "__proto__") value[key] = revive(value[key], depth + 1);
    return value;
  };
  return revive([JSON.parse(input)], 0)[0];
}

export function mutatedJson(base, parser) {
  const { random, longest } = parser;
  const root = JSON.parse(base);
  const isLong = random.chance(LONG_SHARE);
  for (let edits = random.size(isLong ? 2 : 6); edits > 0; edits--) edit(root, parser);
  if (isLong) stretch(root, parser);
  const [open, close] = random.pick(["[]", ['{"text":', "}"]]);
  // JSON.stringify cannot nest this deep, so it is written as text: once as JSON in a cell, and once bare.
  const deep = () => `${open.repeat(longest / 10)}1${close.repeat(longest / 10)}`;
  return JSON.stringify(root).replace(`"${DEEP}"`, () => (random.chance(0.5) ? JSON.stringify(deep()) : deep()));
}

function placesIn(value, places = []) {
  if (typeof value !== "object" || value === null) return places;
  for (const key of Object.keys(value)) {
    if (key === "__proto__") continue;
    places.push([value, key]);
    placesIn(value[key], places);
  }
  return places;
}

function oddValue({ random, json, seeds, tokens }) {
  if (json === "parquet" && random.chance(0.15)) return structuredClone(random.pick(PARQUET));
  if (tokens.length > 0 && random.chance(0.2)) return random.pick(tokens);
  const borrowed = random.chance(0.3) && random.pick(placesIn(JSON.parse(random.pick(seeds))));
  return borrowed ? borrowed[0][borrowed[1]] : structuredClone(random.pick(ODD));
}

function edit(root, parser) {
  const { random, tokens } = parser;
  const [parent, key] = random.pick(placesIn(root)) ?? [root, "0"];
  const value = parent[key];
  const roll = random.next();
  if (typeof value === "string" && roll < 0.5) parent[key] = mutatedText(value, parser, false);
  else if (roll < 0.7) parent[key] = oddValue(parser);
  else if (roll < 0.8) parent[key] = random.chance(0.5) ? JSON.stringify(value) : [value, value];
  else if (Array.isArray(parent))
    parent.splice(Number(key), random.below(2), ...(roll < 0.9 ? [] : [oddValue(parser)]));
  else if (roll < 0.86) delete parent[key];
  else
    parent[random.pick(tokens) ?? key.toUpperCase()] = random.chance(0.5) ? structuredClone(value) : oddValue(parser);
}

function stretch(root, parser) {
  const { random, longest } = parser;
  const [parent, key] = random.pick(placesIn(root)) ?? [root, "0"];
  const value = parent[key] ?? null;
  if (random.chance(0.15)) parent[key] = DEEP;
  else if (typeof value === "string" && random.chance(0.8)) parent[key] = mutatedText(value, parser, true);
  else {
    const item = JSON.stringify(Array.isArray(value) ? (random.pick(value) ?? 0) : value);
    const numbered = (number) => item.replace(/(?<="[A-Za-z]+)\d+(?=")/, number);
    const count = random.chance(0.5) ? longest / (item.length + 1) : random.size(longest / (item.length + 1));
    parent[key] = Array.from({ length: count }, (_, number) => JSON.parse(numbered(number)));
  }
}
