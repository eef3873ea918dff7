import { ROLLOUT_TOKENS, SAMPLING } from "../../task/limits.js";
import { codeBlock, packedReference, shellBlock, type Target, TRAINS_LANGUAGE_MODEL } from "./target.js";

/** EasyR1 builds one user turn and no other, so the instructions go before the video. */
function formatPrompt(system: string): string {
  // The prompt is a string literal, so that nothing in a user's own prompt is run as Jinja.
  return `{{ ${JSON.stringify(`${system}\n\n`)} }}{{ content | replace("<video>\\n", "<video>", 1) }}\n`;
}

const CHAT_TEMPLATE = `{#- Qwen-VL's turns. With no system turn, the text before the first video becomes one. -#}
{%- for message in messages -%}
  {%- set parts = [{"type": "text", "text": message.content}] if message.content is string else message.content -%}
  {%- if loop.first and message.role == "user" and parts | map(attribute="type") | list == ["text", "video", "text"] -%}
    {{- "<|im_start|>system\\n" + parts[0].text | trim + "<|im_end|>\\n" -}}
    {%- set parts = parts[1:] -%}
  {%- endif -%}
  {{- "<|im_start|>" + message.role + "\\n" -}}
  {%- for part in parts -%}
    {%- if part.type == "text" -%}
      {{- part.text | replace("<video>\\n", "") -}}
    {%- else -%}
      {{- "<|vision_start|><|" + ("video" if "video" in part.type else "image") + "_pad|><|vision_end|>" -}}
    {%- endif -%}
  {%- endfor -%}
  {{- "<|im_end|>\\n" -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
  {{- "<|im_start|>assistant\\n" -}}
{%- endif -%}
`;

/** These two templates make EasyR1, and SAGA's fork of it, build the same turns as evaluation sends. */
export const TEMPLATES: Target["extraFiles"] = {
  "format_prompt.jinja": formatPrompt,
  "chat_template.jinja": () => CHAT_TEMPLATE,
};

export const TEMPLATES_NOTE: string = `The trainer builds no system turn. \`format_prompt.jinja\` puts the instructions before the video, and \`chat_template.jinja\`
moves them to a system turn, as evaluation sends them.`;

export function dataFlags(maxTokens: number): string[] {
  const { fps, minPixels, maxPixels } = SAMPLING;
  return [
    'data.train_files="$DATA/rl.parquet" data.val_files="$DATA/rl.parquet" trainer.val_before_train=false trainer.val_freq=-1',
    "data.prompt_key=problem data.answer_key=answer data.video_key=videos",
    'data.format_prompt="$DATA/format_prompt.jinja" data.override_chat_template="$DATA/chat_template.jinja"',
    `data.video_fps=${fps} data.min_pixels=${minPixels} data.max_pixels=${maxPixels}`,
    // The trainer drops or cuts longer prompts, and our lengths are estimates, so a prompt gets the whole limit.
    `data.max_prompt_length=${maxTokens} data.max_response_length=${ROLLOUT_TOKENS} worker.rollout.max_num_batched_tokens=${maxTokens + ROLLOUT_TOKENS}`,
    "worker.reward.skip_special_tokens=false",
  ];
}

const PATCH_VIDEO_READER = `grep -q recapkit verl/utils/dataset.py || cat >> verl/utils/dataset.py <<'END'

from recapkit.trainers.easyr1 import video_reader
process_video = video_reader(max_frames=${SAMPLING.maxFrames})
END`;

export const easyr1: Target = {
  title: "EasyR1",
  missingStageAdvice: "EasyR1 has no SFT. For that stage, export with --to llama-factory.",
  extraFiles: TEMPLATES,
  rl: {
    file: "rl.parquet",
    columns: { problem: "string", answer: "string", videos: { list: "string" }, qid: "string" },
    row: (example) => ({
      problem: `<video>${example.user}`,
      answer: packedReference(example),
      videos: [example.clip],
      qid: example.id,
    }),
    usage: (maxTokens) => `${TRAINS_LANGUAGE_MODEL} Run it in a clone of EasyR1.

The first command gives the clone recapkit's video reader. EasyR1's own drops the frames' times, so Qwen3-VL's processor
would keep one frame in twelve.

${codeBlock("sh", PATCH_VIDEO_READER)}

${shellBlock(
  'python -m verl.trainer.main config=examples/config.yaml worker.actor.model.model_path="$MODEL"',
  "worker.actor.model.freeze_vision_tower=true 'trainer.logger=[console]'",
  ...dataFlags(maxTokens),
  'worker.reward.reward_function="$(python -m recapkit easyr1):compute_score"',
)}

${TEMPLATES_NOTE}`,
  },
};
