import { relative, resolve } from "node:path";
import type { RowRef } from "../../jobs/job.js";
import type { Fault } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import { type KnownVideo, newVideo } from "./known-videos.js";
import type { DatasetClip } from "./layout.js";
import type { ProbedFile, SourceVideo } from "./source-videos.js";

/** A file of the input, or a video from an earlier run that is no longer in the input. */
export interface VideoEntry extends RowRef {
  url: string;
  /** Absent if there is no video to cut. The entry then has a `fault` or a `skip` reason. */
  source?: SourceVideo & { known: KnownVideo };
  fault?: Fault;
  skip?: string;
  /** Clips that earlier runs made from this video, or from an older version of its file. They stay until replaced. */
  earlier?: EarlierClips;
}

type EarlierClips = { known: KnownVideo; clips: DatasetClip[] };

/** Matches input files to the videos `known` from earlier runs, by content hash and then by path. New ones join `known`. */
export function listVideos(
  probed: readonly ProbedFile[],
  known: KnownVideo[],
  clips: ReadonlyMap<string, DatasetClip[]>,
  { out, overwrite }: { out: string; overwrite: boolean },
): VideoEntry[] {
  const pathOf = ({ place }: RowRef): string => relative(resolve(out), resolve(place.file));
  const byHash = new Map(known.map((video) => [video.hash, video]));
  const hasPathOf = (video: KnownVideo | undefined, file: ProbedFile): boolean =>
    video !== undefined && (video.path === undefined ? video.url === file.url : video.path === pathOf(file));

  // Among duplicate files, the one that the folder was built from is preferred.
  const chosen = new Map<string, ProbedFile>();
  for (const file of probed.filter((entry) => "hash" in entry)) {
    const [video, first] = [byHash.get(file.hash), chosen.get(file.hash)];
    if (!first || (hasPathOf(video, file) && !hasPathOf(video, first))) chosen.set(file.hash, file);
  }
  const gone = known.filter(({ hash }) => !chosen.has(hash));
  const earlierOf = (video: KnownVideo | undefined): EarlierClips | undefined => {
    const earlierClips = video && clips.get(video.hash);
    return earlierClips?.length ? { known: video as KnownVideo, clips: earlierClips } : undefined;
  };

  const listed = probed.map((file): VideoEntry => {
    const { id, place, url } = file;
    const before = gone.filter((video) => hasPathOf(video, file));
    const replaced = before.map(earlierOf).find(Boolean);
    if ("fault" in file) return { id, place, url, fault: file.fault, earlier: replaced };
    if (chosen.get(file.hash) !== file) return { id, place, url, skip: "duplicate_video" };
    // A re-encoded file has a new hash but the same story, so it inherits the split of the file that it replaced.
    const video = byHash.get(file.hash) ?? { ...newVideo(file.hash, url), split: before.at(-1)?.split };
    if (!byHash.has(file.hash)) known.push(video);
    Object.assign(video, { url, path: pathOf(file) });
    return { id, place, url, source: { ...file, known: video }, earlier: earlierOf(video) ?? replaced };
  });

  // A missing video keeps its position in the list, so that its rows stay in order.
  let after = -1;
  for (const hash of clips.keys()) {
    const earlier = earlierOf(byHash.get(hash));
    const at = listed.findIndex((entry) => entry.earlier?.known.hash === hash);
    if (at >= 0) after = at;
    else if (earlier && !overwrite) listed.splice(++after, 0, missingVideoEntry(earlier, listed, out));
  }
  return listed;
}

function missingVideoEntry(earlier: EarlierClips, others: readonly VideoEntry[], out: string): VideoEntry {
  const { known, clips } = earlier;
  // The url is made unique, since two videos with one url would be taken for one video.
  const url = others.some((other) => other.url === known.url) ? `${known.hash}/${known.url}` : known.url;
  const message = `It is no longer in the input. Put it back, or add --overwrite to remove its ${plural(clips.length, "clip")}.`;
  const file = known.path === undefined ? known.url : resolve(out, known.path);
  return { id: url, url, place: { file, row: 1 }, fault: { cause: "missing_video", message }, earlier };
}
