import { relative, resolve } from "node:path";
import type { RowName } from "../../jobs/job.js";
import type { Fault } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import { type KnownVideo, newVideo } from "./known-videos.js";
import type { DatasetClip } from "./layout.js";
import type { Probed, SourceVideo } from "./source-videos.js";

/** A file of the input, or a video of the folder that has gone from it. */
export interface Listed extends RowName {
  url: string;
  /** Absent where there is no video to cut, and then it has a fault or is skipped. */
  source?: SourceVideo & { known: KnownVideo };
  fault?: Fault;
  skip?: string;
  /** The folder's clips from this video, or from the one that its file held before. They stay until others replace them. */
  earlier?: { known: KnownVideo; clips: DatasetClip[] };
}

/** Matches files with the folder's videos, first by content and then by place. New videos are added to `known`. */
export function listVideos(
  probed: readonly Probed[],
  known: KnownVideo[],
  clips: ReadonlyMap<string, DatasetClip[]>,
  { out, overwrite }: { out: string; overwrite: boolean },
): Listed[] {
  const pathOf = ({ place }: RowName): string => relative(resolve(out), resolve(place.file));
  const byHash = new Map(known.map((video) => [video.hash, video]));
  const isAt = (video: KnownVideo | undefined, file: Probed): boolean =>
    video !== undefined && (video.path === undefined ? video.url === file.url : video.path === pathOf(file));

  // Of a video's copies, the one that the folder was built from stays in use.
  const chosen = new Map<string, Probed>();
  for (const file of probed.filter((one) => "hash" in one)) {
    const [video, first] = [byHash.get(file.hash), chosen.get(file.hash)];
    if (!first || (isAt(video, file) && !isAt(video, first))) chosen.set(file.hash, file);
  }
  const gone = known.filter(({ hash }) => !chosen.has(hash));
  const earlierOf = (video: KnownVideo | undefined): Listed["earlier"] => {
    const own = video && clips.get(video.hash);
    return own?.length ? { known: video as KnownVideo, clips: own } : undefined;
  };

  const listed = probed.map((file): Listed => {
    const { id, place, url } = file;
    const before = gone.filter((video) => isAt(video, file));
    const replaced = before.map(earlierOf).find(Boolean);
    if ("fault" in file) return { id, place, url, fault: file.fault, earlier: replaced };
    if (chosen.get(file.hash) !== file) return { id, place, url, skip: "duplicate_video" };
    // A file that was fetched or encoded again has other bytes, but the same story.
    const video = byHash.get(file.hash) ?? { ...newVideo(file.hash, url), split: before.at(-1)?.split };
    if (!byHash.has(file.hash)) known.push(video);
    Object.assign(video, { url, path: pathOf(file) });
    return { id, place, url, source: { ...file, known: video }, earlier: earlierOf(video) ?? replaced };
  });

  // A missing video keeps its turn, so that its rows stay where they are.
  let after = -1;
  for (const hash of clips.keys()) {
    const earlier = earlierOf(byHash.get(hash));
    const at = listed.findIndex((one) => one.earlier?.known.hash === hash);
    if (at >= 0) after = at;
    else if (earlier && !overwrite) listed.splice(++after, 0, missing(earlier, listed, out));
  }
  return listed;
}

function missing(earlier: NonNullable<Listed["earlier"]>, others: readonly Listed[], out: string): Listed {
  const { known, clips } = earlier;
  // Two videos with one url would pass for the same footage.
  const url = others.some((other) => other.url === known.url) ? `${known.hash}/${known.url}` : known.url;
  const message = `It is no longer in the input. Put it back, or add --overwrite to remove its ${plural(clips.length, "clip")}.`;
  const file = known.path === undefined ? known.url : resolve(out, known.path);
  return { id: url, url, place: { file, row: 1 }, fault: { cause: "missing_video", message }, earlier };
}
