import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { findSources } from "../../datasets/find-sources.js";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { type InputOptions, inputOptions } from "../../datasets/input-options.js";
import { describePlace } from "../../datasets/rows.js";
import { FaultList } from "../../jobs/output/fault-list.js";
import type { RowFailure } from "../../jobs/output/row-ledger.js";
import { type WorkOptions, workOptions } from "../../jobs/work-options.js";
import { findModelFile } from "../../models/repository.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import type { Tally } from "../../support/numbers.js";
import { parseOptions } from "../../support/options/declare.js";
import { nonEmptyText, numberFrom } from "../../support/options/values.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { evictionOptions } from "../decode/eviction/eviction-options.js";
import { mapMementoRows } from "../rows/memento-rows.js";
import { type CacheFigures, CacheFold } from "./cache-fold.js";
import type { ModelShape } from "./model-shape.js";
import { NAMED_MODELS } from "./named-models.js";
import { readShape } from "./read-shape.js";
import { type Curve, stepsOf } from "./replay.js";
import { REPLAY_MODULE, replayRow } from "./replay-row.js";
import { sawTooth } from "./saw-tooth.js";
import { forgetTokenizers, tokenCounter } from "./token-counter.js";

export interface ReplayOptions extends InputOptions, WorkOptions, Partial<Omit<EvictionSettings, "maxBlockTokens">> {
  /** To give gigabytes for: names such as `Qwen3-8B`, `config.json` files, their folders, or hub models. */
  model?: string | string[];
  /** A card's memory in gigabytes; 80 by default. */
  gpuMemory?: number;
  /** A `tokenizer.json`, its folder, or a hub model; cl100k_base by default. */
  tokenizer?: string;
  problemField?: string;
  responseField?: string;
  /** An SVG file to draw one response in: the longest, or that of the row whose id is `plotRow`. */
  plot?: string;
  plotRow?: string;
}

export interface ReplayReport extends CacheFigures {
  rows: { read: number; replayed: number; failed: number };
  /** A row may hold several. One with no block counts with ratios of 1. */
  responses: { replayed: number; with_no_block: number };
  failed_by_cause: Tally;
  /** The first 1,000. */
  failures: RowFailure[];
  tokenizer: string;
  gpu_memory_gb: number;
  plot: { file: string; id: string } | null;
}

const { maxBlockTokens: _, ...replayable } = evictionOptions;

const replayOptions = z
  .strictObject({
    ...inputOptions,
    ...workOptions,
    ...replayable,
    model: z.preprocess((given) => [given].flat(), z.array(nonEmptyText)).prefault(Object.keys(NAMED_MODELS)),
    gpuMemory: numberFrom(0.1, 100_000).default(80),
    tokenizer: nonEmptyText.optional(),
    problemField: nonEmptyText.optional(),
    responseField: nonEmptyText.optional(),
    plot: nonEmptyText.regex(/\.svg$/i, "must be a file name that ends in .svg").optional(),
    plotRow: nonEmptyText.optional(),
  })
  .refine(({ plot, plotRow }) => plot !== undefined || plotRow === undefined, "--plot-row needs --plot FILE.svg.");

/**
 * Replays a dataset or saved generations through the eviction rule, with no model, and measures the cache.
 *
 * @example const { peak_ratio } = await replayCache({ input: "out/mementos", plot: "cache.svg" });
 */
export async function replayCache(options: ReplayOptions): Promise<ReplayReport> {
  const settings = parseOptions(replayOptions, options);
  const { problemField, responseField, plotRow } = settings;
  const { keepLastNBlocks, maskDelimiters, keepLastBlockForAnswer, restartMode } = settings;
  const eviction = { keepLastNBlocks, maskDelimiters, keepLastBlockForAnswer, restartMode };
  const shapes: [string, ModelShape][] = [];
  for (const name of settings.model) shapes.push([name, await readShape(name, settings)]);
  const sources = await findSources(settings.input, { ...settings, preferredConfig: "full" });
  const fold = new CacheFold(shapes);
  const faults = new FaultList();
  let replayed = 0;
  let withNoBlock = 0;
  let drawn: { id: string; curve: Curve } | undefined;

  try {
    const tokenizer = settings.tokenizer && (await findTokenizer(settings.tokenizer, settings));
    const task = { module: REPLAY_MODULE, run: replayRow };
    const replaying = { eviction, tokenizer, problemField, responseField };
    for await (const row of mapMementoRows(sources, settings, task, (): [typeof replaying] => [replaying])) {
      if ("fault" in row) {
        faults.add(row);
        continue;
      }
      replayed++;
      for (const { curve, hasBlocks } of row.result) {
        fold.add(curve);
        if (!hasBlocks) withNoBlock++;
        const isCandidate = plotRow === undefined ? hasBlocks : row.id === plotRow;
        if (isCandidate && (!drawn || stepsOf(curve) > stepsOf(drawn.curve))) drawn = { id: row.id, curve };
      }
    }
  } finally {
    forgetTokenizers();
  }
  if (replayed === 0)
    throw new RecapkitError(
      "no_rows",
      `No row could be replayed. ${describePlace(faults.listed[0])}: ${faults.listed[0].message}`,
    );
  if (withNoBlock === fold.count)
    settings.onNotice?.(
      "No response has a block. Make mementos with recapkit memento build, or generate with skip_special_tokens off.",
    );
  if (plotRow !== undefined && !drawn)
    throw new RecapkitError("bad_option", `--plot-row ${plotRow}: no replayed row has that id.`);

  return {
    ...fold.result(settings.gpuMemory * 1e9),
    rows: { read: replayed + faults.count, replayed, failed: faults.count },
    responses: { replayed: fold.count, with_no_block: withNoBlock },
    failed_by_cause: faults.byCause,
    failures: faults.listed,
    tokenizer: settings.tokenizer ?? "cl100k_base",
    gpu_memory_gb: settings.gpuMemory,
    plot: settings.plot && drawn ? await draw(settings.plot, drawn.id, drawn.curve) : null,
  };
}

async function findTokenizer(name: string, options: HubOptions): Promise<string> {
  const refuse = (reason: string): never => {
    const remedy = "Name a tokenizer.json, its folder, or a hub model as OWNER/NAME.";
    throw new RecapkitError("bad_option", `--tokenizer ${name} ${reason}. ${remedy}`);
  };
  const path = (await findModelFile(name, "tokenizer.json", options)) ?? refuse("was not found");
  await Promise.resolve(tokenCounter(path)).catch((error) => refuse(`is not a tokenizer (${messageOf(error)})`));
  return path;
}

async function draw(file: string, id: string, curve: Curve): Promise<ReplayReport["plot"]> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, sawTooth(curve, id));
  return { file, id };
}
