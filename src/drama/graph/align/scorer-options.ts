import { z } from "zod";
import { defaultThreads } from "../../../jobs/scheduling/threads.js";
import { nonEmptyText, numberFrom, wholeNumber } from "../../../support/options.js";
import type { ProfileName } from "./aligner.js";
import type { Thresholds } from "./thresholds.js";

/** How graphs are compared. */
export interface ScorerOptions {
  /** `robust` by default; `saga` reproduces the published scorer. */
  profile?: ProfileName;
  /** The embedding model: a hub name or a folder, or its name at `embedderUrl`. A multilingual MiniLM by default. */
  embedder?: string;
  /** An OpenAI-compatible server to embed with, in place of a local model. */
  embedderUrl?: string;
  /** `RECAPKIT_EMBEDDER_KEY` by default. With neither, it gets the model's key only on the model's server, or OpenAI's on OpenAI's. */
  embedderKey?: string;
  /** In place of the embedder's own. */
  thresholds?: Partial<Thresholds>;
  /** For a local embedder; one for each core by default, up to 8. */
  threads?: number;
}

const cosine = numberFrom(-1, 1).optional();

export const scorerOptions = {
  profile: z.enum(["robust", "saga"], { error: "must be robust or saga" }).default("robust"),
  embedder: nonEmptyText.optional(),
  embedderUrl: nonEmptyText.optional(),
  embedderKey: z.string().optional(),
  thresholds: z
    .strictObject({
      ...{ character: cosine, event: cosine, prop: cosine, scene: cosine, timelineText: cosine, timelineEvent: cosine },
      ...{ actionFloor: cosine, actionFull: cosine, chineseShift: cosine, labelFloor: cosine, labelFull: cosine },
    })
    .optional(),
  threads: wholeNumber(1, 256).default(defaultThreads()),
};

export type ScorerSettings = z.infer<z.ZodObject<typeof scorerOptions>>;
