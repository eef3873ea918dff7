import type { ColumnType } from "../../../datasets/columns.js";
import { ROLLOUT_TOKENS, SAMPLING } from "../../task/limits.js";
import {
  codeBlock,
  type Example,
  REFERENCE_COLUMNS,
  referenceFields,
  type Target,
  TRAINS_LANGUAGE_MODEL,
  textPart,
} from "./target.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;

/** Clip paths have their own column. Parquet would give text parts a null `video`, which Qwen takes for a video. */
const MESSAGES_COLUMN: ColumnType = {
  list: { struct: { role: "string", content: { list: { struct: { type: "string", text: "string" } } } } },
};

function prompt({ system, user }: Example): object[] {
  return [
    { role: "system", content: [textPart(system)] },
    { role: "user", content: [{ type: "video" }, textPart(user)] },
  ];
}

const REQUIREMENTS_NOTE = "It needs recapkit's Python package with the `train` extra, and `qwen-vl-utils[decord]`.";

function script(training: string, imports: string[], body: string): string {
  return codeBlock(
    "python",
    `import os

import torch
from datasets import load_dataset
${imports.join("\n")}

model = AutoModelForImageTextToText.from_pretrained(os.environ["MODEL"], dtype=torch.float32)
model.get_encoder(modality="video").requires_grad_(False)
processor = AutoProcessor.from_pretrained(os.environ["MODEL"])
rows = load_dataset("parquet", data_files=os.environ["DATA"] + "/${training}.parquet", split="train")
sampling = {"fps": ${fps}, "max_frames": ${maxFrames}, "min_pixels": ${minPixels}, "max_pixels": ${maxPixels}}
shared = {"output_dir": "out/${training}", "per_device_train_batch_size": 1, "bf16": torch.cuda.is_available()}

${body}
trainer.train()
trainer.save_model()`,
  );
}

const TRANSFORMERS = "from transformers import AutoModelForImageTextToText, AutoProcessor";

const SFT_SCRIPT = script(
  "sft",
  ["from recapkit.trainers.trl import video_collator", TRANSFORMERS, "from trl import SFTConfig, SFTTrainer"],
  `args = SFTConfig(**shared, max_length=None, remove_unused_columns=False, dataset_kwargs={"skip_prepare_dataset": True})
trainer = SFTTrainer(model, args, video_collator(processor, **sampling), rows, processing_class=processor)`,
);

const RL_SCRIPT = script(
  "rl",
  [
    "from recapkit.rewards.trl import DramaReward",
    "from recapkit.trainers.trl import frames_as_images",
    TRANSFORMERS,
    "from trl import GRPOConfig, GRPOTrainer",
  ],
  `args = GRPOConfig(**shared, gradient_accumulation_steps=8, max_completion_length=${ROLLOUT_TOKENS})
rows = rows.with_transform(frames_as_images(processor, **sampling))
reward = DramaReward(sample="out/rl/rollouts.jsonl")
trainer = GRPOTrainer(model, reward, args, rows, processing_class=processor)`,
);

export const trl: Target = {
  title: "TRL",
  sft: {
    file: "sft.parquet",
    columns: { messages: MESSAGES_COLUMN, videos: { list: "string" } },
    row: (example) => ({
      messages: [...prompt(example), { role: "assistant", content: [textPart(example.reply)] }],
      videos: [example.clip],
    }),
    usage: () => `${TRAINS_LANGUAGE_MODEL} ${REQUIREMENTS_NOTE}\n\n${SFT_SCRIPT}`,
  },
  rl: {
    file: "rl.parquet",
    columns: { prompt: MESSAGES_COLUMN, videos: { list: "string" }, qid: "string", ...REFERENCE_COLUMNS },
    row: (example) => ({
      prompt: prompt(example),
      videos: [example.clip],
      qid: example.id,
      ...referenceFields(example),
    }),
    usage: () =>
      `${TRAINS_LANGUAGE_MODEL} ${REQUIREMENTS_NOTE}

\`GRPOTrainer\` passes no video to the loss, so every frame goes in as an image after its time. That takes twice a video's tokens,
and is what \`recapkit drama eval --frames-as images\` sends.

${RL_SCRIPT}

\`recapkit view out/rl/rollouts.jsonl\` shows a sample of the rollouts, with the claims that earned or lost their reward.`,
  },
};
