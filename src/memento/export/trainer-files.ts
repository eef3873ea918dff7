import { cardHeader } from "../../datasets/card.js";
import { REPORT_VERSION } from "../../runs/row-ledger.js";
import { BLOCK_END, BLOCK_START, SUMMARY_END, SUMMARY_START } from "../format.js";

export const TRAINERS = ["trl", "llama-factory", "ms-swift"] as const;
export type Trainer = (typeof TRAINERS)[number];

export const ROWS_FILE = "train.jsonl";
export const EXPORT_FILES: string[] = [ROWS_FILE, "dataset_info.json", "README.md"];

function usage(trainer: Trainer, tokens: string[]): string {
  if (trainer === "llama-factory") {
    const added = tokens.length > 0 ? ` \\\n  --add_tokens '${tokens.join(",")}' --resize_vocab true` : "";
    return `\`\`\`sh\nllamafactory-cli train ... --dataset_dir . --dataset mementos --cutoff_len 32768${added}\n\`\`\``;
  }
  if (trainer === "ms-swift") {
    const added =
      tokens.length > 0 ? ` \\\n  --new_special_tokens ${tokens.map((token) => `'${token}'`).join(" ")}` : "";
    return `\`\`\`sh\nswift sft ... --dataset ${ROWS_FILE} --max_length 32768${added}\n\`\`\``;
  }
  const added = `tokenizer.add_tokens(${JSON.stringify(tokens)})\nmodel.resize_token_embeddings(len(tokenizer))\n`;
  return `\`\`\`python
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer

${tokens.length > 0 ? added : ""}rows = load_dataset("json", data_files="${ROWS_FILE}", split="train")
SFTTrainer(model, processing_class=tokenizer, train_dataset=rows, args=SFTConfig(max_length=None)).train()
\`\`\``;
}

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
  const readme = [
    cardHeader([{ name: "default", path: ROWS_FILE }], ["memento", "reasoning", "recapkit"]),
    `# ${isControl ? "No-memento control" : "Memento"} rows for ${trainer}\n`,
    `Format version ${REPORT_VERSION}. \`report.json\` has the filters and counts.\n`,
    `Trainers cut long rows by default${isControl ? "" : ", and each delimiter must be one token"}. From this folder:\n`,
    `${usage(trainer, isControl ? [] : [BLOCK_START, BLOCK_END, SUMMARY_START, SUMMARY_END])}\n`,
  ].join("\n");
  if (trainer !== "llama-factory") return { "README.md": readme };
  const tags = { role_tag: "role", content_tag: "content", user_tag: "user", assistant_tag: "assistant" };
  const info = { mementos: { file_name: ROWS_FILE, formatting: "sharegpt", columns: { messages: "messages" }, tags } };
  return { "README.md": readme, "dataset_info.json": `${JSON.stringify(info, null, 2)}\n` };
}
