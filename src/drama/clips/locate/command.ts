import { join } from "node:path";
import { defineCommand, type Outcome } from "../../../jobs/command/command.js";
import { number, table, usageTable } from "../../../jobs/command/render.js";
import { shellWord } from "../../../support/shell-word.js";
import { excerpt, plural } from "../../../support/text.js";
import { locateOptions } from "./options.js";
import type { LocateReport } from "./repairs-fold.js";

const SHOWN_REPAIRS = 20;

export const command = defineCommand({
  description:
    "Find a folder's missing clips in re-uploads, and record them in its repairs.jsonl for the next drama fetch. With no candidates, it searches YouTube for each dead upload's title.",
  options: locateOptions,
  common: ["fingerprints", "query", "accept", "reject", "model"],
  async run(options) {
    const { locateClips } = await import("./locate-clips.js");
    return describeLocate(await locateClips(options), options.folder);
  },
});

/** Summarises a run for the terminal. A repair says where a missing clip was found, and a doubtful one awaits review. */
function describeLocate(report: LocateReport, folder: string): Outcome {
  const { clips, rows, repairs, usage, status, no_fingerprint: noFingerprint, no_title: untitled } = report;
  const doubtful = repairs.filter((repair) => repair.status === "doubtful");
  const shown = [...doubtful, ...repairs.filter((repair) => repair.status !== "doubtful")].slice(0, SHOWN_REPAIRS);
  const lines = shown.map(({ video_id, status, method = "", source, start, confidence }) => [
    excerpt(video_id),
    status,
    excerpt(method),
    excerpt(source, 70),
    `${start.toFixed(1)} s`,
    confidence?.toFixed(2) ?? "",
  ]);
  const file = join(folder, "repairs.jsonl");
  const counts = `${number(clips.repaired)} repaired, ${number(clips.doubtful)} doubtful, ${number(clips.not_found)} not found`;
  const failures = report.failure_examples.map(
    ({ cause, id, message }) =>
      `  ${number(report.failed_by_cause[cause])} ${cause}, first ${excerpt(id, 100)}: ${message}`,
  );
  const doubts = shown
    .slice(0, doubtful.length)
    .map(({ video_id, doubt = "" }) => `${excerpt(video_id)}: ${excerpt(doubt, 200)}`);
  const acceptCommand = `recapkit drama locate ${shellWord(folder)} --accept VIDEO_ID`;
  const hints = [
    untitled > 0 && `No title is known for ${plural(untitled, "clip")}. To search, give --query.`,
    noFingerprint > 0 &&
      `No fingerprint is known for ${plural(noFingerprint, "clip")}. Give someone's --fingerprints, or a vision --model to check captions.`,
  ];
  return {
    document: report,
    hasFaults: clips.repaired < clips.missing || rows.failed > 0 || status !== "finished",
    sections: [
      clips.missing === 0
        ? `${folder}: no clip is missing.`
        : `${folder}: ${plural(clips.missing, "clip")} missing: ${counts}. Looked in ${plural(rows.written, "video")}.`,
      lines.length > 0 && table([["Clip", "Status", "Method", "Source", "At", "Confidence"], ...lines], 4),
      repairs.length > shown.length && `All ${number(repairs.length)} are in ${file}.`,
      doubts.length > 0 && [...doubts, `Watch each, then: ${acceptCommand} (or --reject)`].join("\n"),
      rows.failed > 0 &&
        [`Could not be searched (all are in ${join(`${file}.run`, "failures.jsonl")}):`, ...failures].join("\n"),
      usage.calls > 0 && usageTable(usage),
      status === "cost_limit" && "It stopped at the cost limit. To go on, run again with a higher --max-cost.",
      hints.filter(Boolean).join("\n"),
      clips.repaired > 0 && "Next: run drama fetch again, and it cuts the repaired clips.",
    ],
  };
}
