import { withoutEndTokens } from "../../models/thinking/families.js";
import { isQuoted } from "../../models/thinking/mentions.js";
import { readThinking } from "../../models/thinking/read-thinking.js";

const BLOCKS = ["caption", "think", "answer"] as const;

type Block = (typeof BLOCKS)[number];

/** The blocks of one sampled response. A block that was not found is undefined. */
export interface Rollout extends Partial<Record<Block, string>> {
  /** Exactly the three blocks, in order, none empty, with only white space around them. */
  isWellFormed: boolean;
}

const TAG = /<(\/?)(caption|think|answer)>/gi;
const EXPECTED_TAG_SEQUENCE = BLOCKS.flatMap((name) => [`<${name}>`, `</${name}>`]).join("");

/**
 * Parses `<caption>…</caption><think>…</think><answer>…</answer>`, and recovers what it can from a malformed response.
 * `prompt` may end with the first opening tag, as in some chat templates. Blocks drafted inside the thinking are
 * ignored.
 */
export function parseRollout(response: string, prompt?: string): Rollout {
  const whole = prefilledTag(response, prompt) + withoutEndTokens(response);
  const { marker, stray: misplacedMarker, thinking, answer } = readThinking(whole);
  // A model may first think between markers of its own, other than `<think>`, before the blocks that the prompt asks for.
  const hasNativeThinking = thinking !== undefined && !misplacedMarker && !/^<\/?think>$/i.test(marker ?? "");
  const text = hasNativeThinking ? answer : whole;
  const all = [...text.matchAll(TAG)];
  const tags = tagsOutsideThinking(text, all);
  const blocks: Partial<Record<Block, string>> = hasNativeThinking ? { think: thinking.trim() } : {};
  let outside = text.slice(0, tags[0]?.index);
  for (const [at, tag] of tags.entries()) {
    const name = tag[2].toLowerCase() as Block;
    const following = text.slice(tag.index + tag[0].length, tags[at + 1]?.index);
    const isClosing = tag[1] === "/";
    if (isClosing) outside += following;
    else if (name === "answer" || !blocks[name]) blocks[name] = following.trim();
  }
  // The opening tag may be in a prompt that was not passed. The caption then counts, but the format is not well formed.
  if (tags[0]?.[0] === "</caption>") blocks.caption ??= text.slice(0, tags[0].index).trim();
  const hasAllTags = !hasNativeThinking && all.map(([tag]) => tag).join("") === EXPECTED_TAG_SEQUENCE;
  return { ...blocks, isWellFormed: hasAllTags && outside.trim() === "" && BLOCKS.every((name) => blocks[name]) };
}

/** Drops the tags that stand inside `<think>`, and think tags that are only quoted. */
function tagsOutsideThinking(text: string, all: RegExpExecArray[]): RegExpExecArray[] {
  const tags: RegExpExecArray[] = [];
  let inner: RegExpExecArray[] | undefined;
  for (const tag of all) {
    const name = tag[0].toLowerCase();
    if (name.endsWith("think>") && isQuoted(text, tag.index, tag.index + name.length)) continue;
    if (name === "</think>") inner = undefined;
    (inner ?? tags).push(tag);
    if (name === "<think>") inner ??= [];
  }
  // If the rollout ends with `</answer>`, it only forgot `</think>`, so the later tags count.
  return inner && /<\/answer>$/i.test(text.slice(-9)) ? [...tags, ...inner] : tags;
}

/** The opening tag that the prompt supplied, or "". With no prompt, an unmatched `</think>` implies one. */
function prefilledTag(response: string, prompt: string | undefined): string {
  const tags: string[] = response.match(TAG) ?? [];
  const [first] = tags;
  if (prompt === undefined) {
    const before = tags.slice(0, tags.findIndex((tag) => tag.endsWith("think>")) + 1);
    // A rollout that starts with its caption did not start inside the thinking; it only forgot `<think>`.
    const hasCaption = /^\s*<caption>/.test(response) || first === "</caption>";
    return before.at(-1) === "</think>" && !hasCaption ? "<think>" : "";
  }
  const opened = /<(?:caption|think|answer)>$/.exec(prompt.trimEnd().slice(-10))?.[0] ?? "";
  return first === opened ? "" : opened;
}

const ASSISTANT_TURN =
  /<\|im_start\|>assistant\n?|assistant<\|end_header_id\|>|<[|｜]assistant[|｜]>|<start_of_turn>model\n?|\[\/INST\]/gi;

/** Splits text that holds a prompt followed by its response. Undefined if the boundary cannot be found. */
export function splitQuery(query: string, prompt: string): { prompt: string; response: string } | undefined {
  // Decoding may add a start token or expand the video placeholder, so search only for the end of the prompt.
  const anchor = query.startsWith(prompt) ? prompt : prompt.trimEnd().slice(-64);
  const found = query.includes(anchor) ? query.indexOf(anchor) + anchor.length : 0;
  const splitAt = (end: number) => ({ prompt: query.slice(0, end), response: query.slice(end) });
  const hasTemplate = prompt.search(ASSISTANT_TURN) >= 0;
  if (hasTemplate && found > 0) return splitAt(found);
  const turn = [...query.matchAll(ASSISTANT_TURN)].find(({ index }) => index >= found);
  if (turn) return splitAt(turn.index + turn[0].length);
  return found > 0 || prompt.trim() === "" ? splitAt(found) : undefined;
}
