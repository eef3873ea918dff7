import { withoutEndTokens } from "../../models/thinking/families.js";
import { isQuoted } from "../../models/thinking/mentions.js";
import { readThinking } from "../../models/thinking/read-thinking.js";

const BLOCKS = ["caption", "think", "answer"] as const;

type Block = (typeof BLOCKS)[number];

export interface Rollout extends Partial<Record<Block, string>> {
  /** Exactly the three blocks, in order, none empty, with only white space around them. */
  isWellFormed: boolean;
}

const TAG = /<(\/?)(caption|think|answer)>/gi;
const WELL_FORMED = BLOCKS.flatMap((name) => [`<${name}>`, `</${name}>`]).join("");

/**
 * Reads `<caption>…</caption><think>…</think><answer>…</answer>`, as far as a rollout keeps to it. `prompt` may have
 * opened the first block, as some chat templates do. Blocks that are tried out in the thinking do not count.
 */
export function parseRollout(response: string, prompt?: string): Rollout {
  const whole = openingOf(response, prompt) + withoutEndTokens(response);
  const { marker, stray, thinking, answer } = readThinking(whole);
  // A model's own thinking, in its family's markers, comes before the blocks that the prompt asks for.
  const isOwn = thinking !== undefined && !stray && !/^<\/?think>$/i.test(marker ?? "");
  const text = isOwn ? answer : whole;
  const all = [...text.matchAll(TAG)];
  const tags = outsideThinking(text, all);
  const blocks: Partial<Record<Block, string>> = isOwn ? { think: thinking.trim() } : {};
  let outside = text.slice(0, tags[0]?.index);
  for (const [at, tag] of tags.entries()) {
    const name = tag[2].toLowerCase() as Block;
    const following = text.slice(tag.index + tag[0].length, tags[at + 1]?.index);
    if (tag[1]) outside += following;
    else if (name === "answer" || !blocks[name]) blocks[name] = following.trim();
  }
  // Its opening tag may be in a prompt that we were not shown, so the caption counts, though the format cannot.
  if (tags[0]?.[0] === "</caption>") blocks.caption ??= text.slice(0, tags[0].index).trim();
  const hasForm = !isOwn && all.map(([tag]) => tag).join("") === WELL_FORMED;
  return { ...blocks, isWellFormed: hasForm && outside.trim() === "" && BLOCKS.every((name) => blocks[name]) };
}

function outsideThinking(text: string, all: RegExpExecArray[]): RegExpExecArray[] {
  const tags: RegExpExecArray[] = [];
  let inner: RegExpExecArray[] | undefined;
  for (const tag of all) {
    const name = tag[0].toLowerCase();
    if (name.endsWith("think>") && isQuoted(text, tag.index, tag.index + name.length)) continue;
    if (name === "</think>") inner = undefined;
    (inner ?? tags).push(tag);
    if (name === "<think>") inner ??= [];
  }
  // A rollout that ends on its answer has only left out the closer.
  return inner && /<\/answer>$/i.test(text.slice(-9)) ? [...tags, ...inner] : tags;
}

function openingOf(response: string, prompt: string | undefined): string {
  const tags: string[] = response.match(TAG) ?? [];
  const [first] = tags;
  if (prompt === undefined) {
    const before = tags.slice(0, tags.findIndex((tag) => tag.endsWith("think>")) + 1);
    // A rollout that starts with its caption has only left out the opener.
    const hasCaption = /^\s*<caption>/.test(response) || first === "</caption>";
    return before.at(-1) === "</think>" && !hasCaption ? "<think>" : "";
  }
  const opened = /<(?:caption|think|answer)>$/.exec(prompt.trimEnd().slice(-10))?.[0] ?? "";
  return first === opened ? "" : opened;
}

const ASSISTANT_TURN =
  /<\|im_start\|>assistant\n?|assistant<\|end_header_id\|>|<[|｜]assistant[|｜]>|<start_of_turn>model\n?|\[\/INST\]/gi;

/** Splits text that holds a prompt and then its response. Undefined if the join cannot be found. */
export function splitQuery(query: string, prompt: string): { prompt: string; response: string } | undefined {
  const at = (end: number): { prompt: string; response: string } => ({
    prompt: query.slice(0, end),
    response: query.slice(end),
  });
  // Decoding may have added a start token or widened the video's placeholder, so only the prompt's end is sought.
  const ending = prompt.trimEnd().slice(-64);
  const found = query.startsWith(prompt)
    ? prompt.length
    : query.includes(ending)
      ? query.indexOf(ending) + ending.length
      : 0;
  const hasTemplate = prompt.search(ASSISTANT_TURN) >= 0;
  if (hasTemplate && found > 0) return at(found);
  const turn = [...query.matchAll(ASSISTANT_TURN)].find(({ index }) => index >= found);
  if (turn) return at(turn.index + turn[0].length);
  return found > 0 || prompt.trim() === "" ? at(found) : undefined;
}
