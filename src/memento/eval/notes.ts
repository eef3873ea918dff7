import type { VerdictCounts } from "../../evaluation/items.js";
import { fewSamplesNote, fullContextNote, keepPresent, overLimitNote } from "../../evaluation/notes.js";
import { plural } from "../../support/text.js";
import { CODE_FILE } from "./code.js";
import type { GenerationConfig } from "./generation-config.js";
import { DEFAULT_MAX_TOKENS } from "./options.js";
import type { Preset } from "./presets.js";

/** The run's settings, as the report needs them. */
export interface RunSetup {
  model: string | undefined;
  settings: Record<string, unknown>;
  preset: Preset | undefined;
  /** The values of k that the user chose for pass@k. */
  ks: number[] | undefined;
  generationConfig: GenerationConfig | undefined;
  /** The names of the sampling fields that differ from the paper's. */
  otherSampling: string[];
  /** Whether requests carry eviction settings. */
  sendsEviction: boolean;
  /** False where `--keep-last-n-blocks -1` turns eviction off. */
  evicts: boolean;
}

interface RunFacts {
  /** The samples that have a response. The next four counts are among those. */
  responses: number;
  /** Responses for which the server reported the KV cache. */
  withCacheReport: number;
  withTokenCounts: number;
  withBlocks: number;
  /** Responses with more tokens than the request allowed. */
  overLimit: number;
  shortOfLimit: number;
  problems: number;
  typicalSamples: number;
  ks: number[];
  verdicts: VerdictCounts;
  code: { programs: string[] }[];
  isCodeComplete: boolean;
}

/** Lists the ways in which a run with a preset differs from the Memento paper's protocol for that benchmark. */
export function listDepartures(setup: RunSetup, { problems, typicalSamples }: RunFacts): string[] {
  const { preset, otherSampling } = setup;
  const { maxTokens = DEFAULT_MAX_TOKENS, system, areShipped = true } = setup.generationConfig ?? {};
  if (!preset) return [];
  return keepPresent([
    preset.problems !== undefined &&
      problems !== preset.problems &&
      `It has ${plural(problems, "problem")}, and ${preset.label} has ${preset.problems}.`,
    typicalSamples !== preset.samples &&
      `It takes ${plural(typicalSamples, "sample")} of each, and the paper ${preset.samples}.`,
    otherSampling.length > 0 && `Its sampling is not the paper's in ${otherSampling.join(", ")}.`,
    maxTokens < DEFAULT_MAX_TOKENS && `It allows only ${plural(maxTokens, "token")} a response.`,
    (system !== undefined || !areShipped) && "It has a prompt or system message of its own.",
  ]);
}

/** Lists what a reader needs to know to interpret the scores. */
export function listNotes(setup: RunSetup, facts: RunFacts): string[] {
  const { responses, withCacheReport, withBlocks, code, isCodeComplete } = facts;
  const isReplayed = withCacheReport < responses && withBlocks > 0 && setup.evicts;
  return keepPresent([
    responses > 0 &&
      withBlocks === 0 &&
      `No response has a block, so none is well-formed and nothing is evicted.${withCacheReport > 0 || !setup.model ? "" : " If the model writes mementos, its server dropped the delimiters: llama-server needs --special."}`,
    isReplayed &&
      "The server did not report its cache, so those figures replay the eviction rule on the text. llama-server and stock vLLM evict nothing: their accuracy is that without eviction.",
    isReplayed &&
      setup.sendsEviction &&
      "The eviction flags were sent with each request, but only recapkit memento serve is known to obey them.",
    facts.withTokenCounts < responses && "Where the server gave no count, tokens are those of cl100k_base.",
    fullContextNote(facts.shortOfLimit, setup.generationConfig?.maxTokens),
    overLimitNote(facts.overLimit, setup.generationConfig?.maxTokens),
    fewSamplesNote("problems", facts.ks, facts.typicalSamples),
    code.length > 0 &&
      !isCodeComplete &&
      `${CODE_FILE} is written once every sample has its response. Run the same command again.`,
    isCodeComplete &&
      new Set(code.map(({ programs }) => programs.length)).size > 1 &&
      "LiveCodeBench's grader needs the same number of samples for every problem, and these differ.",
    isCodeComplete &&
      facts.verdicts.ungraded > 0 &&
      `Code is never run here. Give ${CODE_FILE} to LiveCodeBench's custom_evaluator, then run this again with --grades and the _eval_all.json that it writes.`,
  ]);
}
