import { existsSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { Job } from "../../jobs/job.js";
import { loadPrompts } from "../../models/prompts.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { createExtractor } from "../graph/extract/extract-graph.js";
import { findVideos } from "../video/find-videos.js";
import { type AnnotatorConfig, PROMPT_NAMES } from "./annotate/annotator.js";
import { estimateClipCalls } from "./annotate/estimate.js";
import { DATASET_FILES, DatasetFold } from "./dataset-fold.js";
import { dramaBuild } from "./definition.js";
import { readEarlierBuild } from "./earlier-build.js";
import { type BuiltClip, CLIP_MAP, type ClipConfig, clipPath } from "./map-clip.js";
import { type BuildSettings, buildOptions, hadNoModel } from "./options.js";
import { type ClipUnit, planClips, type ShotFinder } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";
import { probeSourceVideos } from "./source-videos.js";
import { VideoList } from "./video-list.js";

export type BuildJob = Job<ClipUnit, ClipConfig, BuiltClip, DramaBuildReport>;

export async function buildJob(
  settings: BuildSettings,
  findVideoShots: ShotFinder,
  isEstimate = false,
): Promise<BuildJob & { videos: VideoList }> {
  const { out, format, maxHeight, burnSubtitles, rlShare } = settings;
  const annotator = annotatorConfig(settings);
  const givenFolder = join(out, CLIPS_FOLDER);
  const clipsFolder = resolve(givenFolder);
  const paths = await findVideos(settings.input, clipsFolder);
  if (paths.some((path) => resolve(path).startsWith(clipsFolder + sep)))
    throw new RecapkitError("bad_option", `${givenFolder} is where the clips go, so it cannot hold the input.`);

  const rules = resumeRules(buildOptions, settings, {
    textModel: annotator?.textModel,
    prompts: settings.prompts && shortHashOf(annotator?.prompts),
    graphPrompt: settings.graphPrompt && shortHashOf(annotator?.extractor.prompt),
  });
  // The rule `hadNoModel` lets a resumed run set an option that was undefined. That is only for a folder built with no
  // model, so a run with a model stores its unset options as null.
  for (const [name, rule] of Object.entries(rules.allowedChanges))
    if (rule === hadNoModel) rules.settings[name] = annotator && (rules.settings[name] ?? null);
  const { input, ...listed } = rules.settings;
  const reported = snakeCased(listed);
  const earlier = await readEarlierBuild(out, settings.signal);
  const videos = new VideoList(await probeSourceVideos(paths, settings), earlier, reported, settings, isEstimate);
  const config = { clipsFolder, maxHeight, burnSubtitles, annotator };
  return {
    videos,
    job: dramaBuild.name,
    ...rules,
    outputs: DATASET_FILES,
    splits: ["train", "test"],
    inputs: paths,
    models: annotator ? [annotator.model, annotator.textModel] : [],
    concurrency: annotator ? undefined : settings.threads,
    config,
    plan: (signal) => planClips(videos, findVideoShots, settings, signal),
    map: CLIP_MAP,
    isResultValid: (unit, { story }) => (story !== null || !annotator) && existsSync(clipPath(unit, config)),
    estimate: (unit) => (annotator ? estimateClipCalls(unit, annotator) : []),
    finish: (folder, servers) =>
      new DatasetFold(folder, { format, rlShare, annotator, settings: reported }, videos, servers),
  };
}

function annotatorConfig(settings: BuildSettings): AnnotatorConfig | undefined {
  const { model, fps, maxFrames, burnSubtitles: areSubtitlesSeen } = settings;
  if (!model) return undefined;
  const textModel = settings.textModel ?? model;
  const prompts = loadPrompts("drama/build", PROMPT_NAMES, settings.prompts);
  const extractor = createExtractor({ model: textModel, graphPrompt: settings.graphPrompt });
  return { model, textModel, fps, maxFrames, areSubtitlesSeen, prompts, extractor };
}
