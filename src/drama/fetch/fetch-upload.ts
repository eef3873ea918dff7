import type { MapContext } from "../../runs/job.js";
import { codeOf, type Fault, faultOf, messageOf, RowError } from "../../support/errors.js";
import { probeVideo, type Video } from "../../video/probe.js";
import { isLink } from "../annotations/clip.js";
import { isDeadLink } from "../download/causes.js";
import type { DownloadSettings } from "../download/options.js";
import { describeUpload, type Listing, withDownload } from "../download/uploads.js";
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
  const outcomes = new Map<ClipSlot, ClipOutcome>();
  for (const slot of slots) if (await slot.isFilled(context)) outcomes.set(slot, "present");
  const missing = (): ClipSlot[] => slots.filter((slot) => !outcomes.has(slot));
  const fail = (slot: ClipSlot, { cause, message }: Fault): void => {
    const { clip, repair } = slot.wanted;
    const isKept = slot.failed(source, { cause, message });
    if (isKept) context.notice(`${clip.id} keeps its earlier height. ${message}`);
    const where = repair
      ? `Its repair, from ${source}, failed. Give drama locate another source, or --reject it. `
      : "";
    outcomes.set(slot, isKept ? "present" : { cause, message: where + message });
  };
  const cutAll = async (video: Video, upload: Omit<Listing, "url">): Promise<void> => {
    for (const slot of missing()) {
      await slot.fill(video, 0, { ...upload, seconds: video.duration }, context).then(
        () => outcomes.set(slot, "fetched"),
        (error) => fail(slot, faultOf(error)),
      );
    }
  };

  try {
    const removed = config.retryRemoved
      ? undefined
      : missing()
          .map((slot) => slot.removedAt(source))
          .find(Boolean);
    if (removed) throw new RowError(removed.cause, removed.message);
    if (missing().length > 0 && !isLink(source))
      await cutAll(await probeVideo(source, context.signal), { title: null, seconds: null });
    if (missing().length > 0) {
      const tools: [DownloadSettings, MapContext] = [config.download, context];
      const upload = await describeUpload(source, ...tools);
      const cuts = missing().map(({ wanted }) => wanted.cut);
      try {
        for (const section of (suitsSections(config.download) && planSections(cuts, upload.seconds)) || []) {
          await withDownload(upload, { section }, tools, async (video) => {
            if (!isSection({ start: video.origin, end: video.origin + video.duration }, section, upload.seconds))
              throw new RowError("wrong_length", "The section is not the one that was asked for.");
            for (const slot of missing().filter(({ wanted }) => wanted.cut.start < section.end)) {
              await slot.fill(video, video.origin, upload, context);
              outcomes.set(slot, "fetched");
            }
          });
        }
      } catch (error) {
        // As from a server that cannot send part of a file. The whole upload gives the true cause, if there is one.
        faultOf(error);
      }
      if (missing().length > 0) await withDownload(upload, {}, tools, (video) => cutAll(video, upload));
    }
  } catch (error) {
    if (codeOf(error) === "rate_limited")
      for (const slot of missing()) slot.failed(source, { cause: "rate_limited", message: messageOf(error) });
    const fault = faultOf(error);
    const isFruitless = outcomes.size === 0;
    for (const slot of missing()) fail(slot, fault);
    if (isFruitless && isLink(source) && !isDeadLink(fault.cause)) throw error;
  }
  return slots.flatMap((slot) => outcomes.get(slot) ?? []);
}

/** ffmpeg fetches the sections. It would go around a SOCKS or HTTPS proxy, and knows no limit on its rate. */
function suitsSections({ proxy, limitRate }: DownloadSettings): boolean {
  const { ALL_PROXY, all_proxy, HTTPS_PROXY, https_proxy } = process.env;
  const isPlainProxy = !/^(?!http:)\w+:\/\//i.test(proxy ?? "");
  return !limitRate && (proxy === undefined ? !(ALL_PROXY || all_proxy || HTTPS_PROXY || https_proxy) : isPlainProxy);
}
