import { defineCommand } from "../../jobs/command/command.js";
import { failureLines, gigabytes, number, table, tallyLine } from "../../jobs/command/render.js";
import { excerpt, plural } from "../../support/text.js";
import type { Comparison } from "./cache-statistics.js";
import { DEFAULT_TOKENIZER, replayOptions } from "./options.js";
import type { ReplayReport } from "./replay-cache.js";

export const command = defineCommand({
  options: replayOptions,
  common: ["model", "tokenizer", "gpuMemory", "plot"],
  interrupt: { resumes: false },
  async run(options) {
    const { replayCache } = await import("./replay-cache.js");
    const report = await replayCache(options);
    const { rows, responses, plot } = report;
    return {
      document: report,
      hasFaults: rows.failed > 0,
      sections: [
        tokenTable(report),
        modelTable(report),
        responses.with_no_block > 0 &&
          `Note: ${plural(responses.with_no_block, "response")} with no block, counted with ratios of 1.`,
        rows.failed > 0 &&
          [`Failed: ${tallyLine(report.failed_by_cause)}.`, ...failureLines(report.failures, rows.failed)].join("\n"),
        plot !== null && `Drew ${excerpt(plot.id)} in ${plot.file}.`,
        `${plural(rows.read, "row")} read: ${number(rows.replayed)} replayed, ${number(rows.failed)} failed.`,
      ],
    };
  },
});

function tokenTable(report: ReplayReport): string {
  const whole = (value: number): string => number(Math.round(value));
  const row = (name: string, { full, evicted }: Comparison, ratio?: number): string[] => {
    return [name, whole(full), whole(evicted), ratio === undefined ? "" : `${ratio.toFixed(2)}×`];
  };
  const mean = `${whole(report.prompt_tokens)} tokens of prompt, ${whole(report.response_tokens)} of response and ${report.evicted_blocks} evictions`;
  return `${table([
    ["Tokens in the cache", "No eviction", "With eviction", "Mean ratio"],
    row("Mean peak", report.peak_tokens, report.peak_ratio),
    row("Mean area (sum over steps)", report.area_tokens, report.area_ratio),
    row("Highest peak", report.max_peak_tokens),
  ])}\nOver ${plural(report.responses.replayed, "response")}, the mean has ${mean}, counted with ${report.tokenizer}${report.tokenizer === DEFAULT_TOKENIZER ? " (for a model's own counts, give --tokenizer)" : ""}.`;
}

function modelTable({ models, gpu_memory_gb }: ReplayReport): string {
  const change = ({ full, evicted }: Comparison, format: (value: number) => string): string =>
    `${format(full)} → ${format(evicted)}`;
  return table([
    ["Model (16-bit)", "Mean peak, GB", "Mean area, GB·ktok", `Requests on ${gpu_memory_gb} GB`],
    ...models.map(({ model, peak_gb, area_gb_ktok, requests_per_card }) => [
      model,
      change(peak_gb, gigabytes),
      change(area_gb_ktok, gigabytes),
      requests_per_card.evicted === 0 ? "none fit" : change(requests_per_card, number),
    ]),
  ]);
}
