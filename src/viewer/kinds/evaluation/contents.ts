import { z } from "zod";
import { field } from "../../../datasets/rows.js";
import { dramaPage } from "../../../drama/eval/page.js";
import type { DramaEvalReport } from "../../../drama/eval/report.js";
import { ITEMS_FILE, SAMPLES_FILE } from "../../../evaluation/items.js";
import { formatMetricLabel, isHeadlineMetric, metricInfo } from "../../../evaluation/metrics.js";
import { readSettings } from "../../../jobs/state/status.js";
import type { EvictionSettings } from "../../../memento/decode/eviction/eviction.js";
import { DEFAULT_EVICTION, evictionOptions, withEviction } from "../../../memento/decode/eviction/eviction-options.js";
import { mementoPage } from "../../../memento/eval/page.js";
import type { MementoEvalReport } from "../../../memento/eval/report.js";
import type { Column, Panel } from "../../api.js";
import type { Folder } from "../../folders/folder.js";
import type { TableSpec } from "../../table/table-spec.js";
import { ClipFolder } from "../drama/clip-folder.js";
import { clipRoutes } from "../drama/clip-routes.js";
import type { FolderContents } from "../kind.js";
import { describeItem, describeSample } from "./describe.js";
import { toPanels, toShownScore } from "./scores.js";
import { SUMMARISE_MODULE, summariseItem, summariseSample } from "./summarise.js";

type Report = MementoEvalReport | DramaEvalReport;

const CAPTION_SHORTCUTS = [
  { label: "Lowest reward", query: "sort=reward" },
  { label: "Most contradicted", query: "sort=-contradicted_share" },
  { label: "Most invented", query: "sort=-invented_share" },
];

/** Opens a text (memento) or video (drama) evaluation: its items (questions), samples (responses) and scores. */
export function open(folder: Folder): FolderContents {
  const clipFolder = folder.settings.clips === undefined ? undefined : new ClipFolder(folder.settings.clips);
  // A `staged` file is one still being written. While there is one, any report in the folder is from an earlier run.
  const finalReport = (): Report | undefined => (folder.staged(SAMPLES_FILE) ? undefined : folder.report<Report>());
  return {
    async tables() {
      const report = finalReport();
      const items = folder.published(ITEMS_FILE);
      const samples = folder.staged(SAMPLES_FILE) ?? folder.published(SAMPLES_FILE);
      const eviction = (): EvictionSettings => evictionSettings(report?.settings ?? readSettings(folder.path));
      const tables = report && items ? [itemsTable(report, items)] : [];
      return samples
        ? [...tables, samplesTable(samples, eviction, clipFolder, report !== undefined && "caption_fields" in report)]
        : tables;
    },
    panels: async () => resultPanels(finalReport()),
    routes: clipRoutes(() => clipFolder),
    close: () => clipFolder?.close(),
  };
}

/** Reads the run's settings for dropping finished reasoning blocks from the KV cache. */
function evictionSettings(settings: Record<string, unknown>): EvictionSettings {
  const given = Object.keys(evictionOptions).map((name) => [name, field(settings, name)]);
  return withEviction(DEFAULT_EVICTION, z.object(evictionOptions).safeParse(Object.fromEntries(given)).data ?? {});
}

