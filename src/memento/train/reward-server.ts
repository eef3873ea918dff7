import { randomBytes } from "node:crypto";
import { Registry } from "prom-client";
import { z } from "zod";
import { postRoute } from "../../http/routes.js";
import { startServer } from "../../http/start-server.js";
import { rowFaultOrThrow } from "../../support/errors.js";
import type { RewardService } from "../../training/recipe.js";
import { gradeResponse } from "../eval/grade-response.js";
import { isWellFormed } from "../eval/measure.js";
import { mementoTrain } from "./definition.js";

const rollout = z.object({
  response: z.string(),
  cut_off: z.boolean(),
  problem: z.object({
    kind: z.enum(["math", "choice"]),
    text: z.string(),
    options: z.array(z.string()),
    gold: z.string(),
  }),
});
const result = z.object({ reward: z.number().nullable(), well_formed: z.boolean() });

/** Serves the trainer rewards from the grader of `memento eval`, so that RL optimises what is later measured. */
export async function serveAnswerRewards(onNotice?: (message: string) => void): Promise<RewardService> {
  const route = postRoute({
    path: "/v1/rewards",
    summary: "Grades rollouts",
    request: z.object({ rollouts: z.array(rollout) }),
    reply: z.object({ results: z.array(result) }),
    handle: async ({ rollouts }) => ({
      results: await Promise.all(rollouts.map((each) => gradeRollout(each, onNotice))),
    }),
  });
  const token = randomBytes(24).toString("hex");
  const service = { title: `recapkit ${mementoTrain.name}`, routes: [route], registry: new Registry() };
  const server = await startServer(
    { ...service, maxBodyBytes: 2 ** 28, about: () => ({}), release: async () => {} },
    { port: 0, host: "127.0.0.1", token },
  );
  return { ...server, token };
}

/** A rollout that cannot be graded gets a null reward, which the trainer does not treat as 0. */
async function gradeRollout(
  { response, cut_off: isCutOff, problem }: z.infer<typeof rollout>,
  onNotice: ((message: string) => void) | undefined,
): Promise<z.infer<typeof result>> {
  const reward = await gradeResponse({ response, isCutOff }, problem, undefined).then(
    ({ verdict }) => Number(verdict === "correct"),
    (error) => {
      const { message } = rowFaultOrThrow(error);
      onNotice?.(`Warning: a rollout has no reward. ${message}`);
      return null;
    },
  );
  return { reward, well_formed: isWellFormed({ response, isCutOff }) };
}
