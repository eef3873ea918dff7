import { existsSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { Job } from "../../jobs/job.js";
import { loadPrompts } from "../../models/prompts.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { extractorOf } from "../graph/extract/extract-graph.js";
import { findVideos } from "../video/find-videos.js";
import { DATASET_FILES, DatasetFold } from "./dataset-fold.js";
import { dramaBuild } from "./definition.js";
import { readEarlierBuild } from "./earlier-build.js";
import { type BuiltClip, CLIP_MODULE, type ClipConfig, clipPath, mapClip } from "./map-clip.js";
import { type BuildSettings, buildOptions, hadNoModel } from "./options.js";
import { type ClipUnit, planClips, type ShotFinder } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";
import { readSourceVideos } from "./source-videos.js";
import { estimateStory } from "./story/estimate.js";
import { PROMPT_NAMES, type Storyteller } from "./story/storyteller.js";
import { VideoList } from "./video-list.js";

export type BuildJob = Job<ClipUnit, ClipConfig, BuiltClip, DramaBuildReport>;

export async function buildJob(
  settings: BuildSettings,
  shotsOf: ShotFinder,
  isEstimate = false,
): Promise<BuildJob & { videos: VideoList }> {
  const { out, format, maxHeight, burnSubtitles, rlShare } = settings;
  const teller = storytellerOf(settings);
  const givenFolder = join(out, CLIPS_FOLDER);
  const clipsFolder = resolve(givenFolder);
  const paths = await findVideos(settings.input, clipsFolder);
  if (paths.some((path) => resolve(path).startsWith(clipsFolder + sep)))
    throw new RecapkitError("bad_option", `${givenFolder} is where the clips go, so it cannot hold the input.`);

  const rules = resumeRules(buildOptions, settings, {
    textModel: teller?.textModel,
    prompts: settings.prompts && shortHashOf(teller?.prompts),
    graphPrompt: settings.graphPrompt && shortHashOf(teller?.extractor.prompt),
  });
  // With a model, an unset option is stored as null, so that `hadNoModel` does not let a later run set it.
  for (const [name, rule] of Object.entries(rules.allowedChanges))
    if (rule === hadNoModel) rules.settings[name] = teller && (rules.settings[name] ?? null);
  const { input, ...listed } = rules.settings;
  const reported = snakeCased(listed);
  const earlier = await readEarlierBuild(out, settings.signal);
  const videos = new VideoList(await readSourceVideos(paths, settings), earlier, reported, settings, isEstimate);
  const config = { clipsFolder, maxHeight, burnSubtitles, teller };
  return {
    videos,
    job: dramaBuild.name,
    ...rules,
    outputs: DATASET_FILES,
    splits: ["train", "test"],
    inputs: paths,
    models: teller ? [teller.model, teller.textModel] : [],
    concurrency: teller ? undefined : settings.threads,
    config,
    plan: (signal) => planClips(videos, shotsOf, settings, signal),
    map: { module: CLIP_MODULE, run: mapClip },
    isResultValid: (unit, { story }) => (story !== null || !teller) && existsSync(clipPath(unit, config)),
    estimate: (unit) => (teller ? estimateStory(unit, teller) : []),
    finish: (folder, servers) =>
      new DatasetFold(folder, { format, rlShare, teller, settings: reported }, videos, servers),
  };
}

function storytellerOf(settings: BuildSettings): Storyteller | undefined {
  const { model, fps, maxFrames, burnSubtitles: areSubtitlesSeen } = settings;
  if (!model) return undefined;
  const textModel = settings.textModel ?? model;
  const prompts = loadPrompts("drama/build", PROMPT_NAMES, settings.prompts);
  const extractor = extractorOf({ model: textModel, graphPrompt: settings.graphPrompt });
  return { model, textModel, fps, maxFrames, areSubtitlesSeen, prompts, extractor };
}
