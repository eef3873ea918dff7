import { join } from "node:path";
import type { Job, PlannedCall } from "../../../jobs/job.js";
import { withZeroTemperature } from "../../../jobs/model-options.js";
import { runJob } from "../../../jobs/run-job.js";
import { runFolderOf } from "../../../jobs/state/status.js";
import { billedFrameTokens } from "../../../models/frames.js";
import { loadPrompt } from "../../../models/prompts.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { shortHashOf } from "../../../support/hash.js";
import { parseOptions } from "../../../support/options/declare.js";
import { resumeRules } from "../../../support/options/resume.js";
import { requireModelForUrl } from "../../graph/extract/extract-graph.js";
import { downloadSettings, withoutCredentials } from "../download/options.js";
import { REPAIRS_FILE, readRepairs } from "../folder/repairs-file.js";
import { type CaptionCheckConfig, MATCH_REPLY_TOKENS } from "./caption-check.js";
import { dramaLocate } from "./definition.js";
import { findMissingClips } from "./missing-clips.js";
import { type LocateOptions, locateOptions } from "./options.js";
import { findNamedCandidates, planCandidates, planSearches } from "./plan-candidates.js";
import { type LocateReport, RepairsFold, withDecisions } from "./repairs-fold.js";
import { type Candidate, SEARCH_MAP, type SearchConfig, type SearchResult } from "./search-candidate.js";

/** Candidates (possible re-uploads) are downloaded at this height, which is enough for fingerprints and a vision model. */
const CANDIDATE_HEIGHT = 480;
const CANDIDATES_AT_ONCE = 2;

/**
 * Looks for a folder's missing clips in re-uploads, and records what it finds in the folder's `repairs.jsonl`.
 * The next `fetchClips` cuts them from there.
 *
 * @example const { clips } = await locateClips({ folder: "clips", candidates: ["re-uploads/"] });
 */
export async function locateClips(options: LocateOptions): Promise<LocateReport> {
  const settings = withZeroTemperature(parseOptions(locateOptions, options));
  const { folder, model, query, accept, reject, maxFrames, offset } = settings;
  requireModelForUrl(settings);
  const stored = withDecisions(await readRepairs(folder), { accepted: accept, rejected: reject });
  const missing = await findMissingClips(folder, stored, settings);
  for (const id of reject)
    settings.onNotice?.(`The repair of ${id} is rejected. A clip that was cut from it is now ${id}.mp4.rejected.`);
  const named = await findNamedCandidates(settings.candidates, folder);
  const hasExplicitRequest = named.length + accept.length + reject.length > 0 || query !== undefined;
  const searches = planSearches(missing, query, settings.search ?? !hasExplicitRequest);
  const captionCheck = model
    ? { model, maxFrames, prompt: loadPrompt("drama/locate/match", "--prompt", settings.prompt) }
    : undefined;
  const download = downloadSettings({ ...settings, maxHeight: CANDIDATE_HEIGHT });
  const fold = new RepairsFold(folder, missing);
  const plan = { named, searches, uploads: missing.uploads, results: settings.results, download, found: fold.found };
  const config = { download, captionCheck, offset };
  const job: Job<Candidate, SearchConfig, SearchResult, LocateReport> = {
    job: dramaLocate.name,
    // `looker` is the stored name for the settings of the vision model's caption check.
    ...resumeRules(locateOptions, settings, { looker: captionCheck && shortHashOf(captionCheck) }),
    // Repairs (clips found) accumulate, so changed settings need no --overwrite. They only make stored search results stale.
    isCumulative: true,
    outputs: [],
    inputs: [],
    models: model ? [model] : [],
    concurrency: CANDIDATES_AT_ONCE,
    config,
    sharedConfig: withoutCredentials(config),
    plan: (signal) => planCandidates(plan, { signal, notice: settings.onNotice ?? (() => {}) }),
    map: SEARCH_MAP,
    rowFaults: ({ fault }) => [fault],
    isResultValid: (_, { fault }) => !fault,
    estimate: (candidate) => (captionCheck ? [estimateCaptionCalls(candidate, captionCheck)] : []),
    finish: () => fold,
  };
  return runJob(job, { ...settings, out: runFolderOf(join(folder, REPAIRS_FILE)), overwrite: false, threads: 1 });
}

function estimateCaptionCalls({ uploads }: Candidate, { model, prompt, maxFrames }: CaptionCheckConfig): PlannedCall {
  const calls = uploads.flatMap(({ clips }) => clips.filter(({ caption }) => caption)).length;
  const tokensPerCall = 2 * estimateTokens(prompt) + maxFrames * billedFrameTokens(model);
  const usage = { prompt: calls * tokensPerCall, cached: 0, completion: calls * MATCH_REPLY_TOKENS };
  return { stage: "match", model, calls, usage };
}
