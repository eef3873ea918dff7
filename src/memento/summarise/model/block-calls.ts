import type { AskModel } from "../../../jobs/calls/model-query.js";
import { fillPrompt } from "../../../models/prompts.js";
import { countTokens } from "../../../models/tokenizer.js";
import type { ModelConfig, Stage } from "./config.js";
import { parseTagged, parseVerdicts, type Verdict } from "./replies.js";
import { requireUsable } from "./validate-memento.js";
import { askInWindows, planWindows, truncateMiddle } from "./windows.js";

export interface Block {
  /** The block's number in prompts. It counts from 1 over the whole trace, whichever blocks a call sends. */
  number: number;
  text: string;
  tokens: number;
  /** The facts that its memento, the short summary that replaces it, must keep. */
  keep: string[];
}

/** A memento's target length, as a share of its block's. */
const MEMENTO_SHARE = 0.22;
const MIN_MEMENTO_CHARS = 140;
const VERDICT_TOKENS = 80;
export const MAX_PROBLEM_CHARS = 6000;
const MAX_LISTED_FACTS = 40;

/**
 * Makes the model calls that write, judge and rewrite summaries of reasoning blocks. Every prompt starts with the same
 * system message, problem and blocks, so a judge call shares a prefix with the call before it, which providers cache.
 */
export class BlockCalls {
  private readonly problem: string;

  constructor(
    problem: string,
    private readonly config: ModelConfig,
    private readonly ask: AskModel,
  ) {
    this.problem = truncateMiddle(problem.trim(), Math.min(MAX_PROBLEM_CHARS, config.contextTokens / 3));
  }

  compress(blocks: Block[]): Promise<string[]> {
    const entries = blocks.map((block) => ({ block, text: `Block ${block.number}: ${describeTarget(block)}` }));
    return this.call("compress", "briefs", entries, 0, (reply, sent) => this.parseMementos(reply, sent));
  }

  judge(drafts: { block: Block; memento: string }[]): Promise<Verdict[]> {
    const entries = drafts.map(({ block, memento }) => ({
      block,
      text: `<memento n="${block.number}">\n${memento}\n</memento>`,
    }));
    return this.call("judge", "mementos", entries, 0, (reply, sent) => parseVerdicts(reply, numbersOf(sent)));
  }

  /** `round` is part of the cache key, so that a second rewrite of the same draft gets a new reply. */
  rewrite(drafts: { block: Block; memento: string; feedback: string }[], round: number): Promise<string[]> {
    const entries = drafts.map(({ block, memento, feedback }) => ({
      block,
      text: `<draft n="${block.number}">\n${memento}\n</draft>\nFeedback: ${feedback}\nNew memento: ${describeTarget(block)}\n`,
    }));
    return this.call("rewrite", "drafts", entries, round, (reply, sent) => this.parseMementos(reply, sent));
  }

  private parseMementos(reply: string, blocks: Block[]): string[] {
    const mementos = parseTagged(reply, "memento", numbersOf(blocks));
    for (const [index, { number, text }] of blocks.entries())
      requireUsable(mementos[index], number, text, this.problem);
    return mementos;
  }

  private call<Answer>(
    stage: Exclude<Stage, "score">,
    placeholder: string,
    entries: { block: Block; text: string }[],
    sample: number,
    parse: (reply: string, blocks: Block[]) => Answer[],
  ): Promise<Answer[]> {
    if (entries.length === 0) return Promise.resolve([]);
    const { prompts, models } = this.config;
    const head = this.problem === "" ? [] : [`<problem>\n${this.problem}\n</problem>`];
    const fixedTokens = countTokens(prompts.system + prompts[stage] + head);
    const items = entries.map((entry) => ({
      ...entry,
      promptTokens: entry.block.tokens + countTokens(entry.text) + 10,
      replyTokens: stage === "judge" ? VERDICT_TOKENS : Math.ceil(entry.block.tokens * MEMENTO_SHARE) + 20,
    }));
    return askInWindows(planWindows(items, fixedTokens, this.config), fixedTokens, (window, size) => {
      const blocks = window.map(({ block }) => block);
      const material = blocks.map(({ number, text }) => `<block n="${number}">\n${text.trim()}\n</block>`);
      const listed = window.map(({ text }) => text).join("\n");
      const values = { [placeholder]: listed.trim(), first: blocks[0].number };
      return this.ask({
        stage,
        model: models[stage],
        sample,
        messages: [
          { role: "system", content: prompts.system },
          { role: "user", content: [...head, ...material, fillPrompt(prompts[stage], values)].join("\n\n") },
        ],
        ...size,
        parse: (reply) => parse(reply, blocks),
      });
    });
  }
}

const numbersOf = (blocks: Block[]): number[] => blocks.map(({ number }) => number);

/** The instructions for one memento: its length, and the facts to keep. */
function describeTarget({ text, keep }: Block): string {
  const length = `up to ${Math.max(MIN_MEMENTO_CHARS, Math.round((text.length * MEMENTO_SHARE) / 10) * 10)} characters`;
  return keep.length === 0 ? length : `${length}; keep ${listFacts(keep)}`;
}

export function listFacts(facts: string[]): string {
  return facts.slice(0, MAX_LISTED_FACTS).join(" | ");
}
