import type { Command } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { addGeneralFlags, addInputFlags, collect, toNumber } from "../../jobs/command/flags.js";
import { failureLines, gigabytes, number, table, tallyLine } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { excerpt, plural } from "../../support/text.js";
import { addEvictionFlags } from "../decode/decode-flags.js";
import type { Pair } from "./cache-fold.js";
import { NAMED_MODELS } from "./named-models.js";
import type { ReplayOptions, ReplayReport } from "./replay-cache.js";

export function mementoKvCommand(parent: Command): void {
  const command = parent
    .command("kv")
    .description("replay a dataset or saved generations, with no model, and measure the KV cache")
    .argument("<INPUT...>", INPUT_HELP);
  addInputFlags(command)
    .option("--problem-field <path>", "field with the problem")
    .option("--response-field <path>", "field with the response, or with messages")
    .option("--tokenizer <name>", "a tokenizer.json, its folder, or a hub model (default: cl100k_base)");
  addEvictionFlags(command, false)
    .optionsGroup("Report:")
    .option(
      "--model <name>",
      `a config.json, its folder, or a hub model; may be repeated (default: ${Object.keys(NAMED_MODELS).join(", ")})`,
      collect,
    )
    .option("--gpu-memory <gb>", "the card to count requests for (default: 80)", toNumber)
    .option("--plot <file>", "draw one response's cache in this SVG file")
    .option("--plot-row <id>", "the row to draw (default: the longest)");
  addGeneralFlags(command).action(
    (input: string[], { json, ...flags }: Omit<ReplayOptions, "input"> & { json?: boolean }) =>
      runCommand(
        json,
        async (hooks) => {
          const { replayCache } = await import("./replay-cache.js");
          const report = await replayCache({ ...flags, ...hooks, input });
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
                [`Failed: ${tallyLine(report.failed_by_cause)}.`, ...failureLines(report.failures, rows.failed)].join(
                  "\n",
                ),
              plot !== null && `Drew ${excerpt(plot.id)} in ${plot.file}.`,
              `${plural(rows.read, "row")} read: ${number(rows.replayed)} replayed, ${number(rows.failed)} failed.`,
            ],
          };
        },
        { resumes: false },
      ),
  );
}

function tokenTable(report: ReplayReport): string {
  const whole = (value: number): string => number(Math.round(value));
  const row = (name: string, { full, evicted }: Pair, ratio?: number): string[] => [
    ...[name, whole(full), whole(evicted)],
    ratio === undefined ? "" : `${ratio.toFixed(2)}×`,
  ];
  const mean = `${whole(report.prompt_tokens)} tokens of prompt, ${whole(report.response_tokens)} of response and ${report.evicted_blocks} evictions`;
  return `${table([
    ["Tokens in the cache", "No eviction", "With eviction", "Mean ratio"],
    row("Mean peak", report.peak_tokens, report.peak_ratio),
    row("Mean area (sum over steps)", report.area_tokens, report.area_ratio),
    row("Highest peak", report.max_peak_tokens),
  ])}\nOver ${plural(report.responses.replayed, "response")}, the mean has ${mean}, counted with ${report.tokenizer}${report.tokenizer === "cl100k_base" ? " (for a model's own counts, give --tokenizer)" : ""}.`;
}

function modelTable({ models, gpu_memory_gb }: ReplayReport): string {
  const change = ({ full, evicted }: Pair, format: (value: number) => string): string =>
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