function itemsTable(report: Report, file: string): TableSpec {
  const isOfCaptions = "caption_fields" in report;
  const metrics = Object.keys(report.scores).map((name): Column => {
    const { label, factor, digits } = metricInfo(name);
    const type = factor === 100 ? "share" : digits > 0 ? "decimal" : "count";
    return { name, label, type, isMinor: !isOfCaptions && !isHeadlineMetric(name) };
  });
  return {
    name: "items",
    label: "Items",
    noun: "item",
    titleLabel: isOfCaptions ? "Reference" : "Question",
    view: "item",
    columns: [
      { name: "type", label: "Type", type: "category", isMinor: isOfCaptions },
      { name: "task_type", label: "Task", type: "category" },
      { name: "category", label: "Category", type: "category" },
      { name: "language", label: "Language", type: "category" },
      { name: "outcome", label: "Right", type: "category" },
      ...metrics,
      { name: "unparsed", label: "Unparsed", type: "count", isMinor: isOfCaptions },
      { name: "failed", label: "Failed", type: "count" },
    ],
    shortcuts: isOfCaptions
      ? CAPTION_SHORTCUTS
      : [
          { label: "Never right", query: "is.outcome=never" },
          { label: "Most unparsed", query: "sort=-unparsed&min.unparsed=1" },
          { label: "Most failed", query: "sort=-failed&min.failed=1" },
        ],
    files: [file],
    expected: ["key"],
    summarise: { module: SUMMARISE_MODULE, run: summariseItem },
    describe: ({ row }) => describeItem(row),
  };
}

function samplesTable(
  file: string,
  eviction: () => EvictionSettings,
  clipFolder: ClipFolder | undefined,
  isOfCaptions: boolean,
): TableSpec {
  return {
    name: "samples",
    label: "Samples",
    noun: "sample",
    titleLabel: isOfCaptions ? "Reference" : "Question",
    view: "sample",
    columns: [
      { name: "verdict", label: "Verdict", type: "category" },
      { name: "answer", label: "Answer found", type: "text" },
      { name: "grade", label: "Grade", type: "decimal", histogram: [] },
      { name: "graph_reward", label: "Graph reward", type: "decimal", histogram: [] },
      { name: "reward", label: "Reward", type: "decimal", histogram: [] },
      { name: "precision", label: "Precision", type: "decimal", isMinor: !isOfCaptions },
      { name: "recall", label: "Recall", type: "decimal", isMinor: !isOfCaptions },
      { name: "contradicted_share", label: "Contradicted", type: "share", isMinor: !isOfCaptions },
      { name: "invented_share", label: "Invented", type: "share", isMinor: !isOfCaptions },
      { name: "caption_words", label: "Caption words", type: "count", isMinor: !isOfCaptions },
      { name: "ending", label: "Ending", type: "category" },
      { name: "tokens", label: "Tokens", type: "count", histogram: [] },
      { name: "peak_tokens", label: "Peak cache", type: "count", histogram: [] },
    ],
    shortcuts: isOfCaptions
      ? CAPTION_SHORTCUTS
      : [
          { label: "Wrong", query: "is.verdict=wrong" },
          { label: "Longest", query: "sort=-tokens" },
        ],
    whenEmpty: "No sample is finished yet.",
    files: [file],
    expected: ["verdict"],
    summarise: { module: SUMMARISE_MODULE, run: summariseSample },
    describe: ({ row }) => describeSample(row, eviction(), clipFolder),
  };
}

function resultPanels(report: Report | undefined): Panel[] {
  if (!report) return [{ text: "The scores come when the run ends. The samples so far can be read now." }];
  const isDrama = "by_task_type" in report;
  const panels = toPanels(isDrama ? dramaPage(report) : mementoPage(report), (table) =>
    Object.entries(report.scores).flatMap(([name, score]) => {
      const labels = table.map(([label]) => label);
      // The terminal's label may end in a footnote mark.
      const label = labels.find((each) => each.replace(/ (\*|\[.*\])$/, "") === formatMetricLabel(name));
      return label ? toShownScore(name, score, label) : [];
    }),
  );
  const sizes = isDrama ? [] : (report.cache?.accuracy_by_size ?? []);
  const lines = { evicted: "With eviction", full: "No eviction" } as const;
  const series = (["evicted", "full"] as const)
    .filter((side) => side === "full" || sizes.some(({ evicted, full }) => evicted !== full))
    .map((side) => ({
      label: lines[side],
      points: sizes.map((size): [number, number] => [size.tokens, 100 * size[side]]),
    }));
  const plot = { title: "pass@1 % by the size of the cache", chart: { across: "Tokens", series } };
  return sizes.length > 0 ? panels.toSpliced(-1, 0, plot) : panels;
}
