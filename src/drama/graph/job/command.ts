import { join } from "node:path";
import { defineCommand, type Outcome } from "../../../jobs/command/command.js";
import { COST_LIMIT_ADVICE, describeEstimate, estimateFlag, withStopNotice } from "../../../jobs/command/long-job.js";
import { leftOutSections, rowsLine, usageTable } from "../../../jobs/command/render.js";
import { shellWord } from "../../../support/shell-word.js";
import type { GraphsReport } from "./graphs-fold.js";
import { graphsOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Turn captions into scene graphs, in the form of M-Drama's gt_graphs.json. The same command again resumes, and retries failed rows.",
  options: graphsOptions,
  flags: { estimate: estimateFlag },
  common: ["out", "model", "baseUrl", "estimate", "maxCost", "limit"],
  async run(options, { estimate }, hooks) {
    const { estimateGraphs, extractGraphs } = await import("./extract-graphs.js");
    const { runFolderOf } = await import("../../../jobs/state/status.js");
    if (estimate) return describeEstimate(await estimateGraphs(options), "captions");
    const report = await withStopNotice(extractGraphs(options), hooks, options.out);
    return describeGraphs(report, options.out, runFolderOf(options.out));
  },
});

function describeGraphs(report: GraphsReport, out: string, runFolder: string): Outcome {
  const { rows, usage, status, made_by: madeBy, nodes_by_type: nodes } = report;
  const means = ["event", "character", "prop", "scene"].map(
    (type) => `${((nodes[type] ?? 0) / rows.written).toFixed(1)} ${type}s`,
  );
  return {
    document: report,
    hasFaults: rows.failed > 0 || status !== "finished",
    sections: [
      `${out}: ${status === "finished" ? "" : "stopped at the cost limit, after "}${rowsLine(rows)}.`,
      rows.written > 0 &&
        `Extractor: ${madeBy.model}${madeBy.prompt ? `, with prompt ${madeBy.prompt}` : ""}. The mean graph has ${means.join(", ")}.`,
      usage.calls > 0 && usageTable(usage),
      ...leftOutSections(report, join(runFolder, "failures.jsonl")),
      status === "cost_limit" && COST_LIMIT_ADVICE,
      status === "finished" && rows.written > 0 && `Next: recapkit drama serve --graphs ${shellWord(out)}`,
    ],
  };
}
