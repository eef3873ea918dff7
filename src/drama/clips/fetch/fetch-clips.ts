import { resolve } from "node:path";
import { z } from "zod";
import type { Job, PlannedRow } from "../../../jobs/job.js";
import { modelOptions } from "../../../jobs/model-options.js";
import { runJob } from "../../../jobs/run-job.js";
import { parseOptions } from "../../../support/options/declare.js";
import { resumeRules } from "../../../support/options/resume.js";
import { findAnnotations } from "../../annotations/find-dataset.js";
import { readAnnotations } from "../../annotations/read-annotations.js";
import { requireFfmpeg } from "../../video/ffmpeg.js";
import { downloadSettings, withoutCredentials } from "../download/options.js";
import { Fingerprints } from "../folder/fingerprints-file.js";
import { readRepairs } from "../folder/repairs-file.js";
import { dramaFetch } from "./definition.js";
import { describeFetchEstimate, estimateDisk, type FetchEstimate } from "./disk-estimate.js";
import { FetchFold, type FetchReport } from "./fetch-fold.js";
import { type ClipOutcome, FETCH_MAP, type FetchConfig } from "./fetch-upload.js";
import { type FetchOptions, type FetchSettings, fetchOptions } from "./options.js";
import { groupByUpload, type ListedClip, listClips, type UploadUnit } from "./plan-uploads.js";

/** `runJob` takes model settings even from a job that calls no model. */
const MODEL_DEFAULTS = z.object(modelOptions).parse({});

/**
 * Downloads and cuts the clips of some annotations into `out`, as `{video_id}.mp4`, or those that are still missing.
 *
 * @example const { coverage } = await fetchClips({ input: "hf:yixin1121/M-Drama", split: "test", out: "clips" });
 */
export async function fetchClips(options: FetchOptions): Promise<FetchReport> {
  const settings = parseOptions(fetchOptions, options);
  const { out, maxHeight, overwrite, retryRemoved, workers } = settings;
  const fingerprints = await Fingerprints.read(out);
  const { inputs, chosen, rows, estimate } = await planFetch(settings, fingerprints);
  await requireFfmpeg();
  settings.onNotice?.(describeFetchEstimate(estimate));
  const config = { out, maxHeight, overwrite, retryRemoved, download: downloadSettings(settings) };
  const job: Job<UploadUnit, FetchConfig, ClipOutcome[], FetchReport> = {
    job: dramaFetch.name,
    ...resumeRules(fetchOptions, settings),
    outputs: [],
    inputs,
    models: [],
    concurrency: workers,
    config,
    sharedConfig: withoutCredentials({ ...config, out: resolve(out) }),
    async *plan() {
      yield* rows;
    },
    map: FETCH_MAP,
    rowFaults: (outcomes) => outcomes.map((outcome) => (typeof outcome === "string" ? undefined : outcome)),
    // Stored results are never reused, since the clip files themselves show what is done.
    isResultValid: () => false,
    estimate: () => [],
    finish: () => new FetchFold(chosen, fingerprints, out),
  };
  return runJob(job, { ...MODEL_DEFAULTS, ...settings, threads: 1 });
}

/**
 * What `fetchClips` would download, and the disk that it would take. It contacts no video site and writes nothing.
 *
 * @example const { bytes } = await estimateFetch({ input: "hf:yixin1121/M-Drama" });
 */
export async function estimateFetch(options: Omit<FetchOptions, "out"> & { out?: string }): Promise<FetchEstimate> {
  const settings = parseOptions(fetchOptions, { ...options, out: options.out ?? ".recapkit" });
  return (await planFetch(settings, await Fingerprints.read(settings.out))).estimate;
}

async function planFetch(
  settings: FetchSettings,
  fingerprints: Fingerprints,
): Promise<{ inputs: string[]; chosen: ListedClip[]; rows: PlannedRow<UploadUnit>[]; estimate: FetchEstimate }> {
  if (settings.stage.includes("SFT") && !settings.stage.includes("SFT+RL"))
    settings.onNotice?.("Warning: SFT training also takes the SFT+RL rows. For their clips too, give --stage sft,rl.");
  const sources = await findAnnotations(settings);
  const { chosen, skipped } = await listClips(readAnnotations(sources, settings), settings);
  const uploads = groupByUpload(chosen, await readRepairs(settings.out), fingerprints, settings.out);
  const unusable = chosen.filter((listed) => "fault" in listed);
  const all = [...skipped, ...unusable, ...uploads.map((upload) => ({ ...upload.rows[0], ...upload }))];
  let clipsSoFar = 0;
  const rows = all.map((row) => {
    clipsSoFar += "rows" in row ? row.rows.length : 1;
    return { ...row, progress: clipsSoFar / (chosen.length + skipped.length) };
  });
  const units = uploads.map(({ unit }) => unit);
  const estimate = estimateDisk(units, unusable.length, settings);
  return { inputs: sources.map(({ name }) => name), chosen, rows, estimate };
}
