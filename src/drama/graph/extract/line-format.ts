import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import type { Outline, OutlineEvent } from "./outline.js";

/** A line such as "C1 Mara" declares a character. P declares a prop, perhaps with "| its holder", and S a scene. */
const DECLARATION = /^(?<id>(?<letter>[CPS])\d+)\s*[:=.|]?\s*(?<rest>.*)$/i;
/** An event's line is "E doers | verb phrase | recipients | scene | sentence". */
const EVENT = /^(?:Event|E)(?: ?\d+)?(?:\b|(?=C\d))\s*[:.]?(?<rest>.*)$/i;
const TABLE_RULE = /^[\s|:-]*$|\| verb phrase \|/i;
const NOBODY = /^(?:-+|none|null|n\/a|nobody|no one|unknown)$/i;
const LIST_OF = { C: "characters", P: "props", S: "scenes" } as const;

const NO_EVENTS = "NONE";

/**
 * Parses the compact line format that prompts/drama/graph.txt describes. It skips chatter around the lines, and accepts
 * a label in place of an id. It throws instead of guessing, since a dropped event would lower the score.
 */
export function parseLines(reply: string): Outline {
  const lines = reply.split(/\r?\n/).map((line) =>
    line
      .replaceAll("｜", "|")
      .replace(/\*\*|`/g, "")
      .replace(/\s+/g, " ")
      .replace(/^\s*(?:[-*•|]|\d+[.)])\s+/, "")
      .trim(),
  );
  const outline: Outline = { characters: [], props: [], scenes: [], holders: [], events: [] };
  const idByText = new Map<string, string>();
  const names = new Map<string, string>();
  const holders: [string, string][] = [];
  for (const line of lines) {
    const { id, letter, rest } = DECLARATION.exec(line)?.groups ?? {};
    if (id === undefined) continue;
    const [name, holder = "", ...more] = rest
      .replace(/(?<![| ])[| ]+$/, "")
      .split("|")
      .map((cell) => cell.trim());
    if (more.length > 0) throw badLine(line, "an event's line starts with E");
    const list = outline[LIST_OF[letter.toUpperCase() as keyof typeof LIST_OF]];
    const key = id.toLowerCase();
    const declared = names.get(key);
    if (declared && declared !== name) throw badLine(line, `${id} is already ${excerpt(declared)}`);
    if (declared || name === "") continue;
    list.push({ id: key, name });
    names.set(key, name);
    idByText.set(key, key).set(name.toLowerCase(), key);
    if (list === outline.props) holders.push([holder, key]);
  }

  const resolveIds = (cell: string, line: string): string[] => {
    if (cell === "" || NOBODY.test(cell)) return [];
    const whole = idByText.get(cell.toLowerCase());
    const words = whole ? [whole] : (cell.match(/\b[CPS]\d+\b/gi) ?? cell.split(/\s*(?:,|\band\b)\s*/));
    return words.flatMap((word) => {
      const id = idByText.get(word.toLowerCase());
      // An undeclared scene carries no information, so it is dropped.
      if (id === undefined && /^S\d+$/i.test(word)) return [];
      if (id === undefined) throw badLine(line, `"${excerpt(word)}" is not the id of a C, P or S line`);
      return id;
    });
  };
  outline.holders = holders.flatMap(([cell, prop]) =>
    resolveIds(cell, `${prop} | ${cell}`).map((holder): [string, string] => [holder, prop]),
  );
  for (const line of lines) {
    if (TABLE_RULE.test(line) || DECLARATION.test(line)) continue;
    const rest = EVENT.exec(line)?.groups?.rest;
    if (rest === undefined && /\|.*\|/.test(line)) throw badLine(line, "an event's line starts with E");
    if (rest !== undefined && (rest.includes("|") || /^\s*[CP]\d/i.test(rest)))
      outline.events.push(parseEvent(rest, line, resolveIds));
  }
  const saysNone = lines.findLast(Boolean)?.replace(/\.$/, "").toUpperCase() === NO_EVENTS;
  if (outline.events.length === 0 && !saysNone)
    throw new RowError("bad_reply", `it has no E line, and does not say ${NO_EVENTS}.`);
  return outline;
}

function parseEvent(rest: string, line: string, resolveIds: (cell: string, line: string) => string[]): OutlineEvent {
  const cells = rest
    .replace(/\|\s*$/, "")
    .split("|")
    .map((cell) => cell.trim());
  // In "E | C1 | …", the first bar is not a separator.
  if (cells[0] === "" && (cells.length > 5 || /^[CP]\d+\b/i.test(cells[1] ?? ""))) cells.shift();
  if (cells.length < 3 || cells.length > 5)
    throw badLine(line, "it needs doers | verb phrase | recipients | scene | sentence");
  const [agents, action, ...others] = cells;
  const sentence = others.pop() as string;
  if (/^(?:[CPS]\d+\W*)*$/i.test(sentence)) throw badLine(line, "it does not end with a sentence");
  // An id's letter says whether it is a target or a scene, so a missing bar does no harm.
  const ids = others.flatMap((cell) => resolveIds(cell, line));
  const isScene = (id: string): boolean => id.startsWith("s");
  return {
    agents: resolveIds(agents, line),
    action,
    targets: ids.filter((id) => !isScene(id)),
    scenes: ids.filter(isScene),
    sentence,
  };
}

function badLine(line: string, reason: string): RowError {
  return new RowError("bad_reply", `in "${excerpt(line, 80)}", ${reason}.`);
}
