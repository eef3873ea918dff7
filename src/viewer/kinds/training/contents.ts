import { readFile } from "node:fs/promises";
import { isRow, parseIfJson, type Row } from "../../../datasets/rows.js";
import { describeScorerChange } from "../../../drama/train/scorer-history.js";
import type { DramaTrainReport } from "../../../drama/train/train-drama.js";
import type { RunReport } from "../../../jobs/job.js";
import { sum } from "../../../support/numbers.js";
import type { TrainReport } from "../../../training/report.js";
import { METRICS_FILE, ROLLOUTS_FILE } from "../../../training/train-folder.js";
import type { Panel } from "../../api.js";
import type { Folder } from "../../folders/folder.js";
import type { FolderContents } from "../kind.js";
import { rolloutsTable } from "./rollouts.js";

const MAX_POINTS = 300;
const CURVES = {
  loss: "Loss",
  reward: "Reward",
  accuracy: "Accuracy",
  caption: "Caption reward",
  precision: "Precision",
  recall: "Recall",
  contradicted_share: "Contradicted share",
  invented_share: "Invented share",
  caption_words: "Words in a caption",
  kl: "KL",
  grad_norm: "Gradient norm",
};

/** Opens a training run's output: its stages, curves and sampled rollouts. */
export function open(folder: Folder): FolderContents {
  return {
    async tables() {
      const sample = folder.published(ROLLOUTS_FILE);
      return sample ? [rolloutsTable([sample])] : [];
    },
    async panels() {
      const file = folder.published(METRICS_FILE);
      const logged = file ? (await readFile(file, "utf8")).split("\n").map(parseIfJson).filter(isRow) : [];
      // Until a resumed run ends, its file also has the steps that it has repeated. The later line counts.
      const steps = [...new Map(logged.map((step) => [`${step.stage} ${step.step}`, step])).values()];
      const report = folder.report<RunReport>() as DramaTrainReport | undefined;
      const scorerChange = describeScorerChange(report?.scorers ?? []);
      return [
        ...(report ? [stagesPanel(report)] : []),
        ...(scorerChange ? [{ text: scorerChange }] : []),
        ...Object.entries(CURVES).flatMap(([name, title]) => curvePanel(steps, name, title)),
      ];
    },
  };
}

function stagesPanel({ model, stages, device }: TrainReport): Panel {
  const formatInteger = (value: number): string => Math.round(value).toLocaleString("en-US");
  const rows = stages.map(({ name, rows, steps, batch, learning_rate, result }) => [
    name,
    ...[rows, steps, batch].map(formatInteger),
    String(learning_rate),
    result ? (result.seconds / 60).toFixed(1) : "-",
  ]);
  return {
    title: "Stages",
    text: `${model.architecture}, ${formatInteger(model.trained_parameters)} of ${formatInteger(model.parameters)} parameters trained, on ${device.name}.`,
    table: [["Stage", "Rows", "Steps", "Batch", "Learning rate", "Minutes"], ...rows],
  };
}

/** Charts one metric, with a line per stage. A long run is averaged over windows of steps, down to `MAX_POINTS`. */
function curvePanel(steps: readonly Row[], name: string, title: string): Panel[] {
  const known = steps.filter((step) => typeof step[name] === "number");
  const series = [...new Set(known.map(({ stage }) => String(stage)))].map((stage) => {
    const ofStage = known.filter((step) => String(step.stage) === stage);
    const size = Math.ceil(ofStage.length / MAX_POINTS);
    const points = Array.from({ length: Math.ceil(ofStage.length / size) }, (_, at): [number, number] => {
      const window = ofStage.slice(at * size, (at + 1) * size);
      const mean = sum(window.map((step) => Number(step[name]))) / window.length;
      return [Number(window[window.length - 1].step), mean];
    });
    return { label: `Stage ${stage}`, points };
  });
  return series.length > 0 ? [{ title, chart: { across: "Step", series } }] : [];
}
