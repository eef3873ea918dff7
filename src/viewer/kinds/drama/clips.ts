import { readdirSync } from "node:fs";
import type { Place, Row } from "../../../datasets/rows.js";
import type { Source } from "../../../datasets/source.js";
import { CLIP_FIELDS, normaliseLink, parseClipSpan, readText } from "../../../drama/annotations/clip.js";
import { readAnnotations } from "../../../drama/annotations/read-annotations.js";
import { formatClock } from "../../../drama/annotations/times.js";
import { tryParse } from "../../../drama/annotations/try-parse.js";
import { readNotes } from "../../../drama/clips/folder/clip-notes.js";
import { normalizeNode } from "../../../drama/graph/normalize-graph.js";
import { looksLikeGraph } from "../../../drama/graph/schema.js";
import type { Summary, TableSpec } from "../../table/table-spec.js";
import type { ClipFolder } from "./clip-folder.js";
import type { ClipDetail, Shot } from "./details.js";

/** All the places in which a video dataset may describe its clips. `annotations` has a row for each question. */
interface ClipSources {
  annotations: Source[];
  /** The `clips.jsonl` that `drama build` writes, with a row for each clip. */
  listing: Source[];
  clipFolder: ClipFolder | undefined;
  graphs(): Promise<Map<string, unknown>>;
  encoding: string;
}

type ClipRow = {
  id: string;
  caption?: string;
  split?: string;
  url?: string;
  span?: Shot;
  questions?: number;
  shots?: number;
  events?: number;
  /** The text of the clip's graph events, used as the title when there is no caption. */
  eventText?: string;
  /** `present`, `missing`, or the cause of a failed download. */
  video?: string;
};

async function* clipRows(sources: ClipSources, signal: AbortSignal): AsyncGenerator<{ row: ClipRow; place: Place }> {
  const { annotations, listing, clipFolder, encoding } = sources;
  const clips = new Map<string, { row: ClipRow; place: Place }>();
  const clipOf = (id: string, place: Place): ClipRow => {
    const entry = clips.get(id) ?? { row: { id }, place };
    clips.set(id, entry);
    return entry.row;
  };
  for (const files of [annotations, listing].filter((some) => some.some(({ size }) => size > 0))) {
    for await (const found of readAnnotations(files, { encoding, signal })) {
      const id = "row" in found ? readText(found.row, CLIP_FIELDS.id) : undefined;
      if (id === undefined || !("row" in found)) continue;
      const { row, split } = found;
      const clip = clipOf(id, found.place);
      clip.caption ??= readText(row, ["caption"]);
      clip.url ??= readText(row, CLIP_FIELDS.url);
      clip.span ??= tryParse(parseClipSpan, row);
      clip.split = split;
      if (files === annotations) clip.questions = (clip.questions ?? 0) + 1;
      if (Array.isArray(row.shots)) clip.shots = row.shots.length;
    }
  }
  const hasDatasetClips = clips.size > 0;
  const place = { file: clipFolder?.path ?? "", row: 1 };
  for (const { clip: downloaded, caption, failure } of clipFolder ? readNotes(clipFolder.path) : []) {
    if (hasDatasetClips && !clips.has(downloaded.id)) continue;
    const clip = clipOf(downloaded.id, place);
    clip.caption ??= caption;
    clip.span ??= downloaded;
    clip.url = downloaded.url;
    clip.video = failure?.cause;
  }
  const graphs = await sources.graphs();
  if (!hasDatasetClips) {
    for (const name of clipFolder ? readdirSync(clipFolder.path) : [])
      if (name.endsWith(".mp4")) clipOf(name.slice(0, -4), place);
    if (clips.size === 0) for (const id of graphs.keys()) clipOf(id, place);
  }
  for (const { row, place } of clips.values()) {
    const graph = graphs.get(row.id);
    const nodes =
      looksLikeGraph(graph) && Array.isArray(graph.nodes) ? graph.nodes.filter(Boolean).map(normalizeNode) : undefined;
    const events = nodes?.filter(({ kind }) => kind === "event");
    const video = clipFolder && (clipFolder.pathOf(row.id) ? "present" : (row.video ?? "missing"));
    const eventText = events?.map(({ text }) => text).join(" ");
    yield { row: { ...row, video, events: events?.length, eventText }, place };
  }
}

function summariseClip(row: Row): Summary {
  const { id, caption, eventText, split, span, questions, shots, events, video, url } = row as ClipRow;
  const cells = { split, seconds: span && span.end - span.start, shots, questions, events, video };
  return { id, group: id, title: caption?.replace(/^<caption>/, "") ?? eventText ?? url ?? "", cells };
}

/** The table with one row per clip, merged from all sources. It is rebuilt when one of `files` changes. */
export function clipsTable(sources: ClipSources, files: string[]): TableSpec {
  return {
    name: "clips",
    label: "Clips",
    noun: "clip",
    titleLabel: "Caption",
    view: "clip",
    columns: [
      { name: "split", label: "Split", type: "category" },
      { name: "video", label: "Video", type: "category" },
      { name: "seconds", label: "Seconds", type: "count", histogram: [] },
      { name: "shots", label: "Shots", type: "count", histogram: [] },
      { name: "questions", label: "Questions", type: "count", histogram: [] },
      { name: "events", label: "Events", type: "count", histogram: [] },
    ],
    shortcuts: [
      { label: "Fewest events", query: "sort=events" },
      { label: "Fewest questions", query: "sort=questions" },
    ],
    whenEmpty: "There are no clips yet.",
    files,
    derive: (signal) => clipRows(sources, signal),
    summarise: { module: import.meta.url, run: summariseClip },
    describe({ row }): ClipDetail {
      const { id, caption = "", split, url, span } = row as ClipRow;
      const link = url === undefined ? undefined : normaliseLink(url);
      const tags = [split, link ? undefined : url, span && `${formatClock(span.start)} to ${formatClock(span.end)}`];
      return {
        videoId: id,
        caption,
        link: link ? linkAt(link, span?.start ?? 0) : null,
        tags: tags.filter((tag) => tag !== undefined),
      };
    },
  };
}

/** Returns a link that starts playing at the given second. */
export function linkAt(link: string, seconds: number): string {
  const isYouTube = link.startsWith("https://www.youtube.com/watch?");
  return `${link}${isYouTube ? "&" : "#"}t=${Math.floor(seconds)}`;
}
