import { cardHeader } from "../../datasets/card.js";
import { REPORT_VERSION } from "../../jobs/output/row-ledger.js";
import { SAMPLING } from "../task/limits.js";
import type { FileLayout, Target, TrainingStage } from "./targets/target.js";

const REWARD_SETUP = `The reward needs recapkit's Python package: \`npm ci && npm link && pip install ./python\` in a clone of recapkit, or
\`pip install ./node_modules/recapkit/python\` where it is installed.
Each row holds its reference, a graph or else a caption. The reward checks a rollout's caption against it with an entailment
classifier, which is downloaded on first use. That is slow on a CPU: on two cores, 512 rollouts take about five minutes. Give
it a GPU, or serve it.

The adapter starts its own reward server. To choose its models, run one yourself and set \`RECAPKIT_URL\` to its address:
\`recapkit drama serve --classifier-url URL\` uses a served classifier, and \`--judge-model NAME --judge-url URL\` has a model
judge open-ended answers.`;

/** Renders the export's README.md, which shows how to train on the files that were written. */
export function renderReadme(target: Target, written: [TrainingStage, FileLayout][], maxTokens: number): string {
  // `load_dataset` reads every config of a folder in one format.
  const isParquet = written.some(([, { columns }]) => columns);
  const configs = written.filter(([, { columns }]) => !isParquet || columns);
  const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;
  const paths = configs.map(([name, { file }]) => ({ name, path: file }));
  const header = cardHeader(paths, ["video", "drama", "recapkit"]);
  const sections = [
    `# Drama rows for ${target.title}`,
    `Format version ${REPORT_VERSION}. \`report.json\` has the counts, and \`failures.jsonl\` the rows that were left out.
Clip paths are absolute, so export again if the clips move. \`.gitignore\` keeps the rows off the hub for that reason: publish
the dataset, and export on the machine that trains.`,
    `The recipes are for Qwen-VL's Instruct models, with the paper's sampling: ${fps} frames a second, up to ${maxFrames} frames of ${minPixels} to
${maxPixels} pixels. The loss is on the reply alone. Every row fits ${maxTokens} tokens by estimate. Set \`DATA\` to this folder's
absolute path and \`MODEL\` to the model, and add your own batch and optimiser settings.`,
    target.missingStageAdvice,
    ...written.flatMap(([training, layout]) => [
      `## ${training.toUpperCase()}: ${layout.file}`,
      layout.usage(maxTokens),
      training === "rl" && REWARD_SETUP,
    ]),
  ];
  return `${configs.length > 0 ? `${header}\n` : ""}${sections.filter(Boolean).join("\n\n")}\n`;
}
