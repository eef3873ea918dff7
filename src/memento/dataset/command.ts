import { join } from "node:path";
import { z } from "zod";
import { defineCommand, type Outcome } from "../../jobs/command/command.js";
import { COST_LIMIT_ADVICE, describeEstimate, estimateFlag, withStopNotice } from "../../jobs/command/long-job.js";
import { leftOutSections, number, rowsLine, usageTable } from "../../jobs/command/render.js";
import { option } from "../../support/options/declare.js";
import { shellWord } from "../../support/shell-word.js";
import { percent, plural } from "../../support/text.js";
import { applyPipelineFlags, pipelineFlags } from "../microsoft/pipeline-flags.js";
import { describeNotes } from "../rows/notes.js";
import { buildOptions } from "./options.js";
import type { MementoBuildReport } from "./report.js";

export const command = defineCommand({
  description: "Turn reasoning traces into a memento dataset. The same command again resumes, and retries failed rows.",
  options: buildOptions,
  flags: {
    estimate: estimateFlag,
    paperObjective: option(z.boolean().optional(), {
      help: "cut as the paper does, with no limits on the mean block size",
      heading: "Blocks",
      conflicts: ["meanBlockTokens"],
    }),
    ...pipelineFlags,
  },
  common: ["out", "model", "baseUrl", "estimate", "maxCost", "limit"],
  async run(given, flags, hooks) {
    const { buildMementos, estimateMementos } = await import("./build-mementos.js");
    const options = applyPipelineFlags(flags.paperObjective ? { ...given, meanBlockTokens: false } : given, flags);
    if (flags.estimate) return describeEstimate(await estimateMementos(options), "thinking");
    return describeBuild(await withStopNotice(buildMementos(options), hooks, options.out), options.out);
  },
});

function describeBuild(report: MementoBuildReport, out: string): Outcome {
  const { rows, statistics, methods, usage, status } = report;
  const quality = [
    `${plural(statistics.blocks, "block")} of ${number(Math.round(statistics.mean_block_tokens ?? 0))} tokens on average. Scorer: ${methods.scorer}. Compressor: ${methods.compressor}.`,
    `Mementos take ${percent(statistics.token_ratio)} of their blocks' tokens.`,
    statistics.reused_numbers_kept !== null &&
      `They keep ${percent(statistics.reused_numbers_kept)} of the numbers that later reasoning reuses.`,
    statistics.judged_mementos > 0 &&
      `Of the ${number(statistics.judged_mementos)} judged, ${percent(statistics.judged_8_or_better)} score 8 or better.`,
    ...describeNotes(report.notes).map((note) => `Note: ${note}`),
  ];
  return {
    document: report,
    hasFaults: rows.failed > 0 || status !== "finished",
    sections: [
      `${out}: ${status === "finished" ? "" : "stopped at the cost limit, after "}${rowsLine(rows)}.`,
      rows.written > 0 && quality.filter(Boolean).join("\n"),
      usage.calls > 0 && usageTable(usage),
      ...leftOutSections(report, join(out, "failures.jsonl")),
      status === "cost_limit" && COST_LIMIT_ADVICE,
      status === "finished" &&
        rows.written > 0 &&
        `Next: recapkit memento check ${shellWord(out)}, or recapkit view ${shellWord(out)}`,
    ],
  };
}
