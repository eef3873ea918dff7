import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { findSources } from "../../../datasets/find-sources.js";
import { type Estimate, estimateJob } from "../../../jobs/cost/estimate-job.js";
import type { Job } from "../../../jobs/job.js";
import { withZeroTemperature } from "../../../jobs/model-options.js";
import { runJob } from "../../../jobs/run-job.js";
import { readReport, runFolderOf } from "../../../jobs/state/status.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { RecapkitError } from "../../../support/errors.js";
import { parseOptions } from "../../../support/options/declare.js";
import { portablePaths, resumeRules } from "../../../support/options/resume.js";
import {
  createExtractor,
  type Extractor,
  graphQuery,
  isOutdated,
  provenanceOf,
  requireModelForUrl,
} from "../extract/extract-graph.js";
import { dramaGraph } from "./definition.js";
import { GraphsFold, type GraphsReport } from "./graphs-fold.js";
import { CAPTION_MAP, type ExtractedGraph } from "./map-caption.js";
import { type GraphsOptions, type GraphsSettings, graphsOptions } from "./options.js";
import { planCaptions } from "./plan-captions.js";

/** The output's name inside the run folder, from where it is moved to `--out`. */
const STAGED_NAME = "graphs.json";

/**
 * Turns captions into scene graphs, in the form of the M-Drama dataset's `gt_graphs.json`, or resumes doing so.
 *
 * @example const { rows } = await extractGraphs({ input: "captions.jsonl", out: "graphs.json" });
 */
export async function extractGraphs(options: GraphsOptions): Promise<GraphsReport> {
  const settings = parseOptions(graphsOptions, options);
  const { out, overwrite } = settings;
  if (/[/\\]$/.test(out) || statSync(out, { throwIfNoEntry: false })?.isDirectory())
    throw new RecapkitError("bad_option", `--out ${out} is a folder. Name a file, such as graphs.json.`);
  const job = await graphsJob(settings);
  const earlier = readReport(runFolderOf(out)) as Partial<GraphsReport> | undefined;
  if (existsSync(out) && !overwrite && !earlier)
    throw new RecapkitError(
      "folder_not_empty",
      `${out} is not ours, and would be replaced. Choose another --out, or add --overwrite.`,
    );
  if (!settings.model && isOutdated(earlier?.made_by))
    settings.onNotice?.(
      `${out} came from another version of the built-in extractor, so all its graphs are made again.`,
    );
  return runJob(job, { ...withZeroTemperature(settings), out: runFolderOf(out) });
}

/** The calls, tokens and cost that `extractGraphs` is likely to need. It sends nothing and writes nothing. */
export async function estimateGraphs(options: Omit<GraphsOptions, "out"> & { out?: string }): Promise<Estimate> {
  const settings = parseOptions(graphsOptions, { ...options, out: options.out ?? STAGED_NAME });
  return estimateJob(await graphsJob(settings), settings, estimateTokens);
}

async function graphsJob(settings: GraphsSettings): Promise<Job<string, Extractor, ExtractedGraph, GraphsReport>> {
  const { out, model } = settings;
  requireModelForUrl(settings);
  const extractor = createExtractor(settings);
  const madeBy = provenanceOf(extractor);
  const found = await findSources(settings.input, { ...settings, except: runFolderOf(out) });
  // Exclude the output file, which an input folder or glob would match on the second run.
  const sources = found.filter(({ name }) => settings.input.includes(name) || portablePaths([name], out)[0] !== "");
  return {
    job: dramaGraph.name,
    ...resumeRules(graphsOptions, settings, {
      input: portablePaths(settings.input, runFolderOf(out)),
      graphPrompt: settings.graphPrompt && madeBy.prompt,
    }),
    outputs: [STAGED_NAME],
    destinations: { [STAGED_NAME]: out },
    inputs: sources.map(({ name }) => name),
    models: model ? [model] : [],
    config: extractor,
    plan: (signal) => planCaptions(sources, settings, signal),
    map: CAPTION_MAP,
    isResultValid: (_, { made_by }) => !isOutdated(made_by),
    estimate: (caption) => {
      if (!model) return [];
      const { stage, promptTokens, replyTokens } = graphQuery(caption, model, extractor.prompt);
      return [{ stage, model, calls: 1, usage: { prompt: promptTokens, cached: 0, completion: replyTokens } }];
    },
    finish: (folder) => new GraphsFold(join(folder, STAGED_NAME), madeBy),
  };
}
