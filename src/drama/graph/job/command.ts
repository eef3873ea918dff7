import { join } from "node:path";
import type { Command } from "commander";
import { INPUT_HELP } from "../../../datasets/input-options.js";
import type { Outcome } from "../../../jobs/command/command.js";
import { addExtractorFlags, addGeneralFlags, addInputFlags, toNumber } from "../../../jobs/command/flags.js";
import { COST_LIMIT_ADVICE, describeEstimate, withStopNotice } from "../../../jobs/command/long-job.js";
import { leftOutSections, rowsLine, shellWord, usageTable } from "../../../jobs/command/render.js";
import { runCommand } from "../../../jobs/command/run-command.js";
import type { GraphsOptions } from "./extract-graphs.js";
import type { GraphsReport } from "./graphs-fold.js";

type Flags = Omit<GraphsOptions, "input"> & { json?: boolean; estimate?: boolean };

export function dramaGraphCommand(parent: Command): void {
  const command = parent
    .command("graph")
    .summary("turn captions into scene graphs")
    .description(
      "Turn captions into scene graphs, in the form of M-Drama's gt_graphs.json. The same command again resumes, and retries failed rows.",
    )
    .argument("<INPUT...>", INPUT_HELP)
    .optionsGroup("Output:")
    .option("--out <file>", "the JSON file of graphs (required); the run's state goes in <file>.run")
    .option("--overwrite", "make the file again with other settings, reusing stored replies");
  addInputFlags(command)
    .option("--limit <n>", "read only the first n rows", toNumber)
    .option("--caption-field <path>", "(default: caption, description or text)")
    .option("--id-field <path>", "(default: video_id, vid, clip_id or id; else the row's number)");
  addGeneralFlags(addExtractorFlags(command, true)).action((input: string[], { json, estimate, ...flags }: Flags) =>
    runCommand(json, async (hooks) => {
      const { estimateGraphs, extractGraphs } = await import("./extract-graphs.js");
      const { runFolderOf } = await import("../../../jobs/state/status.js");
      const options = { ...flags, ...hooks, input };
      if (estimate) return describeEstimate(await estimateGraphs(options), "captions");
      return describeGraphs(
        await withStopNotice(extractGraphs(options), hooks, flags.out),
        flags.out,
        runFolderOf(flags.out),
      );
    }),
  );
}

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
      status === "finished" &&
        rows.written > 0 &&
        `Next: recapkit drama serve --graphs ${shellWord(out)}${madeBy.prompt ? ", with the same model flags" : ""}`,
    ],
  };
}
