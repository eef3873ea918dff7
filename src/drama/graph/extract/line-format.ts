import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import type { Beat, Outline } from "./outline.js";

const DECLARATION = /^(?<id>(?<letter>[CPS])\d+)\s*[:=.|]?\s*(?<rest>.*)$/i;
const EVENT = /^(?:Event|E)(?: ?\d+)?(?:\b|(?=C\d))\s*[:.]?(?<rest>.*)$/i;
const TABLE_RULE = /^[\s|:-]*$|\| verb phrase \|/i;
const NOBODY = /^(?:-+|none|null|n\/a|nobody|no one|unknown)$/i;
const LIST_OF = { C: "characters", P: "props", S: "scenes" } as const;

const NO_EVENTS = "NONE";

/**
 * Reads the compact form of a graph, described in prompts/drama/graph.txt. It passes over talk around the lines, and
 * takes a label in place of an id. It throws for what it would have to guess: a lost event would lower a score.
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
  const outline: Outline = { characters: [], props: [], scenes: [], holders: [], beats: [] };
  const known = new Map<string, string>();
  const names = new Map<string, string>();
  const holders: [string, string][] = [];
  for (const line of lines) {
    const { id, letter, rest } = DECLARATION.exec(line)?.groups ?? {};
    if (id === undefined) continue;
    const [name, holder = "", ...more] = rest
      .replace(/(?<![| ])[| ]+$/, "")
      .split("|")
      .map((cell) => cell.trim());
    if (more.length > 0) throw unreadable(line, "an event's line starts with E");
    const list = outline[LIST_OF[letter.toUpperCase() as keyof typeof LIST_OF]];
    const key = id.toLowerCase();
    const twin = names.get(key);
    if (twin && twin !== name) throw unreadable(line, `${id} is already ${excerpt(twin)}`);
    if (twin || name === "") continue;
    list.push({ id: key, name });
    names.set(key, name);
    known.set(key, key).set(name.toLowerCase(), key);
    if (list === outline.props) holders.push([holder, key]);
  }

  const idsIn = (cell: string, line: string): string[] => {
    if (cell === "" || NOBODY.test(cell)) return [];
    const whole = known.get(cell.toLowerCase());
    const words = whole ? [whole] : (cell.match(/\b[CPS]\d+\b/gi) ?? cell.split(/\s*(?:,|\band\b)\s*/));
    return words.flatMap((word) => {
      const id = known.get(word.toLowerCase());
      // A scene that was never named says nothing.
      if (id === undefined && /^S\d+$/i.test(word)) return [];
      if (id === undefined) throw unreadable(line, `"${excerpt(word)}" is not the id of a C, P or S line`);
      return id;
    });
  };
  outline.holders = holders.flatMap(([cell, prop]) =>
    idsIn(cell, `${prop} | ${cell}`).map((holder): [string, string] => [holder, prop]),
  );
  for (const line of lines) {
    if (TABLE_RULE.test(line) || DECLARATION.test(line)) continue;
    const rest = EVENT.exec(line)?.groups?.rest;
    if (rest === undefined && /\|.*\|/.test(line)) throw unreadable(line, "an event's line starts with E");
    if (rest !== undefined && (rest.includes("|") || /^\s*[CP]\d/i.test(rest)))
      outline.beats.push(readBeat(rest, line, idsIn));
  }
  const saysNone = lines.findLast(Boolean)?.replace(/\.$/, "").toUpperCase() === NO_EVENTS;
  if (outline.beats.length === 0 && !saysNone)
    throw new RowError("bad_reply", `it has no E line, and does not say ${NO_EVENTS}.`);
  return outline;
}

function readBeat(rest: string, line: string, idsIn: (cell: string, line: string) => string[]): Beat {
  const cells = rest
    .replace(/\|\s*$/, "")
    .split("|")
    .map((cell) => cell.trim());
  // "E | C1 | …" has one bar too many.
  if (cells[0] === "" && (cells.length > 5 || /^[CP]\d+\b/i.test(cells[1] ?? ""))) cells.shift();
  if (cells.length < 3 || cells.length > 5)
    throw unreadable(line, "it needs doers | verb phrase | recipients | scene | sentence");
  const [doers, action, ...others] = cells;
  const sentence = others.pop() as string;
  if (/^(?:[CPS]\d+\W*)*$/i.test(sentence)) throw unreadable(line, "it does not end with a sentence");
  // An id's letter says which field it is, so a missing bar does no harm.
  const ids = others.flatMap((cell) => idsIn(cell, line));
  const isScene = (id: string): boolean => id.startsWith("s");
  return {
    doers: idsIn(doers, line),
    action,
    recipients: ids.filter((id) => !isScene(id)),
    scenes: ids.filter(isScene),
    sentence,
  };
}

function unreadable(line: string, reason: string): RowError {
  return new RowError("bad_reply", `in "${excerpt(line, 80)}", ${reason}.`);
}
