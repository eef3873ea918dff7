import { z } from "zod";
import { HttpError } from "../../http/errors.js";
import { postRoute, type Route } from "../../http/routes.js";
import { round, sum } from "../../support/numbers.js";
import { splitQuery } from "../task/rollout.js";
import type { BatchScorer } from "./batch-scorer.js";
import { type ImputedReward, jsonOrText, unitScore } from "./schemas.js";

/** OpenRLHF's remote reward protocol. It takes no nulls, so a failed score is imputed and is listed in `stood_in`. */
export function openRlhfRoute(scorer: BatchScorer): Route {
  return postRoute({
    path: "/get_reward",
    summary: "Score rollouts in OpenRLHF's protocol",
    request: z.object({
      query: z.array(z.string()).describe("Each prompt followed by its response."),
      prompts: z.array(z.string().nullable()).nullish(),
      labels: z.array(jsonOrText).describe("Each as `ground_truth`."),
    }),
    reply: z.object({
      rewards: z.array(unitScore),
      scores: z.array(unitScore),
      extra_logs: z.record(z.string(), z.array(z.number())),
    }),
    handle: async ({ query, prompts, labels }, signal) => {
      const badRequest = (message: string): HttpError => new HttpError(400, "bad_request", message);
      if (labels.length !== query.length || (prompts && prompts.length !== query.length))
        throw badRequest("query, prompts and labels must be lists of one length.");
      const rollouts = query.map((text, at) => {
        const parts = splitQuery(text, prompts?.[at] ?? "");
        if (!parts) throw badRequest(`query.${at} does not hold prompts.${at}, so its response cannot be found.`);
        return { ...parts, ground_truth: labels[at], fill: true };
      });
      const results = await scorer.score(rollouts, { rejectOnOutage: true, signal });
      const imputed = results.map((result) => result.filled as ImputedReward);
      const rewards = imputed.map(({ reward }) => reward);
      const extra_logs = {
        format: results.map(({ format }) => format),
        accuracy: imputed.map(({ accuracy }) => accuracy),
        caption: imputed.map(({ caption }) => caption),
        accuracy_stood_in: imputed.map(({ stood_in }) => Number(stood_in.includes("accuracy"))),
        caption_stood_in: imputed.map(({ stood_in }) => Number(stood_in.includes("caption"))),
        caption_words: results.map(({ caption_words }) => caption_words),
        ...Object.fromEntries(
          scorer.figures.map((name) => [name, withoutNulls(results.map((result) => result[name]))]),
        ),
      };
      return { rewards, scores: rewards, extra_logs };
    },
  });
}

/** OpenRLHF logs a list's mean, which stays the same when a null takes the mean of the rest. */
function withoutNulls(values: (number | null)[]): number[] {
  const known = values.flatMap((value) => value ?? []);
  const mean = round(sum(known) / (known.length || 1), 4);
  return values.map((value) => value ?? mean);
}
