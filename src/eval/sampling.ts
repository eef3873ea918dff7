import { z } from "zod";
import { baseUrlOf } from "../models/base-url.js";
import { hashOf } from "../support/hash.js";
import { numberFrom, wholeNumber } from "../support/options.js";
import { MAX_SAMPLES } from "./statistics/pass-at-k.js";

/** What both evaluations take. */
export interface SamplingOptions {
  /** For each problem or question. */
  samples?: number;
  /** The values of k to report. */
  k?: number[];
  topP?: number;
  /** The most tokens in a response. */
  maxTokens?: number;
  /** Each sample's seed comes from this; 0 by default. */
  seed?: number;
  /** Evaluate only the first so many problems or questions. */
  limit?: number;
  out: string;
  /** Score again with other settings. Stored generations and verdicts are used where they apply. */
  overwrite?: boolean;
}

export const samplingOptions = {
  samples: wholeNumber(1, MAX_SAMPLES).optional(),
  k: z.array(wholeNumber(1, MAX_SAMPLES)).min(1).optional(),
  topP: numberFrom(0, 1).optional(),
  maxTokens: wholeNumber(1).optional(),
  seed: wholeNumber(0).default(0),
  limit: wholeNumber(1).optional(),
  overwrite: z.boolean().default(false),
};

/** Plain data: the fields of a request, besides its messages and limit. */
export interface Sampling {
  fields: Record<string, unknown>;
  /** Absent for a server that is sent none. */
  seed?: number;
}

/** OpenAI's reasoning models refuse a temperature, and both refuse fields that they do not know. */
const STRICT_HOSTS = ["api.openai.com", "generativelanguage.googleapis.com"];

/** The user's fields over the paper's, which a strict API does not get. A null in `extraBody` leaves a field out. */
export function samplingOf(
  paper: Record<string, unknown>,
  given: Record<string, unknown>,
  settings: { baseUrl?: string; seed: number; extraBody?: Record<string, unknown>; isLocal?: boolean },
): Sampling {
  const { seed, extraBody = {}, isLocal } = settings;
  const isStrict = !isLocal && STRICT_HOSTS.includes(baseUrlOf(settings).hostname);
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  const { seed: ownSeed = seed, ...all } = { ...(!isStrict && paper), ...Object.fromEntries(set), ...extraBody };
  const isSeeded = ownSeed !== null && (!isStrict || seed !== 0 || "seed" in extraBody);
  return {
    fields: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null)),
    seed: isSeeded ? Number(ownSeed) : undefined,
  };
}

/** Each sample has a seed of its own, since a server that was started with one would give them all the same reply. */
export function fieldsFor({ fields, seed }: Sampling, item: string, sample: number): Record<string, unknown> {
  return seed === undefined
    ? fields
    : { ...fields, seed: Number.parseInt(hashOf([seed, item, sample]).slice(0, 7), 16) };
}
