import { HttpError } from "../../http/errors.js";
import { postRoute, type Route } from "../../http/routes.js";
import { splitQuery } from "../task/rollout.js";
import type { RewardDesk } from "./reward-desk.js";
import {
  batchReply,
  batchRequest,
  type Filled,
  openRlhfReply,
  openRlhfRequest,
  rewardReply,
  singleRequest,
} from "./schemas.js";

export function rewardRoutes(desk: RewardDesk): Route[] {
  return [
    postRoute({
      path: "/v1/reward",
      summary: "Score one rollout",
      request: singleRequest,
      reply: rewardReply,
      handle: async ({ fill, explain, ...rollout }, signal) =>
        (await desk.score([rollout], { fill, explain, signal }))[0],
    }),
    postRoute({
      path: "/v1/rewards",
      summary: "Score a batch of rollouts, in order",
      request: batchRequest,
      reply: batchReply,
      handle: async ({ rollouts, fill, explain }, signal) => ({
        results: await desk.score(rollouts, { fill, explain, signal }),
      }),
    }),
    postRoute({
      path: "/get_reward",
      summary: "Score rollouts in OpenRLHF's protocol",
      request: openRlhfRequest,
      reply: openRlhfReply,
      handle: async ({ query, prompts, labels }, signal) => {
        if (labels.length !== query.length || (prompts && prompts.length !== query.length))
          throw new HttpError(400, "bad_request", "query, prompts and labels must be lists of one length.");
        const rollouts = query.map((text, at) => {
          const parts = splitQuery(text, prompts?.[at] ?? "");
          if (!parts)
            throw new HttpError(
              400,
              "bad_request",
              `query.${at} does not hold prompts.${at}, so its response cannot be found.`,
            );
          return { ...parts, ground_truth: labels[at] };
        });
        const results = await desk.score(rollouts, { fill: true, explain: false, mayRefuse: true, signal });
        const filled = results.map((result) => result.filled as Filled);
        const rewards = filled.map(({ reward }) => reward);
        const extra_logs = {
          format: results.map(({ format }) => format),
          accuracy: filled.map(({ accuracy }) => accuracy),
          caption: filled.map(({ caption }) => caption),
          accuracy_stood_in: filled.map(({ stood_in }) => Number(stood_in.includes("accuracy"))),
          caption_stood_in: filled.map(({ stood_in }) => Number(stood_in.includes("caption"))),
        };
        return { rewards, scores: rewards, extra_logs };
      },
    }),
  ];
}
