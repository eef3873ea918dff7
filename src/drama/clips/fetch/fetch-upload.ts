import type { MapContext } from "../../../jobs/job.js";
import { codeOf, type Fault, messageOf, RowError, rowFaultOrThrow } from "../../../support/errors.js";
import { isLink } from "../../annotations/clip.js";
import { probeVideo, type Video } from "../../video/probe.js";
import { isDeadLink } from "../download/failure-causes.js";
import type { DownloadSettings } from "../download/options.js";
import { describeUpload, type Upload, withDownload } from "../download/uploads.js";
import { LocalClip, type OutputSettings } from "./local-clip.js";
import type { UploadUnit } from "./plan-uploads.js";
import { isSection, planSections } from "./sections.js";

export const FETCH_MAP = { module: import.meta.url, run: fetchUpload };

export interface FetchConfig extends OutputSettings {
  retryRemoved: boolean;
  download: DownloadSettings;
}

export type ClipOutcome = "present" | "fetched" | Fault;

/**
 * Downloads one upload (a source video) and cuts its missing clips. It throws only if none of its clips is on disk and the
 * link is not known to be dead. So a run with no network stops at the failure limit, but one over many dead links goes on.
 */
export async function fetchUpload(
  { source, clips }: UploadUnit,
  config: FetchConfig,
  _: unknown,
  context: MapContext,
): Promise<ClipOutcome[]> {
  const localClips = clips.map((wanted) => new LocalClip(wanted, config));
  const upload = new UploadFetch(source, localClips, config, context);
  for (const local of localClips) if (await local.verify(context)) upload.outcomes.set(local, "present");
  try {
    if (upload.missing.length > 0) await upload.fetchMissing();
  } catch (error) {
    if (codeOf(error) === "rate_limited")
      for (const local of upload.missing)
        local.recordFailure(source, { cause: "rate_limited", message: messageOf(error) });
    const fault = rowFaultOrThrow(error);
    const hasNoClip = upload.outcomes.size === 0;
    for (const local of upload.missing) upload.fail(local, fault);
    if (hasNoClip && isLink(source) && !isDeadLink(fault.cause)) throw error;
  }
  return localClips.flatMap((local) => upload.outcomes.get(local) ?? []);
}

/** Downloads one upload, or just the time ranges (sections) with clips if that is cheaper. It tracks each clip's outcome. */
class UploadFetch {
  readonly outcomes = new Map<LocalClip, ClipOutcome>();

  constructor(
    private readonly source: string,
    private readonly localClips: readonly LocalClip[],
    private readonly config: FetchConfig,
    private readonly context: MapContext,
  ) {}

  get missing(): LocalClip[] {
    return this.localClips.filter((local) => !this.outcomes.has(local));
  }

  async fetchMissing(): Promise<void> {
    const { source, config, context } = this;
    const removed = this.missing.map((local) => local.findRemoval(source)).find(Boolean);
    if (removed && !config.retryRemoved) throw new RowError(removed.cause, removed.message);
    if (!isLink(source)) return this.cutAll(await probeVideo(source, context.signal), null);
    const upload = await describeUpload(source, config.download, context);
    // Sections fail if the server has no range requests. The full download then works, or gives the real cause.
    if (canDownloadSections(config.download)) await this.cutFromSections(upload).catch(rowFaultOrThrow);
    if (this.missing.length > 0)
      await withDownload(upload, {}, config.download, context, (video) => this.cutAll(video, upload.title));
  }

  fail(local: LocalClip, { cause, message }: Fault): void {
    const { clip, repair } = local.wanted;
    const keptOldFile = local.recordFailure(this.source, { cause, message });
    if (keptOldFile) this.context.notice(`${clip.id} keeps its earlier height and colours. ${message}`);
    const advice = `Its repair, from ${this.source}, failed. Give drama locate another source, or --reject it. `;
    this.outcomes.set(local, keptOldFile ? "present" : { cause, message: repair ? advice + message : message });
  }

  private async cutFromSections(upload: Upload): Promise<void> {
    const cuts = this.missing.map(({ wanted }) => wanted.cut);
    for (const section of planSections(cuts, upload.seconds) ?? []) {
      await withDownload(upload, { section }, this.config.download, this.context, async (video) => {
        if (!isSection({ start: video.origin, end: video.origin + video.duration }, section, upload.seconds))
          throw new RowError("wrong_length", "The section is not the one that was asked for.");
        for (const local of this.missing.filter(({ wanted }) => wanted.cut.start < section.end)) {
          await local.cutFrom(video, video.origin, upload, this.context);
          this.outcomes.set(local, "fetched");
        }
      });
    }
  }

  private async cutAll(video: Video, title: string | null): Promise<void> {
    for (const local of this.missing) {
      try {
        await local.cutFrom(video, 0, { title, seconds: video.duration }, this.context);
        this.outcomes.set(local, "fetched");
      } catch (error) {
        this.fail(local, rowFaultOrThrow(error));
      }
    }
  }
}

/** Sections are downloaded by ffmpeg, which would bypass a SOCKS or HTTPS proxy and ignore `--limit-rate`. */
function canDownloadSections({ proxy, limitRate }: DownloadSettings): boolean {
  const { ALL_PROXY, all_proxy, HTTPS_PROXY, https_proxy } = process.env;
  const isHttpProxy = !/^(?!http:)\w+:\/\//i.test(proxy ?? "");
  return !limitRate && (proxy === undefined ? !(ALL_PROXY || all_proxy || HTTPS_PROXY || https_proxy) : isHttpProxy);
}
