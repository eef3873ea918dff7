const BLOCKS = ["caption", "think", "answer"] as const;

type Block = (typeof BLOCKS)[number];

export interface Rollout extends Partial<Record<Block, string>> {
  /** Exactly the three blocks, in order, none empty, with only white space around them. */
  isWellFormed: boolean;
}

const TAG = /<(\/?)(caption|think|answer)>/gi;
const END_TOKEN = /(?:<[|｜][^<>\s]{1,30}[|｜]>|<\/s>|<(?:eos|pad|end_of_turn)>)$/;
const WELL_FORMED = BLOCKS.flatMap((name) => [`<${name}>`, `</${name}>`]).join("");

/**
 * Reads `<caption>…</caption><think>…</think><answer>…</answer>`, as far as a rollout keeps to it. `prompt` may have
 * opened the first block, as some chat templates do.
 */
export function parseRollout(response: string, prompt?: string): Rollout {
  const text = openingOf(response, prompt) + withoutEndTokens(response);
  const tags = [...text.matchAll(TAG)];
  const blocks: Partial<Record<Block, string>> = {};
  let outside = text.slice(0, tags[0]?.index);
  for (const [at, tag] of tags.entries()) {
    const name = tag[2].toLowerCase() as Block;
    const following = text.slice(tag.index + tag[0].length, tags[at + 1]?.index);
    if (tag[1]) outside += following;
    // An answer that was tried out in the thinking gives way to the last.
    else if (name === "answer" || !blocks[name]) blocks[name] = following.trim();
  }
  // Its opening tag may be in a prompt that we were not shown, so the caption counts, though the format cannot.
  if (tags[0]?.[0] === "</caption>") blocks.caption ??= text.slice(0, tags[0].index).trim();
  const isWellFormed =
    tags.map(([tag]) => tag).join("") === WELL_FORMED && outside.trim() === "" && BLOCKS.every((name) => blocks[name]);
  return { ...blocks, isWellFormed };
}

function openingOf(response: string, prompt: string | undefined): string {
  const [first] = response.match(TAG) ?? [];
  if (prompt === undefined) return first === "</think>" ? "<think>" : "";
  const opened = /<(?:caption|think|answer)>$/.exec(prompt.trimEnd().slice(-10))?.[0] ?? "";
  return first === opened ? "" : opened;
}

export function withoutEndTokens(response: string): string {
  for (let text = response.trimEnd(); ; ) {
    const token = END_TOKEN.exec(text.slice(-40));
    if (!token) return text;
    text = text.slice(0, -token[0].length).trimEnd();
  }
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
