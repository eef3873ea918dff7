import { join } from "node:path";
import type { Outcome } from "../jobs/command/command.js";
import { describeReview, leftOutSections, number, table } from "../jobs/command/render.js";
import { formatBytes, plural } from "../support/text.js";
import { MARGIN } from "./choose-set-up.js";
import { describeRemedies, describeShortfall, formatMemory } from "./describe-plan.js";
import { isRefused } from "./plan-stage.js";
import type { MemoryEstimate, TrainReport } from "./report.js";
import { describeSampler } from "./sampler.js";

type Stage = TrainReport["stages"][number];
type TableRow = [label: string, cell: (stage: Stage) => string];

const isRl = ({ rollouts }: Stage): boolean => rollouts > 1;

const LENGTH_ROWS: TableRow[] = [
  ["Tokens in a row: median", ({ tokens }) => number(tokens.median)],
  ["  95th percentile", ({ tokens }) => number(tokens.p95)],
  ["  longest", ({ tokens }) => number(tokens.longest)],
];
const PLAN_ROWS: TableRow[] = [
  ["Rows", ({ rows }) => number(rows)],
  ["Steps", ({ steps }) => number(steps)],
  ["Batch", ({ batch, rollouts }) => (rollouts > 1 ? `${number(batch)} × ${rollouts} rollouts` : number(batch))],
  ["Learning rate", ({ learning_rate }) => learning_rate.toExponential()],
  ["Sharding", ({ sharding }) => sharding],
  ["Gradient checkpointing", ({ gradient_checkpointing }) => (gradient_checkpointing ? "yes" : "no")],
  ["Offloading", ({ offload }) => (offload ? "yes" : "no")],
];
const MEMORY_LABELS: Record<keyof MemoryEstimate, string> = {
  total: "Memory of a process, about",
  weights: "  weights",
  gradients_and_optimizer: "  gradients and optimiser",
  working_copies: "  working copies of weights",
  activations: "  activations, longest pass",
  libraries: "  libraries",
  while_sampling: "  or in all, while sampling",
  host: "Host memory of a machine",
};

function memoryRows(stages: Stage[]): TableRow[] {
  return (Object.keys(MEMORY_LABELS) as (keyof MemoryEstimate)[])
    .filter((part) => stages.some(({ memory_estimate }) => memory_estimate[part] > 0))
    .map((part) => [
      MEMORY_LABELS[part],
      ({ memory_estimate }) => (memory_estimate[part] > 0 ? formatMemory(memory_estimate[part]) : "-"),
    ]);
}

/** Formats a training's report for the terminal. `metrics` maps a label to the logged metric to show under it. */
export function describeTraining(
  report: TrainReport,
  out: string | undefined,
  metrics: Record<string, string>,
): Outcome {
  const { rows, model, device, stages, processes, precision } = report;
  const isDry = report.status === "dry_run";
  const trained =
    model.trained_parameters < model.parameters
      ? `, any adapters included, of which ${number(model.trained_parameters)} are trained`
      : "";
  const tableRows = [...PLAN_ROWS, ...(isDry ? [...LENGTH_ROWS, ...memoryRows(stages)] : resultRows(stages, metrics))];
  const tooLarge = isDry ? stages.find(({ fits }) => !fits) : undefined;
  const wouldBeRefused = tooLarge !== undefined && isRefused(tooLarge, report);
  const sampler = stages.find(isRl)?.sampler;
  return {
    document: report,
    hasFaults: rows.failed > 0 || wouldBeRefused,
    sections: [
      [
        `${plural(rows.read, "row")} read: ${number(rows.written)} usable, ${number(rows.skipped)} skipped, ${number(rows.failed)} failed.`,
        `Model: ${model.architecture}, with ${number(model.parameters)} parameters${trained}.`,
        `Hardware: ${device.name} with ${formatMemory(device.bytes)}, ${processes} ${processes === 1 ? "process" : "processes"}, ${precision}.`,
      ].join("\n"),
      report.review !== null && describeReview(report.review),
      table([
        ["Stage", ...stages.map(({ name }) => name)],
        ...tableRows.map(([label, cell]) => [label, ...stages.map(cell)]),
      ]),
      isDry && !tooLarge && `That fits, with at least ${100 * MARGIN}% of the memory free.`,
      tooLarge && `That does not fit. ${describeShortfall(tooLarge, report)}`,
      wouldBeRefused && describeRemedies(report.remedies),
      isDry && !wouldBeRefused && sampler && describeSampler(sampler, report),
      isDry && stages.some(isRl) && "In RL, a row's tokens include room for the longest rollout.",
      stages.some((stage) => isRl(stage) && stage.result?.start.grad_norm === 0 && stage.result.end.grad_norm === 0) &&
        "Warning: RL had no gradient at its start or its end, because the rollouts of each prompt all got the same reward.\nIf they were cut off, allow more tokens. If not, the prompts are too hard or too easy for this model.",
      ...leftOutSections(report, isDry ? "failures.jsonl, after a real run" : join(out ?? "", "failures.jsonl")),
      isDry && "This was a dry run: nothing was trained or kept.",
    ],
  };
}

function resultRows(stages: Stage[], metrics: Record<string, string>): TableRow[] {
  const changes = Object.entries(metrics).map(
    ([label, name]): TableRow => [
      `${label}, start → end`,
      ({ result, rollouts }) => {
        const [start, end] = [result?.start[name], result?.end[name]];
        // RL's loss hovers around 0 whatever is learned, so it is not shown.
        const isShown = typeof start === "number" && typeof end === "number" && (name !== "loss" || rollouts === 1);
        return isShown ? [start, end].map((value) => value.toFixed(name.endsWith("_words") ? 0 : 3)).join(" → ") : "-";
      },
    ],
  );
  return [
    ...changes.filter(([, cell]) => stages.some((stage) => cell(stage) !== "-")),
    ["Minutes in steps", ({ result }) => ((result?.seconds ?? 0) / 60).toFixed(1)],
    ["Memory seen", ({ result }) => formatBytes(result?.memory_bytes ?? 0)],
  ];
}
