import { statSync } from "node:fs";
import { join } from "node:path";
import type { RowReview } from "../../../datasets/review/decisions.js";
import type { Row } from "../../../datasets/rows.js";
import { isLink, normaliseLink } from "../../../drama/annotations/clip.js";
import { formatClock } from "../../../drama/annotations/times.js";
import { dramaFetch } from "../../../drama/clips/fetch/definition.js";
import { readNote, rejectClipFile, restoreClipFile } from "../../../drama/clips/folder/clip-notes.js";
import {
  isApplied,
  REPAIRS_FILE,
  type Repair,
  readRepairs,
  repairKey,
  resolveSource,
  writeRepairs,
} from "../../../drama/clips/folder/repairs-file.js";
import { dramaLocate } from "../../../drama/clips/locate/definition.js";
import { isVideoName } from "../../../drama/video/find-videos.js";
import { HttpError } from "../../../http/errors.js";
import { isWithin } from "../../../jobs/output/output-folder.js";
import { isLocked } from "../../../jobs/state/lock.js";
import { STATE_FOLDER } from "../../../jobs/state/state-folder.js";
import { runFolderOf } from "../../../jobs/state/status.js";
import { shortHashOf } from "../../../support/hash.js";
import type { Summary, TableSpec } from "../../table/table-spec.js";
import { textOf } from "../fields.js";
import { linkAt } from "./clips.js";
import type { RepairDetail } from "./details.js";

const reviewKey = (repair: Repair): string => shortHashOf([repair.video_id, repairKey(repair)]);

function summariseRepair(row: Row): Summary {
  const repair = row as unknown as Repair;
  const { video_id, source, status, method, confidence, doubt } = repair;
  const cells = { status, method, confidence };
  return { id: video_id, title: doubt ? `${source}: ${doubt}` : source, key: reviewKey(repair), cells };
}

/** Returns a re-upload's path only if it is a local video inside one of `roots`, the paths given to the viewer. */
export function servablePath(repair: Repair, clipsDir: string, roots: readonly string[]): string | undefined {
  const path = resolveSource(repair, clipsDir);
  const isServable = !isLink(path) && isVideoName(path) && roots.some((place) => isWithin(path, place));
  return isServable && statSync(path).isFile() ? path : undefined;
}

/** The table of repairs: re-uploads found for missing clips. Verdicts update `repairs.jsonl`, which the fetch job reads. */
export function repairsTable(clipsDir: string, roots: readonly string[]): TableSpec {
  const file = join(clipsDir, REPAIRS_FILE);
  return {
    name: "repairs",
    label: "Re-uploads",
    noun: "re-upload",
    titleLabel: "Source",
    view: "repair",
    reviewKind: "repair",
    columns: [
      { name: "status", label: "Status", type: "category" },
      { name: "method", label: "Found by", type: "category" },
      { name: "confidence", label: "Confidence", type: "decimal" },
    ],
    shortcuts: [{ label: "Doubtful", query: "is.status=doubtful&sort=-confidence" }],
    note: `After accepting a re-upload, run ${dramaFetch.name} again to cut its clip.`,
    whenEmpty: `${dramaLocate.name} has found no re-upload.`,
    files: [file],
    async *derive() {
      for (const [at, repair] of (await readRepairs(clipsDir)).entries())
        yield { row: { ...repair }, place: { file, row: at + 1 } };
    },
    summarise: { module: import.meta.url, run: summariseRepair },
    describe: ({ row }) => describeRepair(row as unknown as Repair, clipsDir, roots),
    applyReview: ({ row }, { verdict }) => setStatus(clipsDir, reviewKey(row as unknown as Repair), verdict),
  };
}

function describeRepair(repair: Repair, clipsDir: string, roots: readonly string[]): RepairDetail {
  const { video_id, status, source, start, original, method, confidence, doubt, evidence = {} } = repair;
  const note = readNote(clipsDir, video_id);
  const originalSpan = original ?? note?.clip;
  const end = originalSpan && start + originalSpan.end - originalSpan.start;
  const timedLink = (url: string | undefined, seconds: number): string | null => {
    const link = url && normaliseLink(url);
    return link ? linkAt(link, seconds) : null;
  };
  const facts = {
    source,
    starts: formatClock(start),
    ends: end && formatClock(end),
    "found by": method,
    confidence,
    ...evidence,
  };
  return {
    videoId: video_id,
    status,
    doubt: doubt ?? null,
    caption: note?.caption ?? "",
    facts: Object.entries(facts).flatMap(([name, value]): RepairDetail["facts"] =>
      value === undefined ? [] : [[name.replaceAll("_", " "), textOf(value)]],
    ),
    link: timedLink(source, start),
    originalLink: timedLink(originalSpan?.url, originalSpan?.start ?? 0),
    span: servablePath(repair, clipsDir, roots) ? { start, end: end ?? start + 60 } : null,
  };
}

async function setStatus(clipsDir: string, key: string, verdict: RowReview["verdict"]): Promise<void> {
  if (isLocked(join(runFolderOf(join(clipsDir, REPAIRS_FILE)), STATE_FOLDER)))
    throw new HttpError(
      409,
      "folder_in_use",
      `${dramaLocate.name} is running, and would overwrite this. Decide once it has ended.`,
    );
  const repairs = await readRepairs(clipsDir);
  for (const repair of repairs.filter((each) => reviewKey(each) === key)) {
    const before = repair.status_before ?? repair.status;
    Object.assign(repair, { status: verdict ?? before, status_before: verdict ? before : undefined });
    // A clip that was cut from a rejected re-upload is moved aside, so that exports leave it out.
    if (readNote(clipsDir, repair.video_id)?.file?.repair === repairKey(repair))
      (isApplied(repair) ? restoreClipFile : rejectClipFile)(clipsDir, repair.video_id);
  }
  writeRepairs(clipsDir, repairs);
}
