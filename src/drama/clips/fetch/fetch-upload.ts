import type { MapContext } from "../../../jobs/job.js";
import { codeOf, type Fault, faultOf, messageOf, RowError } from "../../../support/errors.js";
import { isLink } from "../../annotations/clip.js";
import { probeVideo, type Video } from "../../video/probe.js";
import { isDeadLink } from "../download/causes.js";
import type { DownloadSettings } from "../download/options.js";
import { describeUpload, type Upload, withDownload } from "../download/uploads.js";
import { ClipSlot, type SlotSettings } from "./clip-slot.js";
import type { UploadUnit } from "./plan-uploads.js";
import { isSection, planSections } from "./sections.js";

export const FETCH_MODULE: string = import.meta.url;

export interface FetchConfig extends SlotSettings {
  retryRemoved: boolean;
  download: DownloadSettings;
}

export type ClipOutcome = "present" | "fetched" | Fault;

/**
 * Gets the clips of one upload that are not there yet. It throws only if none is there and the link may not be at
 * fault, so that a run with no network stops, and one over dead links does not.
 */
export async function fetchUpload(
  { source, clips }: UploadUnit,
  config: FetchConfig,
  _: unknown,
  context: MapContext,
): Promise<ClipOutcome[]> {
  const slots = clips.map((wanted) => new ClipSlot(wanted, config));
  const upload = new UploadFetch(source, slots, config, context);
  for (const slot of slots) if (await slot.isFilled(context)) upload.outcomes.set(slot, "present");
  try {
    if (upload.missing.length > 0) await upload.getMissing();
  } catch (error) {
    if (codeOf(error) === "rate_limited")
      for (const slot of upload.missing) slot.failed(source, { cause: "rate_limited", message: messageOf(error) });
    const fault = faultOf(error);
    const isFruitless = upload.outcomes.size === 0;
    for (const slot of upload.missing) upload.fail(slot, fault);
    if (isFruitless && isLink(source) && !isDeadLink(fault.cause)) throw error;
  }
  return slots.flatMap((slot) => upload.outcomes.get(slot) ?? []);
}

class UploadFetch {
  readonly outcomes = new Map<ClipSlot, ClipOutcome>();

  constructor(
    private readonly source: string,
    private readonly slots: readonly ClipSlot[],
    private readonly config: FetchConfig,
    private readonly context: MapContext,
  ) {}

  get missing(): ClipSlot[] {
    return this.slots.filter((slot) => !this.outcomes.has(slot));
  }

  async getMissing(): Promise<void> {
    const { source, config, context } = this;
    const removed = this.missing.map((slot) => slot.removedAt(source)).find(Boolean);
    if (removed && !config.retryRemoved) throw new RowError(removed.cause, removed.message);
    if (!isLink(source)) return this.cutAll(await probeVideo(source, context.signal), null);
    const upload = await describeUpload(source, config.download, context);
    // As from a server that cannot send part of a file. The whole upload gives the true cause, if there is one.
    if (suitsSections(config.download)) await this.cutFromSections(upload).catch(faultOf);
    if (this.missing.length > 0)
      await withDownload(upload, {}, config.download, context, (video) => this.cutAll(video, upload.title));
  }

  fail(slot: ClipSlot, { cause, message }: Fault): void {
    const { clip, repair } = slot.wanted;
    const isKept = slot.failed(this.source, { cause, message });
    if (isKept) this.context.notice(`${clip.id} keeps its earlier height and colours. ${message}`);
    const where = repair
      ? `Its repair, from ${this.source}, failed. Give drama locate another source, or --reject it. `
      : "";
    this.outcomes.set(slot, isKept ? "present" : { cause, message: where + message });
  }

  private async cutFromSections(upload: Upload): Promise<void> {
    const cuts = this.missing.map(({ wanted }) => wanted.cut);
    for (const section of planSections(cuts, upload.seconds) ?? []) {
      await withDownload(upload, { section }, this.config.download, this.context, async (video) => {
        if (!isSection({ start: video.origin, end: video.origin + video.duration }, section, upload.seconds))
          throw new RowError("wrong_length", "The section is not the one that was asked for.");
        for (const slot of this.missing.filter(({ wanted }) => wanted.cut.start < section.end)) {
          await slot.fill(video, video.origin, upload, this.context);
          this.outcomes.set(slot, "fetched");
        }
      });
    }
  }

  private async cutAll(video: Video, title: string | null): Promise<void> {
    for (const slot of this.missing) {
      try {
        await slot.fill(video, 0, { title, seconds: video.duration }, this.context);
        this.outcomes.set(slot, "fetched");
      } catch (error) {
        this.fail(slot, faultOf(error));
      }
    }
  }
}

/** ffmpeg fetches the sections. It would go around a SOCKS or HTTPS proxy, and knows no limit on its rate. */
function suitsSections({ proxy, limitRate }: DownloadSettings): boolean {
  const { ALL_PROXY, all_proxy, HTTPS_PROXY, https_proxy } = process.env;
  const isPlainProxy = !/^(?!http:)\w+:\/\//i.test(proxy ?? "");
  return !limitRate && (proxy === undefined ? !(ALL_PROXY || all_proxy || HTTPS_PROXY || https_proxy) : isPlainProxy);
}
