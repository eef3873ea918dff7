import type { Row } from "../../datasets/rows.js";
import { countTokens } from "../../models/tokenizer.js";
import type { Fault } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import type { Annotation } from "../annotations/read-annotations.js";
import { type ExampleContext, readExample } from "./read-example.js";
import type { Example, Training } from "./targets/target.js";
import { ROLLOUT_TOKENS, type TokenCost, totalTokens, videoTokens } from "./token-cost.js";

export interface Context extends ExampleContext {
  systemTokens: number;
  maxTokens: number;
}

/** A row may go into one file and still fail for the other. */
export type Prepared =
  { skip: string } | { example: Example; fits: { training: Training; cost: TokenCost }[]; fault?: Fault };

/** Decides which files take a row. Throws a `RowError` where a fault keeps it from all. */
export function prepareRow(annotation: Extract<Annotation, { row: Row }>, context: Context): Prepared {
  const candidate = readExample(annotation, context);
  if ("skip" in candidate) return candidate;
  const { example, seconds, wanted } = candidate;
  const video_tokens = videoTokens(seconds);
  const promptTokens = context.systemTokens + countTokens(example.user);
  const outcomes = wanted.map(({ training, fault }) => {
    const cost = {
      video_tokens,
      text_tokens: promptTokens + (training === "rl" ? ROLLOUT_TOKENS : countTokens(example.reply)),
    };
    return { training, cost, fault: fault ?? tooLong(training, cost, context.maxTokens) };
  });
  const fits = outcomes.filter(({ fault }) => !fault);
  const fault = outcomes.find((outcome) => outcome.fault)?.fault;
  const only = fits.map(({ training }) => `It is in the ${training.toUpperCase()} file only. `).join("");
  return { example, fits, fault: fault && { cause: fault.cause, message: only + fault.message } };
}

function tooLong(training: Training, cost: TokenCost, limit: number): Fault | undefined {
  if (totalTokens(cost) <= limit) return undefined;
  const room = training === "rl" ? ` (${plural(ROLLOUT_TOKENS, "token")} of that is for the rollout)` : "";
  const parts = `${plural(cost.video_tokens, "video token")} and ${plural(cost.text_tokens, "text token")}${room}`;
  const message = `For ${training.toUpperCase()} it needs ${parts}, but --max-tokens is ${limit}. Raise that to ${totalTokens(cost)}.`;
  return { cause: "too_long", message };
}
