import { SAMPLING } from "../../task-prompt.js";
import { ROLLOUT_TOKENS } from "../token-cost.js";
import { allTurns, packedReference, promptTurns, shellBlock, type Target } from "./target.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;
const VARIABLES = `FPS=${fps} FPS_MAX_FRAMES=${maxFrames} VIDEO_MIN_PIXELS=${minPixels} VIDEO_MAX_PIXELS=${maxPixels}`;

export const msSwift: Target = {
  title: "ms-swift",
  sft: {
    file: "sft.jsonl",
    row: (example) => ({ messages: allTurns(example), videos: [example.clip] }),
    usage: (maxTokens) =>
      shellBlock(VARIABLES, `swift sft --model $MODEL --dataset $DATA/sft.jsonl --max_length ${maxTokens}`),
  },
  rl: {
    file: "rl.jsonl",
    // ms-swift gives `answer` and `options` meanings of its own, and always keeps `solution`.
    row: (example) => ({
      messages: promptTurns(example),
      videos: [example.clip],
      solution: packedReference(example),
      qid: example.id,
    }),
    usage: (maxTokens) =>
      shellBlock(
        VARIABLES,
        "swift rlhf --rlhf_type grpo --model $MODEL --dataset $DATA/rl.jsonl",
        `--max_length ${maxTokens - ROLLOUT_TOKENS} --max_completion_length ${ROLLOUT_TOKENS}`,
        "--external_plugins $(python -m recapkit ms-swift) --reward_funcs drama",
      ),
  },
};
