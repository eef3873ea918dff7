import { CLIP_FIELDS, parseClip, readText } from "../../../drama/annotations/clip.js";
import { readAnnotations } from "../../../drama/annotations/read-annotations.js";
import { parseTask } from "../../../drama/annotations/task.js";
import { tryParse } from "../../../drama/annotations/try-parse.js";
import { DramaStatistics, type SplitStatistics } from "../../../drama/check/statistics.js";
import { statisticsTable } from "../../../drama/check/statistics-table.js";
import type { FetchReport } from "../../../drama/clips/fetch/fetch-fold.js";
import type { DramaBuildReport } from "../../../drama/dataset/report.js";
import type { Panel } from "../../api.js";
import { cacheUntilChanged } from "../../folders/cache-until-changed.js";
import type { Folder } from "../../folders/folder.js";
import { asSources, type DramaFiles } from "./drama-files.js";

/** A video dataset's overview cards. Its statistics, from the report or the rows, are set beside the M-Drama dataset's. */
export function dramaPanels(folder: Folder, files: DramaFiles): () => Promise<Panel[]> {
  const computeStatistics = cacheUntilChanged(
    () => files.annotations(),
    async (annotations): Promise<Record<string, SplitStatistics> | undefined> => {
      if (annotations.length === 0) return undefined;
      const statistics = new DramaStatistics();
      for await (const found of readAnnotations(asSources(annotations), folder.settings)) {
        if (!("row" in found)) continue;
        const { row, split, stage } = found;
        const videoId = readText(row, CLIP_FIELDS.id);
        statistics.add({ split, stage, videoId, clip: tryParse(parseClip, row), task: tryParse(parseTask, row) });
      }
      const graphs = await files.graphs();
      return statistics.result(graphs.size > 0 ? (id) => graphs.has(id) : undefined);
    },
  );
  return async () => {
    const report: Partial<DramaBuildReport & FetchReport> = folder.report() ?? {};
    const { splits = await computeStatistics(), questions, coverage } = report;
    const fetched = Object.entries(coverage ?? {}).map(([split, { clips, present, repaired }]) => [
      split,
      ...[clips, present, repaired].map(String),
    ]);
    const panels: Panel[] = splits ? [{ title: "Beside M-Drama", table: statisticsTable(splits) }] : [];
    if (questions?.drafted)
      panels.push({ title: "Questions", list: Object.entries(questions).map(([name, count]) => `${count} ${name}`) });
    if (coverage)
      panels.push({ title: "Coverage", table: [["Split", "Clips", "Present", "From re-uploads"], ...fetched] });
    return panels;
  };
}
