import { SAMPLING } from "../../task/limits.js";
import { allTurns, NO_CUTOFF, shellBlock, type Target, TRAINS_LANGUAGE_MODEL } from "./target.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;

const DATASET_INFO = {
  drama: {
    file_name: "sft.jsonl",
    formatting: "sharegpt",
    columns: { messages: "messages", videos: "videos" },
    tags: {
      role_tag: "role",
      content_tag: "content",
      system_tag: "system",
      user_tag: "user",
      assistant_tag: "assistant",
    },
  },
};

export const llamaFactory: Target = {
  title: "LLaMA-Factory",
  missingStageAdvice: "LLaMA-Factory has no GRPO. For the RL stage, export with --to easyr1.",
  extraFiles: { "dataset_info.json": () => `${JSON.stringify(DATASET_INFO, null, 2)}\n` },
  sft: {
    file: "sft.jsonl",
    row: (example) => ({ messages: allTurns(example), videos: [example.clip] }),
    usage: () =>
      `${TRAINS_LANGUAGE_MODEL}

${shellBlock(
  'llamafactory-cli train --stage sft --do_train --finetuning_type full --model_name_or_path "$MODEL" --output_dir out/sft',
  `--dataset_dir "$DATA" --dataset drama --template qwen3_vl_nothink --cutoff_len ${NO_CUTOFF}`,
  `--video_fps ${fps} --video_maxlen ${maxFrames} --video_min_pixels ${minPixels} --video_max_pixels ${maxPixels}`,
)}

For Qwen2.5-VL, the template is \`qwen2_vl\`.`,
  },
};
