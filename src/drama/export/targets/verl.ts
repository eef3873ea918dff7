import type { ColumnType } from "../../../datasets/columns.js";
import { ROLLOUT_TOKENS, SAMPLING } from "../../task/limits.js";
import {
  allTurns,
  type Example,
  promptTurns,
  REFERENCE_COLUMNS,
  referenceFields,
  shellBlock,
  type Target,
} from "./target.js";

const TURNS: ColumnType = { list: { struct: { role: "string", content: "string" } } };
const VIDEOS: ColumnType = {
  list: { struct: { video: "string", fps: "float64", max_frames: "int64", min_pixels: "int64", max_pixels: "int64" } },
};

/** verl has no flags for frame sampling: it hands each of these entries to qwen-vl-utils. */
function videos({ clip }: Example): object[] {
  const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;
  return [{ video: clip, fps, max_frames: maxFrames, min_pixels: minPixels, max_pixels: maxPixels }];
}

const TRAINS_ALL_WEIGHTS_NOTE =
  "This trains every weight, the vision encoder's too. It needs `qwen-vl-utils[decord]`, and each row holds its sampling.";
/** By default, verl's RL saves no checkpoint, and both of its trainers log to Weights & Biases. */
const CHECKPOINT_FLAGS = "trainer.save_freq=20 'trainer.logger=[console]'";

export const verl: Target = {
  title: "verl",
  sft: {
    file: "sft.parquet",
    columns: { messages: TURNS, videos: VIDEOS },
    row: (example) => ({ messages: allTurns(example), videos: videos(example) }),
    usage: (maxTokens) => `${TRAINS_ALL_WEIGHTS_NOTE}
The loader is from recapkit's Python package, since verl's own drops the frames' times.

${shellBlock(
  'torchrun --nproc_per_node 8 -m verl.trainer.sft_trainer model.path="$MODEL" data.train_files="$DATA/sft.parquet"',
  `data.max_length=${maxTokens} data.max_token_len_per_gpu=${maxTokens}`,
  "data.custom_cls.path=pkg://recapkit.trainers.verl data.custom_cls.name=VideoDataset",
  CHECKPOINT_FLAGS,
)}`,
  },
  rl: {
    file: "rl.parquet",
    columns: {
      data_source: "string",
      ability: "string",
      prompt: TURNS,
      videos: VIDEOS,
      reward_model: { struct: { style: "string", ground_truth: "string" } },
      extra_info: { struct: { split: "string", index: "int64", qid: "string", ...REFERENCE_COLUMNS } },
    },
    row: (example, index) => ({
      data_source: "drama",
      ability: "video_qa",
      prompt: promptTurns(example),
      videos: videos(example),
      reward_model: { style: "rule", ground_truth: example.reference.answer },
      extra_info: { split: example.split, index, qid: example.id, ...referenceFields(example) },
    }),
    usage: (maxTokens) => `${TRAINS_ALL_WEIGHTS_NOTE}

${shellBlock(
  'python -m verl.trainer.main_ppo algorithm.adv_estimator=grpo actor_rollout_ref.model.path="$MODEL"',
  "actor_rollout_ref.rollout.name=vllm actor_rollout_ref.rollout.n=8",
  'data.train_files="$DATA/rl.parquet" data.val_files="$DATA/rl.parquet" trainer.val_before_train=False',
  `data.max_prompt_length=${maxTokens - ROLLOUT_TOKENS} data.max_response_length=${ROLLOUT_TOKENS} data.filter_overlong_prompts=False`,
  'reward.custom_reward_function.path="$(python -m recapkit verl)"',
  "reward.custom_reward_function.name=compute_score_async reward.num_workers=1",
  CHECKPOINT_FLAGS,
)}

With one reward worker, one server sees all of a prompt's rollouts, and can impute a failed score from them. The worker
only waits for that server. If you want more workers, give them one server, as below.`,
  },
};
