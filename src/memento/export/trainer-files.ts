import { cardHeader } from "../../datasets/card.js";
import { REPORT_VERSION } from "../../jobs/output/row-ledger.js";
import { DELIMITERS } from "../format.js";
import type { ExportSettings } from "./options.js";

type Trainer = ExportSettings["to"];

export const ROWS_FILE = "train.jsonl";
export const EXPORT_FILES: string[] = [ROWS_FILE, "dataset_info.json", "README.md"];

/** Where the recipes save models: outside the export, so that its folder still loads as a dataset. */
const MODELS_FOLDER = "../trained";
/** LLaMA-Factory and ms-swift drop or cut rows past their length limit. Neither pads to it, so it can be huge. */
const NO_CUTOFF = 1_000_000;

const shell = (...lines: string[]): string => `\`\`\`sh\n${lines.join(" \\\n  ")}\n\`\`\``;

function trlRecipe(isControl: boolean): string {
  const stages = isControl
    ? "It trains once, with full attention and no new tokens."
    : "Stage 1 adds the four delimiters and has full attention. Stage 2 hides each block after its memento.";
  return `${stages}
It needs \`pip install "./python[train]"\` in a clone of recapkit, or \`./node_modules/recapkit/python[train]\` where that is installed.

\`\`\`python
import os

import torch
from datasets import load_dataset
from recapkit.trainers.trl import MementoTrainer
from trl import SFTConfig

rows = load_dataset("json", data_files="${ROWS_FILE}", split="train")
model = os.environ["MODEL"]
for stage in ${isControl ? '["control"]' : "[1, 2]"}:
    args = SFTConfig(f"${MODELS_FOLDER}/stage-{stage}", per_device_train_batch_size=1, bf16=torch.cuda.is_available())
    trainer = MementoTrainer(model, args, stage=stage, train_dataset=rows)
    trainer.train()
    trainer.save_model()
    trainer.accelerator.wait_for_everyone()
    model = args.output_dir
    del trainer
\`\`\``;
}

/** The LLaMA-Factory or ms-swift recipe. It turns LoRA off, under which ms-swift would not train the delimiters. */
function commandRecipe(trainer: Exclude<Trainer, "trl">, isControl: boolean): string {
  const out = `${MODELS_FOLDER}/stage-${isControl ? "control" : 1}`;
  const { command, delimiters, model, note } = {
    "llama-factory": {
      command: [
        `llamafactory-cli train --stage sft --do_train --finetuning_type full --model_name_or_path "$MODEL" --template qwen3`,
        `--dataset_dir . --dataset mementos --cutoff_len ${NO_CUTOFF} --output_dir ${out}`,
      ],
      delimiters: `--add_tokens '${DELIMITERS.join(",")}' --resize_vocab true`,
      model: out,
      note: " For a model other than Qwen3, name its own `--template`.",
    },
    "ms-swift": {
      command: [
        `swift sft --tuner_type full --model "$MODEL" --dataset ${ROWS_FILE} --strict true --max_length ${NO_CUTOFF}`,
        `--output_dir ${out} --add_version false`,
      ],
      delimiters: `--new_special_tokens ${DELIMITERS.map((token) => `'${token}'`).join(" ")}`,
      model: `${out}/last-checkpoint`,
      note: "",
    },
  }[trainer];
  if (isControl) return `It trains once, with no new tokens.${note}\n\n${shell(...command)}`;
  return `Stage 1 adds the four delimiters and has full attention.${note}

${shell(...command, delimiters)}

Stage 2 hides each block after its memento. ${trainer} has no such mask, so recapkit trains it:

${shell(`recapkit memento train ${ROWS_FILE} --base ${model} --stage 2 --out ${MODELS_FOLDER}/stage-2`)}`;
}

/** The row format that all three trainers read. */
export function toChatRow({ problem, response }: { problem: string; response: string }): object {
  return {
    messages: [
      { role: "user", content: problem },
      { role: "assistant", content: response },
    ],
  };
}

/** The README with the training recipe, and any config that the trainer needs, by file name. */
export function companionFiles(trainer: Trainer, isControl: boolean): Record<string, string> {
  const readme = [
    cardHeader([{ name: "default", path: ROWS_FILE }], ["memento", "reasoning", "recapkit"]),
    `# ${isControl ? "No-memento control" : "Memento"} rows for ${trainer}\n`,
    `Format version ${REPORT_VERSION}. \`report.json\` has the filters and counts.\n`,
    `The recipe trains every weight, with the loss on the response alone. It cuts and drops no row, so to leave long ones out,
export with \`--max-tokens\`. Set \`MODEL\` to the base model, add your own batch and optimiser settings, and run it from this folder.\n`,
    `${trainer === "trl" ? trlRecipe(isControl) : commandRecipe(trainer, isControl)}\n`,
  ].join("\n");
  if (trainer !== "llama-factory") return { "README.md": readme };
  const tags = { role_tag: "role", content_tag: "content", user_tag: "user", assistant_tag: "assistant" };
  const info = { mementos: { file_name: ROWS_FILE, formatting: "sharegpt", columns: { messages: "messages" }, tags } };
  return { "README.md": readme, "dataset_info.json": `${JSON.stringify(info, null, 2)}\n` };
}
