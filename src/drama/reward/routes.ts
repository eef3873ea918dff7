import { postRoute, type Route } from "../../http/routes.js";
import type { BatchScorer } from "./batch-scorer.js";
import { openRlhfRoute } from "./openrlhf-route.js";
import { batchReply, batchRequest, rewardReply, singleRequest } from "./schemas.js";

export function rewardRoutes(scorer: BatchScorer): Route[] {
  return [
    postRoute({
      path: "/v1/reward",
      summary: "Score one rollout",
      request: singleRequest,
      reply: rewardReply,
      handle: async (rollout, signal) => (await scorer.score([rollout], { signal }))[0],
    }),
    postRoute({
      path: "/v1/rewards",
      summary: "Score a batch of rollouts, in order",
      request: batchRequest,
      reply: batchReply,
      handle: async ({ rollouts, fill, explain }, signal) => {
        const flagged = rollouts.map((one) => ({ ...one, fill: one.fill ?? fill, explain: one.explain ?? explain }));
        return { results: await scorer.score(flagged, { signal }) };
      },
    }),
    openRlhfRoute(scorer),
  ];
}
