import type { AskModel } from "../../../jobs/calls/model-query.js";
import type { MapContext } from "../../../jobs/job.js";
import { type Fault, rowFaultOrThrow } from "../../../support/errors.js";
import { type Clip, isLink } from "../../annotations/clip.js";
import { type Fingerprint, fingerprintSeconds } from "../../video/fingerprint/fingerprint.js";
import { searchVideo, type VideoMatch } from "../../video/fingerprint/search.js";
import { probeVideo, type Video } from "../../video/probe.js";
import type { DownloadSettings } from "../download/options.js";
import { describeUpload, type Listing, withDownload } from "../download/uploads.js";
import { type CaptionCheckConfig, checkCaption } from "./caption-check.js";
import { type Finding, gradeMatch } from "./finding.js";
import { placeBySiblings, type Sibling } from "./place-by-siblings.js";

export const SEARCH_MAP = { module: import.meta.url, run: searchCandidate };

export interface SoughtClip {
  clip: Clip;
  /** If false, the clip is only a sibling: where it is found shows where the missing clips of its video should be. */
  isMissing: boolean;
  fingerprint?: Fingerprint;
  caption?: string;
}

/** An original video whose clips could not all be downloaded. */
export interface LostUpload extends Listing {
  clips: SoughtClip[];
}

/** The unit of work: one video that may be a re-upload, and the uploads to look for in it. */
export interface Candidate {
  /** A link, or an absolute path. */
  source: string;
  /** A local file's size and modification time, so that a changed file is searched again. */
  stamp: string | null;
  uploads: LostUpload[];
}

export interface SearchConfig {
  download: DownloadSettings;
  captionCheck: CaptionCheckConfig | undefined;
  /** A clip with no other evidence is checked this many seconds after its original start. */
  offset: number;
}

export interface SearchResult {
  findings: { clip: Clip; finding: Finding }[];
  /** Set if a caption check failed. The findings of the other methods are still valid. */
  fault?: Fault;
}

/** Caption checks cost money, so they stop after this many misses in an upload that has had no match. */
const MISSES_TO_GIVE_UP = 2;

/** Looks for missing clips in one video: by picture fingerprint, then by siblings, then by asking a model about captions. */
export async function searchCandidate(
  { source, uploads }: Candidate,
  config: SearchConfig,
  ask: AskModel | undefined,
  context: MapContext,
): Promise<SearchResult> {
  const search = async (video: Video): Promise<SearchResult> => {
    const known = uploads.flatMap(({ clips }) => clips.flatMap(({ fingerprint }) => fingerprint ?? []));
    const matches = known.length > 0 ? await searchVideo(video, known, context.signal) : [];
    const matchByFingerprint = new Map(known.map((fingerprint, index) => [fingerprint, matches[index]]));
    const result: SearchResult = { findings: [] };
    for (const upload of uploads) {
      try {
        for await (const found of placeClips(upload, video, matchByFingerprint, config, ask, context.signal))
          result.findings.push(found);
      } catch (error) {
        result.fault ??= rowFaultOrThrow(error);
      }
    }
    return result;
  };
  if (!isLink(source)) return search(await probeVideo(source, context.signal));
  const upload = await describeUpload(source, config.download, context);
  return withDownload(upload, { isSilent: true }, config.download, context, search);
}

async function* placeClips(
  upload: LostUpload,
  video: Video,
  matchByFingerprint: Map<Fingerprint, VideoMatch | undefined>,
  { captionCheck, offset }: SearchConfig,
  ask: AskModel | undefined,
  signal: AbortSignal,
): AsyncGenerator<SearchResult["findings"][number]> {
  const byFingerprint = (fingerprint: Fingerprint): Finding | undefined => {
    const match = matchByFingerprint.get(fingerprint);
    return match && gradeMatch(match, { clip: fingerprintSeconds(fingerprint), video: video.duration });
  };
  const siblings = upload.clips.flatMap(({ clip, fingerprint }): Sibling[] => {
    const finding = fingerprint && byFingerprint(fingerprint);
    return finding && !finding.doubt ? [{ clip, offset: finding.start - clip.start }] : [];
  });
  const unsure: { clip: Clip; caption: string; start: number; inferred: Finding | undefined }[] = [];
  for (const { clip, fingerprint, caption } of upload.clips.filter(({ isMissing }) => isMissing)) {
    const inferred = placeBySiblings(clip, siblings, { original: upload.seconds, candidate: video.duration });
    const finding = fingerprint ? byFingerprint(fingerprint) : inferred;
    const start = inferred?.start ?? clip.start + offset;
    const fits = start >= 0 && start + clip.end - clip.start <= video.duration + 1;
    if (!fingerprint && caption && captionCheck && fits && (!inferred || inferred.doubt))
      unsure.push({ clip, caption, start, inferred });
    else if (finding) yield { clip, finding };
  }

  if (!captionCheck || !ask) return;
  let misses = 0;
  let hasMatched = false;
  for (const { clip, caption, start, inferred } of unsure) {
    if (misses >= MISSES_TO_GIVE_UP && !hasMatched && !inferred) continue;
    const span = { start, end: Math.min(video.duration, start + clip.end - clip.start) };
    const finding = await checkCaption(video, span, caption, { ...captionCheck, ask, signal });
    hasMatched ||= finding !== undefined;
    if (!finding) misses++;
    else yield { clip, finding: { ...finding, evidence: { ...inferred?.evidence, ...finding.evidence } } };
  }
}
