import { dataFlags, TEMPLATES, TEMPLATES_NOTE } from "../export/targets/easyr1.js";
import { codeBlock, type Example, shellBlock, type Target, textPart } from "../export/targets/target.js";
import { SAMPLING } from "../task/limits.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;

const problem = ({ user }: Example): string => `<video>\n${user}`;

function video({ clip }: Example): object {
  const sampling = { max_pixels: maxPixels, min_pixels: minPixels, max_frames: maxFrames, video_fps: fps };
  return { type: "video", video: clip, ...sampling };
}

const COPY_MODEL_WITH_TEMPLATE_SCRIPT = `base="$PWD/$(basename "$MODEL")-drama"
mkdir "$base" && ln -s "$(cd "$MODEL" && pwd)"/* "$base" && rm -f "$base"/chat_template.* && cp "$DATA/chat_template.jinja" "$base"`;

/** Exports SFT and RL data for the SAGA paper's fork of the EasyR1 trainer, in the layouts that its own scripts write. */
export const saga: Target = {
  title: "SAGA's fork of EasyR1",
  needsGraphs: true,
  extraFiles: TEMPLATES,
  sft: {
    file: "sft.json",
    row: (example) => ({
      messages: [
        { role: "system", content: [textPart(example.system)] },
        { role: "user", content: [video(example), textPart(problem(example))] },
        { role: "assistant", content: [textPart(example.reply)] },
      ],
    }),
    usage: (maxTokens) =>
      `In the fork's layout the question starts with \`<video>\` and a line feed. Qwen's chat template would show the model those as
text, which evaluation does not send. With \`MODEL\` as a folder, this makes a linked copy whose template drops them:

${codeBlock("sh", COPY_MODEL_WITH_TEMPLATE_SCRIPT)}

In the fork's \`sft/finetune/finetune_main.sh\`, name that copy as the model, point \`--data_path\` at this file and set
\`--max_length\` to ${maxTokens}. Then run \`bash finetune/finetune_main.sh\` from \`sft/\`. Each row holds its sampling.`,
  },
  rl: {
    file: "rl.parquet",
    columns: {
      videos: { list: "string" },
      system: "string",
      problem: "string",
      answer: "string",
      task_type: "string",
      gt_graph: "string",
    },
    row: (example) => ({
      videos: [example.clip],
      system: example.system,
      problem: problem(example),
      answer: example.reply,
      task_type: example.reference.type,
      gt_graph: JSON.stringify(example.reference.graph),
    }),
    usage: (maxTokens) =>
      `In the fork's \`train/qwen3_vl_8b_drama_dapo_graph.sh\`, set the model, the judge's and the embedder's servers, and these
arguments:

${shellBlock(
  ...dataFlags(maxTokens),
  `data.max_frames=${maxFrames} worker.reward.reward_function="$(python -m recapkit saga):compute_score"`,
  'worker.reward.reward_function_kwargs.rows="$DATA/rl.parquet"',
)}

${TEMPLATES_NOTE}

The fork passes its reward neither the question nor the options, so the adapter looks them up in \`rows\`.

This trains on recapkit's reward, which needs no graph server. For the published graph scorer, also set that server, and add
\`worker.reward.reward_function_kwargs.profile=saga\`. It should run the model that made the reference graphs.`,
  },
};
