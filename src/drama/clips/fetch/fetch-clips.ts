import { resolve } from "node:path";
import { z } from "zod";
import { type InputOptions, inputOptions } from "../../../datasets/input-options.js";
import type { Job, Planned } from "../../../jobs/job.js";
import { modelOptions, type QueueOptions, queueOptions } from "../../../jobs/model-options.js";
import type { Progress } from "../../../jobs/output/progress.js";
import { runJob } from "../../../jobs/run-job.js";
import { workOptions } from "../../../jobs/work-options.js";
import { parseOptions } from "../../../support/options/declare.js";
import { commaList, requiredText, wholeNumber } from "../../../support/options/values.js";
import { findAnnotations } from "../../annotations/find-dataset.js";
import { readAnnotations, readStage, STAGES } from "../../annotations/read-annotations.js";
import { requireFfmpeg } from "../../video/ffmpeg.js";
import { maxHeightOption } from "../clip-file.js";
import { type DownloadOptions, downloadOptions, downloadSettings, withoutAccess } from "../download/options.js";
import { Fingerprints } from "../folder/fingerprints-file.js";
import { readRepairs } from "../folder/repairs-file.js";
import { describeFetchEstimate } from "./describe-estimate.js";
import { estimateDisk, type FetchEstimate } from "./disk-estimate.js";
import { FetchFold, type FetchReport } from "./fetch-fold.js";
import { type ClipOutcome, FETCH_MODULE, type FetchConfig, fetchUpload } from "./fetch-upload.js";
import { groupByUpload, type ListedClip, listClips, type UploadUnit } from "./plan-uploads.js";

/** The flags of `recapkit drama fetch`, in camel case. With no `split`, all are fetched. */
export interface FetchOptions extends InputOptions, DownloadOptions, QueueOptions {
  out: string;
  /** Only clips with a row of one of these stages: `SFT`, `SFT+RL` or `test`. */
  stage?: string | string[];
  /** Only the clips with these `video_id`s. */
  id?: string | string[];
  /** In pixels; 720 by default. */
  maxHeight?: number;
  /** Uploads in hand at once; 2 by default. */
  workers?: number;
  /** Further tries after a network fault; 3 by default. */
  retries?: number;
  /** Stop after this many uploads in a row fail through no fault of their links; 20 by default, 0 for never. */
  maxConsecutiveFailures?: number;
  /** Ask again for uploads that the site said were removed. */
  retryRemoved?: boolean;
  /** Cut clips again that were made with another `maxHeight`, and take footage that differs from its fingerprint. */
  overwrite?: boolean;
  onProgress?: (progress: Progress) => void;
}

const fetchOptions = z.strictObject({
  ...inputOptions,
  ...downloadOptions,
  ...queueOptions,
  out: requiredText,
  stage: commaList
    .transform((texts) => texts.map(readStage))
    .pipe(z.array(z.enum(STAGES, "must be SFT, SFT+RL or test"))),
  id: commaList,
  maxHeight: maxHeightOption,
  workers: wholeNumber(1, 32).default(2),
  retries: modelOptions.retries,
  maxConsecutiveFailures: modelOptions.maxConsecutiveFailures,
  retryRemoved: z.boolean().default(false),
  overwrite: z.boolean().default(false),
  onProgress: workOptions.onProgress,
});

type FetchSettings = z.infer<typeof fetchOptions>;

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
    job: "drama fetch",
    // Inputs and filters only choose clips, so one folder may be filled split by split.
    settings: { maxHeight },
    outputs: [],
    inputs,
    models: [],
    concurrency: workers,
    config,
    sharedConfig: withoutAccess({ ...config, out: resolve(out) }),
    async *plan() {
      yield* rows;
    },
    map: { module: FETCH_MODULE, run: fetchUpload },
    faultsOf: (outcomes) => outcomes.map((outcome) => (typeof outcome === "string" ? undefined : outcome)),
    // The files say what is done.
    isResultValid: () => false,
    estimate: () => [],
    finish: () => new FetchFold(chosen, fingerprints, out),
  };
  return runJob(job, { ...z.object(modelOptions).parse({}), ...settings, threads: 1 });
}

/**
 * What `fetchClips` would download, and the disk that it would take. It asks no site and writes nothing.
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
): Promise<{ inputs: string[]; chosen: ListedClip[]; rows: Planned<UploadUnit>[]; estimate: FetchEstimate }> {
  if (settings.stage.includes("SFT") && !settings.stage.includes("SFT+RL"))
    settings.onNotice?.("Warning: SFT training also takes the SFT+RL rows. For their clips too, give --stage sft,rl.");
  const sources = await findAnnotations(settings);
  const { chosen, skipped } = await listClips(readAnnotations(sources, settings), settings);
  const uploads = groupByUpload(chosen, { repairs: await readRepairs(settings.out), fingerprints }, settings.out);
  const all = [
    ...skipped,
    ...chosen.filter((listed) => "fault" in listed),
    ...uploads.map((upload) => ({ ...upload.rows[0], ...upload })),
  ];
  let clips = 0;
  const rows = all.map((row) => {
    clips += "rows" in row ? row.rows.length : 1;
    return { ...row, progress: clips / (chosen.length + skipped.length) };
  });
  const estimate = estimateDisk(
    uploads.map(({ unit }) => unit),
    chosen.filter((listed) => "fault" in listed).length,
    settings,
  );
  return { inputs: sources.map(({ name }) => name), chosen, rows, estimate };
}
