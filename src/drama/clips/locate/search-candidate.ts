import type { Ask } from "../../../jobs/calls/question.js";
import type { MapContext } from "../../../jobs/job.js";
import { type Fault, faultOf } from "../../../support/errors.js";
import { type Clip, isLink } from "../../annotations/clip.js";
import { type Fingerprint, fingerprintSeconds } from "../../video/fingerprint/fingerprint.js";
import { type Sighting, searchVideo } from "../../video/fingerprint/search.js";
import { probeVideo, type Video } from "../../video/probe.js";
import type { DownloadSettings } from "../download/options.js";
import { describeUpload, withDownload } from "../download/uploads.js";
import { checkCaption, type Looker } from "./caption-check.js";
import { type Finding, findingOfSighting } from "./finding.js";
import { findingOfSiblings, type Sibling } from "./siblings.js";

export const SEARCH_MODULE: string = import.meta.url;

export interface SoughtClip {
  clip: Clip;
  /** Otherwise it is sought only as a sibling. */
  isMissing: boolean;
  fingerprint?: Fingerprint;
  caption?: string;
}

/** An upload that has missing clips. */
export interface LostUpload {
  url: string;
  title: string | null;
  seconds: number | null;
  clips: SoughtClip[];
}

export interface Candidate {
  /** A link, or an absolute path. */
  source: string;
  /** Changes when a file does. */
  stamp: string | null;
  uploads: LostUpload[];
}

export interface SearchConfig {
  download: DownloadSettings;
  looker: Looker | undefined;
  /** Where a clip with no other clue is tried: this much later than in the original. */
  offset: number;
}

export interface Searched {
  findings: { clip: Clip; finding: Finding }[];
  /** A caption check failed. What the other methods found still stands. */
  fault?: Fault;
}

/** After so many clips of an upload are not where they should be, the rest are not worth paying for. */
const MISSES_TO_GIVE_UP = 2;

/** Looks for missing clips in one video: by fingerprint, then by siblings, then by caption. */
export async function searchCandidate(
  { source, uploads }: Candidate,
  config: SearchConfig,
  ask: Ask | undefined,
  context: MapContext,
): Promise<Searched> {
  const search = async (video: Video): Promise<Searched> => {
    const known = uploads.flatMap(({ clips }) => clips.flatMap(({ fingerprint }) => fingerprint ?? []));
    const sightings = known.length > 0 ? await searchVideo(video, known, context.signal) : [];
    const seen = new Map(known.map((fingerprint, index) => [fingerprint, sightings[index]]));
    const searched: Searched = { findings: [] };
    for (const upload of uploads) {
      try {
        for await (const found of placeClips(upload, video, seen, config, ask, context.signal))
          searched.findings.push(found);
      } catch (error) {
        searched.fault ??= faultOf(error);
      }
    }
    return searched;
  };
  if (!isLink(source)) return search(await probeVideo(source, context.signal));
  const upload = await describeUpload(source, config.download, context);
  return withDownload(upload, { isSilent: true }, config.download, context, search);
}

async function* placeClips(
  upload: LostUpload,
  video: Video,
  seen: Map<Fingerprint, Sighting | undefined>,
  { looker, offset }: SearchConfig,
  ask: Ask | undefined,
  signal: AbortSignal,
): AsyncGenerator<Searched["findings"][number]> {
  const byFingerprint = (fingerprint: Fingerprint): Finding | undefined =>
    findingOfSighting(seen.get(fingerprint), { clip: fingerprintSeconds(fingerprint), video: video.duration });
  const siblings = upload.clips.flatMap(({ clip, fingerprint }): Sibling[] => {
    const finding = fingerprint && byFingerprint(fingerprint);
    return finding && !finding.doubt ? [{ clip, offset: finding.start - clip.start }] : [];
  });
  const unsure: { clip: Clip; caption: string; start: number; inferred: Finding | undefined }[] = [];
  for (const { clip, fingerprint, caption } of upload.clips.filter(({ isMissing }) => isMissing)) {
    const inferred = findingOfSiblings(clip, siblings, { original: upload.seconds, candidate: video.duration });
    const finding = fingerprint ? byFingerprint(fingerprint) : inferred;
    const start = inferred?.start ?? clip.start + offset;
    const fits = start >= 0 && start + clip.end - clip.start <= video.duration + 1;
    if (!fingerprint && caption && looker && fits && (!inferred || inferred.doubt))
      unsure.push({ clip, caption, start, inferred });
    else if (finding) yield { clip, finding };
  }

  if (!looker || !ask) return;
  let misses = 0;
  let hasMatched = false;
  for (const { clip, caption, start, inferred } of unsure) {
    if (misses >= MISSES_TO_GIVE_UP && !hasMatched && !inferred) continue;
    const span = { start, end: Math.min(video.duration, start + clip.end - clip.start) };
    const finding = await checkCaption(video, span, caption, { ...looker, ask, signal });
    hasMatched ||= finding !== undefined;
    if (!finding) misses++;
    else yield { clip, finding: { ...finding, evidence: { ...inferred?.evidence, ...finding.evidence } } };
  }
}
