import type { ColumnType } from "../../../datasets/columns.js";
import { SAMPLING } from "../../task-prompt.js";
import { ROLLOUT_TOKENS } from "../token-cost.js";
import { codeBlock, type Example, REFERENCE_COLUMNS, referenceFields, type Target } from "./target.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;

/** Paths stay out of the parts: Parquet would give a text part a null `video`, and Qwen's template takes that for one. */
const TURNS: ColumnType = {
  list: { struct: { role: "string", content: { list: { struct: { type: "string", text: "string" } } } } },
};

const text = (words: string): object => ({ type: "text", text: words });

function prompt({ system, user }: Example): object[] {
  return [
    { role: "system", content: [text(system)] },
    { role: "user", content: [{ type: "video" }, text(user)] },
  ];
}

function opening(file: string, imports: string, framesPerImage: number): string {
  return `import os

from datasets import load_dataset
from qwen_vl_utils import fetch_video
from transformers import AutoProcessor
${imports}

model = os.environ["MODEL"]
processor = AutoProcessor.from_pretrained(model)
patch = processor.image_processor.patch_size
rows = load_dataset("parquet", data_files=os.environ["DATA"] + "/${file}", split="train")
sampling = {"fps": ${fps / framesPerImage}, "max_frames": ${maxFrames / framesPerImage}, "min_pixels": ${minPixels}, "max_pixels": ${maxPixels}}`;
}

const SFT_CODE = `${opening("sft.parquet", "from trl import SFTConfig, SFTTrainer", 1)}


def collate(rows):
    clips = [fetch_video({"video": row["videos"][0], **sampling}, patch, return_video_metadata=True) for row in rows]
    texts = [processor.apply_chat_template(row["messages"]) for row in rows]
    batch = processor(
        text=texts, videos=[frames for frames, _ in clips], video_metadata=[facts for _, facts in clips],
        do_sample_frames=False, do_resize=False, padding=True, padding_side="left", return_tensors="pt",
    )
    batch["labels"] = batch["input_ids"].clone()
    for labels, row, text in zip(batch["labels"], rows, texts):
        prompt = processor.apply_chat_template(row["messages"][:-1], add_generation_prompt=True)
        labels[: -len(processor.tokenizer.encode(text[len(prompt) :]))] = -100
    return batch


args = SFTConfig(max_length=None, remove_unused_columns=False, dataset_kwargs={"skip_prepare_dataset": True})
SFTTrainer(model, args, collate, rows, processing_class=processor).train()`;

const RL_CODE = `${opening("rl.parquet", "from recapkit.rewards.trl import DramaReward\nfrom torchvision.transforms.functional import to_pil_image\nfrom trl import GRPOConfig, GRPOTrainer", 2)}


def with_frames(batch):
    clips = [fetch_video({"video": path, **sampling}, patch) for [path] in batch["videos"]]
    images = [[to_pil_image(frame.clamp(0, 255).byte()) for frame in clip] for clip in clips]
    prompts = [
        [system, {"role": "user", "content": [{"type": "image"} for _ in frames] + user["content"][1:]}]
        for (system, user), frames in zip(batch["prompt"], images)
    ]
    return {**batch, "prompt": prompts, "images": images}


args = GRPOConfig(max_completion_length=${ROLLOUT_TOKENS})
GRPOTrainer(model, DramaReward(), args, rows.with_transform(with_frames), processing_class=processor).train()`;

export const trl: Target = {
  title: "TRL",
  sft: {
    file: "sft.parquet",
    columns: { messages: TURNS, videos: { list: "string" } },
    row: (example) => ({
      messages: [...prompt(example), { role: "assistant", content: [text(example.reply)] }],
      videos: [example.clip],
    }),
    usage: () =>
      `TRL's own collator reads no video. This one does, and trains on the reply alone. It needs \`qwen-vl-utils[decord]\`.

${codeBlock("python", SFT_CODE)}`,
  },
  rl: {
    file: "rl.parquet",
    columns: { prompt: TURNS, videos: { list: "string" }, qid: "string", ...REFERENCE_COLUMNS },
    row: (example) => ({
      prompt: prompt(example),
      videos: [example.clip],
      qid: example.id,
      ...referenceFields(example),
    }),
    usage: () =>
      `\`GRPOTrainer\` passes no video to the loss, so this code puts the frames in its place as images. An image costs as many
tokens as two video frames, so it takes half as many. The words are those of evaluation, but the model sees no timestamps.
For the same input too, export to verl or ms-swift.

${codeBlock("python", RL_CODE)}`,
  },
};
