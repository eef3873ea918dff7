import { findLapsedRows } from "../../datasets/review/check-review.js";
import type { LapsedRow } from "../../datasets/review/lapsed-rows.js";
import type { RowRef } from "../../jobs/job.js";
import { FaultList } from "../../jobs/output/fault-list.js";
import type { RowFailure } from "../../jobs/output/row-ledger.js";
import { readReport } from "../../jobs/state/status.js";
import { type Fault, RecapkitError } from "../../support/errors.js";
import type { Tally } from "../../support/numbers.js";
import { parseOptions } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import { findAnnotations, findClipFolders, findGraphFiles, hasOnlyClips } from "../annotations/find-dataset.js";
import { NO_GRAPH } from "../annotations/graph-fault.js";
import { readAnnotations } from "../annotations/read-annotations.js";
import { QUESTION_REVIEW } from "../annotations/review.js";
import { addHeldOutFiles } from "../splits/held-out-files.js";
import { IN_TWO_SPLITS } from "../splits/shared-footage.js";
import { SplitClipCollector } from "../splits/split-clips.js";
import { checkClipFiles } from "./check-clips.js";
import { checkGraphs } from "./check-graphs.js";
import { checkSplits, countSharedUploads } from "./check-splits.js";
import { checkOptions, type DramaCheckOptions } from "./options.js";
import { RowChecker } from "./row-checker.js";
import { DramaStatistics, type SplitStatistics } from "./statistics.js";

export interface DramaCheckReport {
  rows: { read: number; valid: number; faulty: number };
  splits: Record<string, SplitStatistics>;
  /** Null unless `clips` was given. */
  clip_files: { checked: number; good: number } | null;
  faults_by_cause: Tally;
  /** A row may have several faults. A fault of a clip or its graph is listed at the clip's first row. */
  faults: RowFailure[];
  /** Rows that changed after they were reviewed. They make an export fail. */
  lapsed_review: LapsedRow[];
  notes: string[];
}

/** This allows several faults for each row of a dataset the size of M-Drama. */
const MAX_LISTED_FAULTS = 200_000;

/**
 * Validates video QA rows in the M-Drama dataset's layout, with their scene graphs and clips, and gathers statistics.
 *
 * @example const { faults } = await checkDrama({ input: "hf:yixin1121/M-Drama", clips: "clips" });
 */
export async function checkDrama(options: DramaCheckOptions): Promise<DramaCheckReport> {
  const settings = parseOptions(checkOptions, options);
  const folder = settings.clips === undefined ? undefined : findClipFolders(settings)[0];
  const sources = await findAnnotations(settings);
  const hasQuestions = !hasOnlyClips(settings.input);
  const graphFiles = hasQuestions ? await findGraphFiles(settings) : undefined;

  const faults = new FaultList(MAX_LISTED_FAULTS);
  const faultyRows = new Set<RowRef["place"]>();
  const inTwoSplits = new Set<RowRef["place"]>();
  const addFault = (name: RowRef, fault: Fault | undefined): void => {
    if (!fault) return;
    faults.add({ id: name.id, place: name.place, fault });
    faultyRows.add(name.place);
    if (fault.cause === IN_TWO_SPLITS) inTwoSplits.add(name.place);
  };
  const checker = new RowChecker(hasQuestions);
  const statistics = new DramaStatistics();
  const collector = new SplitClipCollector(settings);
  const isInChosenSplit = ({ split }: { split: string }): boolean => split === (settings.split?.toLowerCase() ?? split);
  let read = 0;
  const readAll = async (signal: AbortSignal): Promise<void> => {
    for await (const annotation of readAnnotations(sources, { ...settings, signal })) {
      if ("row" in annotation) collector.add(annotation);
      if ("row" in annotation && !isInChosenSplit(annotation)) continue;
      read++;
      const checked =
        "row" in annotation ? checker.check(annotation) : { counted: undefined, faults: [annotation.fault] };
      if (checked.counted) statistics.add(checked.counted, hasQuestions);
      for (const fault of checked.faults) addFault(annotation, fault);
    }
  };
  // Graphs and rows are read concurrently. If either fails, the other is aborted.
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, settings.signal ?? done.signal]);
  const [graphs] = await Promise.all([graphFiles && checkGraphs(graphFiles, signal), readAll(signal)]).finally(() =>
    done.abort(),
  );
  if (read === 0) throw new RecapkitError("no_rows", `No row is in the split "${settings.split}". Try train or test.`);

  const clips = [...checker.clips.values()];
  // M-Drama's test clips have no graphs.
  for (const clip of clips) {
    if (graphs?.has(clip.videoId)) addFault(clip, graphs.get(clip.videoId));
    else if (graphs && clip.split === "train") addFault(clip, NO_GRAPH);
  }
  const fileFaults = folder === undefined ? undefined : await checkClipFiles(clips, folder, settings);
  for (const [index, fault] of (fileFaults ?? []).entries()) addFault(clips[index], fault);
  // Looks for video content that is in two splits. This comes after the file check, which caches downscaled frames.
  await addHeldOutFiles(collector, sources, settings);
  const allClips = await collector.finish();
  const order = new Map(sources.map(({ name }, index) => [name, index]));
  const leaks = await checkSplits(allClips, (clip) => order.has(clip.place.file) && isInChosenSplit(clip), settings);
  for (const [clip, fault] of leaks) if (!inTwoSplits.has(clip.place)) addFault(clip, fault);

  const sharedUploads = countSharedUploads(allClips);
  const notes = [
    !hasQuestions && "It was built with no model, so it has clips and shots but no questions.",
    settings.input.some((input) => (readReport(input)?.status ?? "finished") !== "finished") &&
      "Its build stopped early, so it holds only part of its videos.",
    hasQuestions &&
      !graphs &&
      "No graphs were found in the input's folder, so none were checked. Name them with --graphs.",
    sharedUploads > 0 && `Clips of more than one split come from ${plural(sharedUploads, "source video")}.`,
  ];
  return {
    rows: { read, valid: read - faultyRows.size, faulty: faultyRows.size },
    splits: statistics.result(graphs && ((id) => graphs.has(id))),
    clip_files: fileFaults ? { checked: fileFaults.length, good: fileFaults.filter((fault) => !fault).length } : null,
    faults_by_cause: faults.byCause,
    faults: faults.listed.sort((a, b) => Number(order.get(a.file)) - Number(order.get(b.file)) || a.row - b.row),
    lapsed_review: await findLapsedRows(sources, QUESTION_REVIEW, settings),
    notes: notes.filter((note) => note !== false),
  };
}
