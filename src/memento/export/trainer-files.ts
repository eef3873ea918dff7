import { cardHeader } from "../../datasets/card.js";
import { REPORT_VERSION } from "../../runs/row-ledger.js";
import { BLOCK_END, BLOCK_START, SUMMARY_END, SUMMARY_START } from "../format.js";

export const TRAINERS = ["trl", "llama-factory", "ms-swift"] as const;
export type Trainer = (typeof TRAINERS)[number];

export const ROWS_FILE = "train.jsonl";
export const EXPORT_FILES: string[] = [ROWS_FILE, "dataset_info.json", "README.md"];

const USE: Record<Trainer, string> = {
  trl: 'SFTTrainer(model, train_dataset=load_dataset(FOLDER, split="train"), args=SFTConfig(max_length=None))',
  "llama-factory": "llamafactory-cli train --dataset_dir FOLDER --dataset mementos --cutoff_len 32768 ...",
  "ms-swift": `swift sft --dataset FOLDER/${ROWS_FILE} --max_length 32768 ...`,
};

/** All three trainers read this row. */
export function chatRow({ problem, response }: { problem: string; response: string }): object {
  return {
    messages: [
      { role: "user", content: problem },
      { role: "assistant", content: response },
    ],
  };
}

/** The files that go beside the rows, by name. */
export function companionFiles(trainer: Trainer, isControl: boolean): Record<string, string> {
  const delimiters = [BLOCK_START, BLOCK_END, SUMMARY_START, SUMMARY_END].map((mark) => `\`${mark}\``).join(", ");
  const readme = [
    cardHeader([{ name: "default", path: ROWS_FILE }], ["memento", "reasoning", "recapkit"]),
    `# ${isControl ? "No-memento control" : "Memento"} rows for ${trainer}\n`,
    `Format version ${REPORT_VERSION}. \`report.json\` has the filters and counts.\n`,
    `\`\`\`\n${USE[trainer]}\n\`\`\`\n`,
    "Trainers cut long rows by default, so set the length.",
    isControl ? "" : `Add ${delimiters} to the tokenizer as single tokens.\n`,
  ].join("\n");
  if (trainer !== "llama-factory") return { "README.md": readme };
  const tags = { role_tag: "role", content_tag: "content", user_tag: "user", assistant_tag: "assistant" };
  const info = { mementos: { file_name: ROWS_FILE, formatting: "sharegpt", columns: { messages: "messages" }, tags } };
  return { "README.md": readme, "dataset_info.json": `${JSON.stringify(info, null, 2)}\n` };
}
