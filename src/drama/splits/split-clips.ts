import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { RowName } from "../../jobs/job.js";
import { readReport } from "../../jobs/state/status.js";
import { CLIP_FIELDS, type Clip, clipFileName, clipOf, isSafeId, spanOf, textIn } from "../annotations/clip.js";
import { findClipFoldersFor, homesOf } from "../annotations/find-dataset.js";
import { ifUsable } from "../annotations/if-usable.js";
import type { AnnotationRow } from "../annotations/read-annotations.js";
import { findAppliedRepairs, readRepairs, sourceOf } from "../clips/folder/repairs-file.js";
import { dramaBuild } from "../dataset/definition.js";
import type { DramaBuildReport } from "../dataset/report.js";
import type { Span } from "../video/cut.js";
import { uploadKey } from "./upload-key.js";

/** A clip of one split, with all that tells what it shows. It is named after its first row. */
export interface SplitClip extends RowName {
  videoId: string;
  split: string;
  /** Where its file should be. Two datasets may use one id for two clips. */
  folders: string[];
  file: string | undefined;
  /** Each place in an upload that its rows or its repair give. */
  stretches: (Span & { upload: string })[];
}

/** Gathers the clips of rows of any split. A row that has faults still gives what it can. */
export class SplitClips {
  private readonly clips = new Map<string, SplitClip & { cut: Clip | undefined }>();
  private readonly ofFile = new Map<string, { folders: string[]; hashes: Map<string, string> }>();
  private readonly stretchesSeen = new Set<string>();
  /** By the key of a video's name, its content in each build that has one of that name. */
  private readonly contents = new Map<string, Set<string>>();

  constructor(private readonly settings: { input: string[]; clips?: string }) {}

  add(annotation: AnnotationRow): void {
    const { id, place, row, split } = annotation;
    const { folders, hashes } = this.homeOf(place.file);
    const [key, videoId] = [this.keyOf(annotation), textIn(row, CLIP_FIELDS.id) ?? id];
    const identity = { id, place, videoId, split, folders };
    const clip = this.clips.get(key) ?? { ...identity, file: fileOf(videoId, folders), stretches: [], cut: undefined };
    this.clips.set(key, clip);
    clip.cut ??= ifUsable(clipOf, row);
    const [url, span] = [textIn(row, CLIP_FIELDS.url), ifUsable(spanOf, row)];
    const seen = JSON.stringify([key, url, span]);
    if (!url || !span || this.stretchesSeen.has(seen)) return;
    this.stretchesSeen.add(seen);
    const name = uploadKey(url);
    clip.stretches.push({ ...span, upload: hashes.get(name) ?? name });
  }

  of(annotation: AnnotationRow): SplitClip | undefined {
    return this.clips.get(this.keyOf(annotation));
  }

  /** Call it once, after the last row. */
  async finish(): Promise<SplitClip[]> {
    const clips = [...this.clips.values()];
    // Rows that were copied out of a build have only the name.
    for (const { stretches } of clips)
      stretches.push(
        ...stretches.flatMap((one) => [...(this.contents.get(one.upload) ?? [])].map((upload) => ({ ...one, upload }))),
      );
    for (const folder of new Set([...this.ofFile.values()].flatMap(({ folders }) => folders))) {
      const repairs = await readRepairs(folder);
      const own = repairs.length > 0 ? clips.filter(({ folders }) => folders.includes(folder)) : [];
      const cuts = own.flatMap(({ cut }) => cut ?? []);
      const applied = findAppliedRepairs(cuts, repairs);
      for (const { cut, stretches } of own) {
        const repair = cut && applied.get(cut.id);
        if (!repair) continue;
        const { start } = repair;
        stretches.push({ upload: uploadKey(sourceOf(repair, folder)), start, end: start + cut.end - cut.start });
      }
    }
    return clips;
  }

  private keyOf({ row, split, place }: AnnotationRow): string {
    return JSON.stringify([split, this.homeOf(place.file).folders, textIn(row, CLIP_FIELDS.id) ?? place]);
  }

  /** Two builds may each have an `ep1.mp4`, so a build's videos go by their content. */
  private homeOf(file: string): { folders: string[]; hashes: Map<string, string> } {
    const known = this.ofFile.get(file);
    if (known) return known;
    const folders = findClipFoldersFor(file, this.settings).map((folder) => resolve(folder));
    const report = homesOf(file)
      .map(readReport)
      .find((found) => found?.job === dramaBuild.name) as DramaBuildReport | undefined;
    const hashes = new Map(report?.videos?.map(({ url, hash }) => [uploadKey(url), hash]));
    for (const [name, hash] of hashes) this.contents.set(name, (this.contents.get(name) ?? new Set()).add(hash));
    this.ofFile.set(file, { folders, hashes });
    return { folders, hashes };
  }
}

function fileOf(videoId: string, folders: string[]): string | undefined {
  return (isSafeId(videoId) ? folders : [])
    .map((folder) => resolve(folder, clipFileName(videoId)))
    .find((path) => {
      const info = statSync(path, { throwIfNoEntry: false });
      return info?.isFile() && info.size > 0;
    });
}
