import { SAMPLING } from "../../task-prompt.js";
import { dataFlags, TEMPLATES, TEMPLATES_NOTE } from "./easyr1.js";
import { type Example, shellBlock, type Target } from "./target.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;

const problem = ({ user }: Example): string => `<video>\n${user}`;
const text = (words: string): object => ({ type: "text", text: words });

function video({ clip }: Example): object {
  const sampling = { max_pixels: maxPixels, min_pixels: minPixels, max_frames: maxFrames, video_fps: fps };
  return { type: "video", video: clip, ...sampling };
}

/** The layouts that the fork's own scripts write, with nothing added. */
export const saga: Target = {
  title: "SAGA's fork of EasyR1",
  companions: TEMPLATES,
  sft: {
    file: "sft.json",
    row: (example) => ({
      messages: [
        { role: "system", content: [text(example.system)] },
        { role: "user", content: [video(example), text(problem(example))] },
        { role: "assistant", content: [text(example.reply)] },
      ],
    }),
    usage: (maxTokens) =>
      `In the fork's \`sft/finetune/finetune_main.sh\`, name the model, point \`--data_path\` at this file and set \`--max_length\` to
${maxTokens}. Then run \`bash finetune/finetune_main.sh\` from \`sft/\`. Each row holds its sampling.

In the fork's layout the question starts with \`<video>\` and a line feed. Qwen's chat template shows the model those as
text, which evaluation does not send. \`chat_template.jinja\` drops them: for training, put it in the model's folder in place
of the model's own \`chat_template.json\` or \`chat_template.jinja\`.`,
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
    usage: (
      maxTokens,
    ) => `In the fork's \`train/qwen3_vl_8b_drama_dapo_graph.sh\`, set the model and the three servers, and these arguments:

${shellBlock(
  ...dataFlags(maxTokens),
  `data.max_frames=${maxFrames} worker.reward.reward_function=$(python -m recapkit saga):compute_score`,
)}

${TEMPLATES_NOTE}

The fork passes its reward neither the question nor the options. So the judge sees only the two answers, and a
multiple-choice answer must give the letter.`,
  },
};
