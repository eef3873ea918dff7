import { ROLLOUT_TOKENS, SAMPLING } from "../../task/limits.js";
import {
  allTurns,
  NO_CUTOFF,
  packedReference,
  promptTurns,
  shellBlock,
  type Target,
  TRAINS_LANGUAGE_MODEL,
} from "./target.js";

const { fps, maxFrames, minPixels, maxPixels } = SAMPLING;
const VARIABLES = `FPS=${fps} FPS_MAX_FRAMES=${maxFrames} VIDEO_MIN_PIXELS=${minPixels} VIDEO_MAX_PIXELS=${maxPixels}`;
/** By default, ms-swift trains only adapters, and silently skips rows that it cannot read. */
const SHARED_FLAGS = `--tuner_type full --strict true --max_length ${NO_CUTOFF}`;

const recipe = (...lines: string[]): string =>
  `${TRAINS_LANGUAGE_MODEL} It needs \`qwen-vl-utils[decord]\`.\n\n${shellBlock(VARIABLES, ...lines)}`;

export const msSwift: Target = {
  title: "ms-swift",
  sft: {
    file: "sft.jsonl",
    row: (example) => ({ messages: allTurns(example), videos: [example.clip] }),
    usage: () => recipe('swift sft --model "$MODEL" --dataset "$DATA/sft.jsonl"', SHARED_FLAGS),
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
    usage: () =>
      recipe(
        'swift rlhf --rlhf_type grpo --model "$MODEL" --dataset "$DATA/rl.jsonl"',
        `${SHARED_FLAGS} --max_completion_length ${ROLLOUT_TOKENS}`,
        '--external_plugins "$(python -m recapkit ms-swift)" --reward_funcs drama',
      ),
  },
};
