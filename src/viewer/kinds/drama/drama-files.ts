import { existsSync } from "node:fs";
import { join } from "node:path";
import { readRows } from "../../../datasets/read-rows.js";
import { fileSource, type Source } from "../../../datasets/source.js";
import { CLIPS_FOLDER, isCompanionFile } from "../../../drama/annotations/find-dataset.js";
import { REPAIRS_FILE } from "../../../drama/clips/folder/repairs-file.js";
import { CLIPS_FILE } from "../../../drama/dataset/card.js";
import { dramaBuild } from "../../../drama/dataset/definition.js";
import { GRAPHS_FILE, readGraphs } from "../../../drama/graph/graph-files.js";
import { dramaGraph } from "../../../drama/graph/job/definition.js";
import { isWithin } from "../../../jobs/output/output-folder.js";
import { statePath } from "../../../jobs/state/state-folder.js";
import { cacheUntilChanged } from "../../folders/cache-until-changed.js";
import { type Folder, readStatusIfAny } from "../../folders/folder.js";
import { ClipFolder } from "./clip-folder.js";
import type { Shot } from "./details.js";

export function asSources(files: readonly string[]): Source[] {
  return files.map((name) => fileSource(name));
}

/** Finds and reads a video dataset's files: annotations (questions), clips, `clips.jsonl` and scene graphs. */
export class DramaFiles {
  private opened: ClipFolder | undefined;

  constructor(private readonly folder: Folder) {}

  /** Undefined until the folder of clips exists. A dataset's `clips` may be a symlink to another disk. */
  get clipFolder(): ClipFolder | undefined {
    const { path, input, settings } = this.folder;
    const isClipFolder = path === input && [statePath(path, "clips"), join(path, REPAIRS_FILE)].some(existsSync);
    const found = isClipFolder ? path : (settings.clips ?? join(path, CLIPS_FOLDER));
    if (existsSync(found)) this.opened ??= new ClipFolder(found);
    return this.opened;
  }

  async annotations(): Promise<string[]> {
    const { folder, clipFolder } = this;
    const job = (await readStatusIfAny(folder.input))?.job;
    // The only job that writes annotations is `drama build`, whose `full` subfolder appears when it has finished.
    if (job === dramaBuild.name ? !folder.published("full") : job !== undefined) return [];
    const graphs = await this.graphFiles();
    const isNotAnnotations = (file: string): boolean =>
      isCompanionFile(file) ||
      graphs.some((own) => isWithin(file, own)) ||
      (!!clipFolder && isWithin(file, clipFolder.path) && clipFolder.path !== folder.path);
    return (await folder.dataFiles({ preferredConfig: job && "full" })).filter((file) => !isNotAnnotations(file));
  }

  listing(): string[] {
    const file = this.folder.published(CLIPS_FILE) ?? this.folder.staged(CLIPS_FILE);
    return file ? [file] : [];
  }

  async graphFiles(): Promise<string[]> {
    const { folder } = this;
    if (folder.settings.graphs.length > 0) return folder.settings.graphs;
    const isInputAGraphFile =
      folder.input !== folder.path &&
      (isCompanionFile(folder.input) || (await readStatusIfAny(folder.input))?.job === dramaGraph.name);
    const file = folder.ifPresent(isInputAGraphFile ? folder.input : join(folder.path, GRAPHS_FILE));
    return file ? [file] : [];
  }

  readonly graphs: () => Promise<Map<string, unknown>> = cacheUntilChanged(
    () => this.graphFiles(),
    (files) => readGraphs(files, { encoding: "utf-8" }),
  );

  /** The shots that a build detected, by video id. */
  readonly shots: () => Promise<Map<string, Shot[]>> = cacheUntilChanged(
    async () => this.listing(),
    async (files) => {
      const shots = new Map<string, Shot[]>();
      for await (const found of readRows(asSources(files), { encoding: "utf-8", expected: ["video_id"] }))
        if ("row" in found && Array.isArray(found.row.shots)) shots.set(String(found.row.video_id), found.row.shots);
      return shots;
    },
  );

  close(): void {
    this.opened?.close();
  }
}
