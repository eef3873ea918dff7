import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { findSources } from "../../datasets/find-sources.js";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { describePlace } from "../../datasets/rows.js";
import { FaultList } from "../../jobs/output/fault-list.js";
import type { RowFailure } from "../../jobs/output/row-ledger.js";
import { findModelFile } from "../../models/repository.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import type { Tally } from "../../support/numbers.js";
import { parseOptions } from "../../support/options/declare.js";
import { pickEviction } from "../decode/eviction/eviction-options.js";
import { mapMementoRows } from "../rows/memento-rows.js";
import { plotCache } from "./cache-plot.js";
import { type CacheFigures, CacheStatistics } from "./cache-statistics.js";
import type { ModelShape } from "./model-shape.js";
import { DEFAULT_TOKENIZER, type ReplayOptions, replayOptions } from "./options.js";
import { readShape } from "./read-shape.js";
import { type Curve, countSteps } from "./replay.js";
import { REPLAY_MODULE, replayRow } from "./replay-row.js";
import { clearTokenizerCache, loadTokenCounter } from "./token-counter.js";

export interface ReplayReport extends CacheFigures {
  rows: { read: number; replayed: number; failed: number };
  /** A row may hold several responses. One with no block evicts nothing, so its peak and area ratios are 1. */
  responses: { replayed: number; with_no_block: number };
  failed_by_cause: Tally;
  /** The first 1,000 failures. */
  failures: RowFailure[];
  tokenizer: string;
  gpu_memory_gb: number;
  plot: { file: string; id: string } | null;
}

/**
 * Measures the KV cache that saved responses would use if each reasoning block were evicted once summarised. No model runs.
 *
 * @example const { peak_ratio } = await replayCache({ input: "out/mementos", plot: "cache.svg" });
 */
export async function replayCache(options: ReplayOptions): Promise<ReplayReport> {
  const settings = parseOptions(replayOptions, options);
  const { problemField, responseField, plot, plotRow } = settings;
  const shapes: [string, ModelShape][] = [];
  for (const name of settings.model) shapes.push([name, await readShape(name, settings)]);
  const sources = await findSources(settings.input, { ...settings, preferredConfig: "full" });
  const statistics = new CacheStatistics(shapes);
  const faults = new FaultList();
  let replayed = 0;
  let withNoBlock = 0;
  let drawn: { id: string; curve: Curve } | undefined;

  try {
    const tokenizer = settings.tokenizer && (await findTokenizer(settings.tokenizer, settings));
    const task = { module: REPLAY_MODULE, run: replayRow };
    const rowSettings = { eviction: pickEviction(settings), tokenizer, problemField, responseField };
    for await (const row of mapMementoRows(sources, settings, task, () => [rowSettings])) {
      if ("fault" in row) {
        faults.add(row);
        continue;
      }
      replayed++;
      for (const { curve, hasBlocks } of row.result) {
        statistics.add(curve);
        if (!hasBlocks) withNoBlock++;
        const isCandidate = plotRow === undefined ? hasBlocks : row.id === plotRow;
        if (isCandidate && (!drawn || countSteps(curve) > countSteps(drawn.curve))) drawn = { id: row.id, curve };
      }
    }
  } finally {
    clearTokenizerCache();
  }
  if (replayed === 0)
    throw new RecapkitError(
      "no_rows",
      `No row could be replayed. ${describePlace(faults.listed[0])}: ${faults.listed[0].message}`,
    );
  if (withNoBlock === statistics.count)
    settings.onNotice?.(
      "No response has a block. Make mementos with recapkit memento build, or generate with skip_special_tokens off.",
    );
  if (plotRow !== undefined && !drawn)
    throw new RecapkitError("bad_option", `--plot-row ${plotRow}: no replayed row has that id.`);

  if (plot && drawn) {
    await mkdir(dirname(plot), { recursive: true });
    await writeFile(plot, plotCache(drawn.curve, drawn.id));
  }
  return {
    ...statistics.result(settings.gpuMemory * 1e9),
    rows: { read: replayed + faults.count, replayed, failed: faults.count },
    responses: { replayed: statistics.count, with_no_block: withNoBlock },
    failed_by_cause: faults.byCause,
    failures: faults.listed,
    tokenizer: settings.tokenizer ?? DEFAULT_TOKENIZER,
    gpu_memory_gb: settings.gpuMemory,
    plot: plot && drawn ? { file: plot, id: drawn.id } : null,
  };
}

async function findTokenizer(name: string, options: HubOptions): Promise<string> {
  const refuse = (reason: string): never => {
    const remedy = "Name a tokenizer.json, its folder, or a hub model as OWNER/NAME.";
    throw new RecapkitError("bad_option", `--tokenizer ${name} ${reason}. ${remedy}`);
  };
  const path = (await findModelFile(name, "tokenizer.json", options)) ?? refuse("was not found");
  await Promise.resolve(loadTokenCounter(path)).catch((error) => refuse(`is not a tokenizer (${messageOf(error)})`));
  return path;
}
