import { plural } from "../../support/text.js";
import { assignSplits } from "./assign-splits.js";
import { canBeKept, type EarlierBuild } from "./earlier-build.js";
import { readVideoState, type VideoState, writeVideoState } from "./known-videos.js";
import type { DatasetClip } from "./layout.js";
import { listVideos, type VideoEntry } from "./list-videos.js";
import type { BuildSettings } from "./options.js";
import type { DramaBuildReport } from "./report.js";
import type { ProbedFile } from "./source-videos.js";

/** A dataset build's source videos, with their train or test splits and the clips that earlier runs made of them. */
export class VideoList {
  readonly listed: VideoEntry[];
  private readonly state: VideoState;
  /** Each planned clip's index among all clips, and its video's index in `listed`. */
  private readonly positions = new Map<string, { clip: number; video: number }>();
  private removedUrls: string[];

  /** With `isEstimate`, no video is decoded and nothing is written. */
  constructor(
    probed: readonly ProbedFile[],
    readonly earlier: EarlierBuild,
    reportedSettings: Record<string, unknown>,
    private readonly settings: BuildSettings,
    private readonly isEstimate: boolean,
  ) {
    const { out, testShare, limit = Number.POSITIVE_INFINITY } = settings;
    this.state = readVideoState(out, earlier, testShare);
    const { videos } = this.state;
    const exceedsLimit = [...earlier.clips.values()].flat().length > limit;
    const clips =
      canBeKept(earlier.report, reportedSettings) && !exceedsLimit ? earlier.clips : new Map<string, DatasetClip[]>();
    this.listed = listVideos(probed, videos, clips, settings);
    const present = new Set(this.listed.flatMap(({ source, earlier }) => [source?.known, earlier?.known]));
    const gone = videos.filter((video) => !present.has(video));
    // If a removed video returns, it must be compared with those that were added meanwhile.
    for (const video of gone) video.isSettled = false;
    this.removedUrls = gone.filter(({ hash }) => earlier.clips.get(hash)?.length).map(({ url }) => url);
  }

  /** The ids of the clips that a stopped run wrote ahead of an unfinished one. */
  get outOfTurn(): readonly string[] {
    return this.state.outOfTurn;
  }

  /** The clips of earlier runs, which are kept unless this run makes them again. */
  get earlierClips(): DatasetClip[] {
    return this.listed.flatMap(({ earlier }) => earlier?.clips ?? []);
  }

  /** The videos for the report. A changed file is listed under its old hash until its clips are replaced. */
  get videos(): DramaBuildReport["videos"] {
    return this.listed.flatMap(({ url, source, earlier }) => {
      const { hash, split } = earlier?.known ?? source?.known ?? {};
      return hash && split ? [{ url, hash, split }] : [];
    });
  }

  /** Makes the split final (`isSettled`) for the video at `index` and the next new videos, up to `seconds` of video. */
  async assignSplit(index: number, seconds: number, signal: AbortSignal): Promise<void> {
    if (this.isEstimate || this.listed[index].source?.known.isSettled !== false) return;
    let left = seconds;
    const batch = this.listed.slice(index).filter(({ source }, at) => {
      if (!source || source.known.isSettled || (at > 0 && left <= 0)) return false;
      left -= source.video.duration;
      return true;
    });
    await assignSplits(batch, this.listed, this.settings, signal);
    this.save();
  }

  /** Drops a video's earlier clips that are not among its newly planned `ids`. Returns how many were dropped. */
  dropUnplanned(index: number, ids: ReadonlySet<string>): number {
    const entry = this.listed[index];
    const before = entry.earlier?.clips ?? [];
    const clips = before.filter(({ id }) => ids.has(id));
    entry.earlier = entry.earlier && clips.length > 0 ? { ...entry.earlier, clips } : undefined;
    return before.length - clips.length;
  }

  /** Records a clip's position. The plan may run several times, and the first position stands. */
  recordPosition(id: string, video: number): void {
    if (!this.positions.has(id)) this.positions.set(id, { clip: this.positions.size, video });
  }

  positionOf(id: string): { clip: number; video: number } {
    return this.positions.get(id) as { clip: number; video: number };
  }

  /** Saves the videos' state. Call it only once the output folder is locked and this run's settings are stored there. */
  save(outOfTurn = this.state.outOfTurn): void {
    if (this.isEstimate) return;
    const [first, count] = [this.removedUrls[0], this.removedUrls.length];
    if (first) this.settings.onNotice?.(`The rows of ${plural(count, "video")}, such as ${first}, are not made again.`);
    this.removedUrls = [];
    writeVideoState(this.settings.out, { ...this.state, outOfTurn });
  }
}
