import type { MementoBuildReport } from "../../../memento/dataset/report.js";
import { describeNotes } from "../../../memento/rows/notes.js";
import { readMemento } from "../../../memento/rows/read-memento.js";
import { TRACE_REVIEW, withEditedMementos } from "../../../memento/rows/review.js";
import { domainTable, PUBLISHED, statisticsTable } from "../../../memento/rows/statistics-table.js";
import { KNOWN_FIELDS } from "../../../memento/traces/fields.js";
import type { Column, Panel } from "../../api.js";
import type { Folder } from "../../folders/folder.js";
import { filesOrPreview } from "../files-or-preview.js";
import type { FolderContents } from "../kind.js";
import { SUMMARISE_MODULE, summariseTrace } from "./summarise.js";

function publishedMedians(figure: "median_blocks" | "median_block_chars" | "median_ratio"): Column["histogram"] {
  return Object.entries(PUBLISHED.by_domain).flatMap(([domain, figures]) => {
    const value = figures[figure];
    return value === undefined ? [] : { label: domain, value };
  });
}

const COLUMNS: Column[] = [
  { name: "domain", label: "Domain", type: "category" },
  { name: "source", label: "Source", type: "category" },
  { name: "blocks", label: "Blocks", type: "count", histogram: publishedMedians("median_blocks") },
  {
    name: "block_chars",
    label: "Characters per block",
    type: "count",
    histogram: publishedMedians("median_block_chars"),
  },
  { name: "ratio", label: "Memento/block ratio", type: "decimal", histogram: publishedMedians("median_ratio") },
  { name: "score", label: "Lowest score", type: "decimal", histogram: [] },
  { name: "lost", label: "Facts lost", type: "count", histogram: [] },
  { name: "invented", label: "Numbers invented", type: "count" },
];

const SHORTCUTS = [
  { label: "Most facts lost", query: "sort=-lost&min.lost=1" },
  { label: "Invented numbers", query: "sort=-invented&min.invented=1" },
  { label: "Lowest judge score", query: "sort=score" },
  { label: "Least compressed", query: "sort=-ratio" },
];

/** Opens a dataset of reasoning traces that are split into blocks, each with a memento (a summary). */
export function open(folder: Folder): FolderContents {
  return {
    async tables() {
      // A dataset that recapkit built has a report, and its `full` config adds the judge's scores. In the published
      // OpenMementos dataset, `full` only adds sentences and is twice the size, so `default` is preferred.
      const [preferred, fallback] = folder.report() ? ["full", "default"] : ["default", "full"];
      let files = await folder.dataFiles({ preferredConfig: preferred });
      if (files.length === 0) files = await folder.dataFiles({ preferredConfig: fallback });
      return [
        {
          name: "traces",
          label: "Traces",
          noun: "trace",
          titleLabel: "Problem",
          view: "trace",
          reviewKind: TRACE_REVIEW.name,
          reviewing: TRACE_REVIEW,
          columns: COLUMNS,
          shortcuts: SHORTCUTS,
          expected: KNOWN_FIELDS,
          ...filesOrPreview(folder, files),
          summarise: { module: SUMMARISE_MODULE, run: summariseTrace },
          // Imported on demand: the tokenizer is slow to load, and the list does not need it.
          describe: async ({ row }, review) => (await import("./describe.js")).describeTrace(row, review),
          checkEdits: ({ row }, edits) => void withEditedMementos(readMemento(row), edits),
        },
      ];
    },
    panels: async () => toPanels(folder.report<MementoBuildReport>()),
  };
}

function toPanels(report: Partial<MementoBuildReport> | undefined): Panel[] {
  const { statistics, methods, notes = {} } = report ?? {};
  if (!statistics || !methods) return [];
  const methodNames = Object.entries(methods).flatMap(([stage, method]) => (method ? `${stage}: ${method}` : []));
  return [
    { title: "Beside OpenMementos", text: `Made with ${methodNames.join("; ")}.`, table: statisticsTable(statistics) },
    ...(Object.keys(statistics.by_domain).length > 0 ? [{ title: "By domain", table: domainTable(statistics) }] : []),
    ...(Object.keys(notes).length > 0 ? [{ title: "Worth a look", list: describeNotes(notes) }] : []),
  ];
}
