import { readFile } from "node:fs/promises";
import { isRow, type Row, structured } from "../../datasets/rows.js";
import type { RunReport } from "../../jobs/job.js";
import { sum } from "../../support/numbers.js";
import type { TrainReport } from "../../training/report.js";
import { METRICS_FILE } from "../../training/train-folder.js";
import type { Panel } from "../api.js";
import type { Folder } from "../folders/folder.js";
import type { Contents } from "./kind.js";

const MAX_POINTS = 300;
const CURVES = {
  loss: "Loss",
  reward: "Reward",
  caption_reward: "Caption reward",
  kl: "KL",
  grad_norm: "Gradient norm",
};

export function open(folder: Folder): Contents {
  return {
    tables: async () => [],
    async panels() {
      const file = folder.published(METRICS_FILE);
      const steps = file ? (await readFile(file, "utf8")).split("\n").map(structured).filter(isRow) : [];
      const report = folder.report<RunReport>() as TrainReport | undefined;
      return [
        ...(report ? [planOf(report)] : []),
        ...Object.entries(CURVES).flatMap(([name, title]) => curveOf(steps, name, title)),
      ];
    },
  };
}

function planOf({ model, stages, device }: TrainReport): Panel {
  const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
  const rows = stages.map(({ name, rows, steps, batch, learning_rate, result }) => [
    ...[name, whole(rows), whole(steps), whole(batch), String(learning_rate)],
    result ? (result.seconds / 60).toFixed(1) : "-",
  ]);
  return {
    title: "Stages",
    text: `${model.architecture}, ${whole(model.trained_parameters)} of ${whole(model.parameters)} parameters trained, on ${device.name}.`,
    table: [["Stage", "Rows", "Steps", "Batch", "Learning rate", "Minutes"], ...rows],
  };
}

/** Charts one metric, with a line per stage. A long run is averaged over windows of steps, down to `MAX_POINTS`. */
function curveOf(steps: readonly Row[], name: string, title: string): Panel[] {
  const known = steps.filter((step) => typeof step[name] === "number");
  const series = [...new Set(known.map(({ stage }) => String(stage)))].map((stage) => {
    const own = known.filter((step) => String(step.stage) === stage);
    const size = Math.ceil(own.length / MAX_POINTS);
    const points = Array.from({ length: Math.ceil(own.length / size) }, (_, at): [number, number] => {
      const stretch = own.slice(at * size, (at + 1) * size);
      return [
        Number(stretch[stretch.length - 1].step),
        sum(stretch.map((step) => Number(step[name]))) / stretch.length,
      ];
    });
    return { label: `Stage ${stage}`, points };
  });
  return series.length > 0 ? [{ title, chart: { across: "Step", series } }] : [];
}
