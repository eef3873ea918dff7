import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isLink } from "../drama/annotations/clip.js";
import { CLIPS_FOLDER } from "../drama/annotations/find-dataset.js";
import { withAccess } from "../drama/clips/download/options.js";
import type { FetchConfig } from "../drama/clips/fetch/fetch-upload.js";
import type { SearchConfig } from "../drama/clips/locate/search-candidate.js";
import type { ClipConfig as BuildConfig } from "../drama/dataset/map-clip.js";
import type { ClipConfig as EvalConfig } from "../drama/eval/map-clip.js";
import type { Extractor } from "../drama/graph/extract/extract-graph.js";
import { requireFfmpeg } from "../drama/video/ffmpeg.js";
import type { WithTask } from "../jobs/queue/session.js";
import type { Task } from "../jobs/queue/task.js";
import type { MapConfig } from "../memento/dataset/map-trace.js";
import type { SampleConfig } from "../memento/eval/map-sample.js";
import type { MementoEvalSettings } from "../memento/eval/options.js";
import { RecapkitError } from "../support/errors.js";
import { refuse, requireClipName, requirePlainPicture, requireRunningFolder } from "./guards.js";
import type { WorkerSettings } from "./options.js";
import { ownServers, workerKeys } from "./own-servers.js";

type Usual = Pick<Task<never, never, never>, "servers" | "threads" | "scratch" | "concurrency">;
type Opener = (config: never, usual: Usual, own: WorkerSettings, use: Parameters<WithTask>[1]) => Promise<void>;

/** The only code that a queue can make a worker run. Each entry adds what a job needs from this machine. */
const JOBS: Record<string, Opener> = {
  async "memento build"(config: MapConfig, usual, _, use) {
    const { MAP_MODULE: module, mapTrace: run } = await import("../memento/dataset/map-trace.js");
    return use({ ...usual, config, map: { module, run } });
  },

  async "drama graph"(config: Extractor, usual, _, use) {
    const { MAP_MODULE: module, mapCaption: run } = await import("../drama/graph/job/map-caption.js");
    return use({ ...usual, config, map: { module, run } });
  },

  async "drama build"(config: BuildConfig, usual, _, use) {
    const { CLIP_MODULE: module, mapClip: run, videoPath } = await import("../drama/dataset/map-clip.js");
    await requireFfmpeg(config.burnSubtitles);
    if (basename(config.clipsFolder) !== CLIPS_FOLDER) refuse(`writes clips in ${config.clipsFolder}`);
    const concurrency = usual.concurrency && usual.threads;
    return use({
      ...usual,
      config,
      concurrency,
      map: { module, run },
      sharedPaths: (unit) => {
        requireRunningFolder(dirname(config.clipsFolder), usual.scratch);
        requireClipName(unit.clip.id);
        requirePlainPicture(unit.video);
        return [videoPath(unit, config)];
      },
    });
  },

  async "drama fetch"(shared: FetchConfig, usual, own, use) {
    const { FETCH_MODULE: module, fetchUpload: run } = await import("../drama/clips/fetch/fetch-upload.js");
    await requireFfmpeg();
    const config = withAccess(shared, own);
    return use({
      ...{ ...usual, config, map: { module, run } },
      sharedPaths: ({ clips }) => {
        requireRunningFolder(config.out, usual.scratch);
        for (const { clip } of clips) requireClipName(clip.id);
        return [];
      },
    });
  },

  async "drama locate"(shared: SearchConfig, usual, own, use) {
    const { SEARCH_MODULE: module, searchCandidate: run } = await import("../drama/clips/locate/search-candidate.js");
    await requireFfmpeg();
    const scratch = await mkdtemp(join(tmpdir(), "recapkit-"));
    await use({
      ...{ ...usual, scratch, config: withAccess(shared, own), map: { module, run } },
      sharedPaths: ({ source }) => (isLink(source) ? [] : [source]),
    }).finally(() => rm(scratch, { recursive: true, force: true }));
  },

  async "memento eval"(config: SampleConfig, usual, own, use) {
    const { SAMPLE_MODULE: module, mapSample: run } = await import("../memento/eval/map-sample.js");
    const task = { ...usual, config, map: { module, run } };
    const { subject } = usual.servers;
    if (!subject || !("chatSettings" in subject)) return use(task);
    const { localModel } = await import("../memento/eval/local-model.js");
    const { onNotice, signal } = own;
    const local = await localModel({
      ...(subject.chatSettings as MementoEvalSettings),
      workers: subject.workers,
      onNotice,
      signal,
    });
    if (local.identity !== config.asking?.local)
      throw new RecapkitError("no_shared_storage", `Its ${subject.model} is not the file that the job was given.`);
    await use({ ...task, servers: { subject: { ...subject, chat: local.chat } } }).finally(local.close);
  },

  async "drama eval"(shared: EvalConfig, usual, own, use) {
    const { CLIP_MODULE: module, mapClip: run } = await import("../drama/eval/map-clip.js");
    const { withEmbedder } = await import("../drama/eval/embedders.js");
    if (shared.asking?.form) await requireFfmpeg();
    const config = { ...shared, scorer: { ...shared.scorer, threads: usual.threads } };
    return withEmbedder(config.scorer, { ...own, keys: workerKeys("embedder", own) }, () =>
      use({
        ...{ ...usual, config, concurrency: usual.concurrency && usual.threads, map: { module, run } },
        sharedPaths: ({ file }) => (file && "path" in file ? [file.path] : []),
      }),
    );
  },
};

export function tasksOf(own: WorkerSettings): WithTask {
  return async (spec, use) => {
    if (!Object.hasOwn(JOBS, spec.job)) throw new RecapkitError("bad_request", `There is no job "${spec.job}".`);
    const { scratch, concurrency } = spec;
    const usual = { servers: ownServers(spec, own), threads: own.threads, scratch, concurrency };
    return JOBS[spec.job](spec.config as never, usual, own, use);
  };
}
