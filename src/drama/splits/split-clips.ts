import { resolve } from "node:path";
import type { RowRef } from "../../jobs/job.js";
import { readReport } from "../../jobs/state/status.js";
import { CLIP_FIELDS, type Clip, parseClip, parseClipSpan, readText } from "../annotations/clip.js";
import { type ClipSource, datasetFoldersOf, findClipFile, findClipFoldersFor } from "../annotations/find-dataset.js";
import type { AnnotationRow } from "../annotations/read-annotations.js";
import { tryParse } from "../annotations/try-parse.js";
import { findAppliedRepairs, readRepairs, resolveSource } from "../clips/folder/repairs-file.js";
import { dramaBuild } from "../dataset/definition.js";
import type { DramaBuildReport } from "../dataset/report.js";
import type { Span } from "../video/cut.js";
import { uploadKey } from "./upload-key.js";

/**
 * A clip of one dataset split, with all that can show it to be in another split too. `id` and `place` are its first row's.
 */
export interface SplitClip extends RowRef {
  videoId: string;
  split: string;
  /** The folders that may hold its file. Two datasets may use one id for different clips. */
  folders: string[];
  file: string | undefined;
  /** Its spans in source videos ("uploads"), by its rows or by its "repair", a replacement source for a dead link. */
  uploadSpans: (Span & { upload: string })[];
}

/** Collects the clips of rows from all splits. A faulty row still contributes the fields that can be parsed. */
export class SplitClipCollector {
  /** `cut` is the link and times that a clip's rows give, by which its repair is looked up. */
  private readonly clips = new Map<string, SplitClip & { cut?: Clip }>();
  private readonly datasetByFile = new Map<string, { folders: string[]; hashes: Map<string, string> }>();
  private readonly seenSpans = new Set<string>();
  /** Maps a video file's name to the content hashes that it has in each built dataset. */
  private readonly hashesByName = new Map<string, Set<string>>();

  constructor(private readonly settings: ClipSource) {}

  add(annotation: AnnotationRow): void {
    const { id, place, row, split } = annotation;
    const { folders, hashes } = this.datasetOf(place.file);
    const [key, videoId] = [this.keyOf(annotation), readText(row, CLIP_FIELDS.id) ?? id];
    const identity = { id, place, videoId, split, folders };
    const clip = this.clips.get(key) ?? { ...identity, file: findClipFile(videoId, folders), uploadSpans: [] };
    this.clips.set(key, clip);
    clip.cut ??= tryParse(parseClip, row);
    const [url, span] = [readText(row, CLIP_FIELDS.url), tryParse(parseClipSpan, row)];
    const seen = JSON.stringify([key, url, span]);
    if (!url || !span || this.seenSpans.has(seen)) return;
    this.seenSpans.add(seen);
    const name = uploadKey(url);
    clip.uploadSpans.push({ ...span, upload: hashes.get(name) ?? name });
  }

  get(annotation: AnnotationRow): SplitClip | undefined {
    return this.clips.get(this.keyOf(annotation));
  }

  /** Returns the clips, with the spans of their repairs added. Call it once, after the last row. */
  async finish(): Promise<SplitClip[]> {
    const clips = [...this.clips.values()];
    // Rows that were copied out of a built dataset know their video only by name, so its hashes are added.
    for (const { uploadSpans } of clips)
      for (const span of [...uploadSpans])
        for (const upload of this.hashesByName.get(span.upload) ?? []) uploadSpans.push({ ...span, upload });
    for (const folder of new Set([...this.datasetByFile.values()].flatMap(({ folders }) => folders))) {
      const repairs = await readRepairs(folder);
      const own = repairs.length > 0 ? clips.filter(({ folders }) => folders.includes(folder)) : [];
      const cuts = own.flatMap(({ cut }) => cut ?? []);
      const applied = findAppliedRepairs(cuts, repairs);
      for (const { cut, uploadSpans } of own) {
        const repair = cut && applied.get(cut.id);
        if (!repair) continue;
        const { start } = repair;
        uploadSpans.push({ upload: uploadKey(resolveSource(repair, folder)), start, end: start + cut.end - cut.start });
      }
    }
    return clips;
  }

  private keyOf({ row, split, place }: AnnotationRow): string {
    return JSON.stringify([split, this.datasetOf(place.file).folders, readText(row, CLIP_FIELDS.id) ?? place]);
  }

  /** A file's clip folders and video hashes. Videos go by hash, since two datasets may each have an `ep1.mp4`. */
  private datasetOf(file: string): { folders: string[]; hashes: Map<string, string> } {
    const known = this.datasetByFile.get(file);
    if (known) return known;
    const folders = findClipFoldersFor(file, this.settings).map((folder) => resolve(folder));
    const report = datasetFoldersOf(file)
      .map(readReport)
      .find((found) => found?.job === dramaBuild.name) as DramaBuildReport | undefined;
    const hashes = new Map(report?.videos?.map(({ url, hash }) => [uploadKey(url), hash]));
    for (const [name, hash] of hashes)
      this.hashesByName.set(name, (this.hashesByName.get(name) ?? new Set()).add(hash));
    this.datasetByFile.set(file, { folders, hashes });
    return { folders, hashes };
  }
}
