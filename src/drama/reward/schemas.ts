import { z } from "zod";
import { SHARED_LIMITS } from "../../http/limits.js";

export const LIMITS = { ...SHARED_LIMITS, batch: 8192 } as const;

const text = z.string().nullish();
export const jsonOrText = z.union([z.string(), z.number(), z.record(z.string(), z.unknown())]).nullish();

/** Unknown keys are allowed, since a field may arrive under its column name in the M-Drama dataset. */
const rolloutRequest = z.looseObject({
  response: z.string().describe("The model's output: <caption>, <think> and <answer> blocks."),
  ground_truth: jsonOrText.describe(
    "The expected answer; or a whole reference rollout; or an object, or its JSON text, with `answer` and any of the fields below.",
  ),
  task_type: text.describe(
    "MC, OE or SUMMARY, in any case. Otherwise a letter as the answer means MC, and anything else OE.",
  ),
  question: text.describe("Shown to the judge of an open-ended answer."),
  options: z.array(z.string()).nullish().describe("The choices, so that an answer may name one by its text."),
  graph: jsonOrText.describe("The reference graph, or its JSON text."),
  video_id: z.union([z.string(), z.number()]).nullish().describe("Names a reference graph that the server has loaded."),
  reference_caption: text.describe("The reference, where there is no graph."),
  prompt: text.describe(
    "The prompt as the model saw it. It may end with an opening tag, and a caption may be in its language.",
  ),
  group: z
    .union([z.string(), z.number()])
    .nullish()
    .describe("Shared by the rollouts of one prompt. By default, those with the same reference."),
  fill: z.boolean().nullish().describe("For this rollout, in place of the batch's."),
  explain: z.boolean().nullish().describe("For this rollout, in place of the batch's."),
});

const requestFlags = {
  fill: z.boolean().default(false).describe("Add `filled`, for a trainer that cannot take a null."),
  explain: z.boolean().default(false).describe("Add `alignment` and `graph`."),
};

export const singleRequest = rolloutRequest.extend(requestFlags);

export const batchRequest = z.object({ rollouts: z.array(rolloutRequest), ...requestFlags });

export const unitScore = z.number().min(0).max(1);
/** The parts of a reward that can fail to be scored. The format score never fails. */
const part = z.enum(["accuracy", "caption"]);

/** A reward whose null parts are imputed. `stood_in` names those parts. */
const filled = z.object({
  reward: unitScore,
  outcome: unitScore,
  accuracy: unitScore,
  caption: unitScore,
  stood_in: z.array(part).describe("The parts whose value is the group's, and not this rollout's own."),
});

/** The figures behind a caption's score. */
const figures = z.object({
  precision: unitScore.nullable().describe("How far the reference supports the caption's claims."),
  recall: unitScore.nullable().describe("How far the caption entails the reference's claims."),
  contradicted_share: unitScore
    .nullable()
    .describe("The share of the caption's claims that the reference contradicts."),
  invented_share: unitScore.nullable().describe("The share of them that are like nothing in the reference."),
});

export const rewardReply = z.object({
  reward: unitScore.nullable().describe("outcome and caption, weighted. Null if a part that it needs is null."),
  outcome: unitScore.nullable().describe("accuracy and format, weighted: SAGA's `overall`."),
  format: unitScore,
  accuracy: unitScore.nullable(),
  caption: unitScore.nullable().describe("How well the caption tells what the reference does."),
  ...figures.shape,
  caption_words: z.number().int().min(0).describe("The caption's length."),
  task_type: z.enum(["MC", "OE", "SUMMARY"]),
  failures: z.array(z.object({ part, cause: z.string(), message: z.string() })).describe("Why a part is null."),
  notes: z.array(z.string()).describe("Why a part is 0 or was lowered, such as no_caption."),
  filled: filled.optional(),
  alignment: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("What matched, is missing, invented or out of order."),
  graph: z.record(z.string(), z.unknown()).optional().describe("The graph of the rollout's caption."),
});

export const batchReply = z.object({ results: z.array(rewardReply) });

export type RolloutRequest = z.infer<typeof rolloutRequest>;
export type Reward = z.infer<typeof rewardReply>;
export type ImputedReward = z.infer<typeof filled>;
export type RewardPart = z.infer<typeof part>;
export type CaptionFigure = keyof typeof figures.shape;

export const REWARD_PARTS: readonly RewardPart[] = part.options;
export const CAPTION_FIGURES: readonly CaptionFigure[] = figures.keyof().options;
