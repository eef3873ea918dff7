import { randomBytes } from "node:crypto";
import querystring from "node:querystring";
import { request } from "undici";
import { field } from "../../datasets/rows.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { plural } from "../../support/text.js";
import type { TrainSettings } from "../../training/options.js";
import type { RewardService } from "../../training/recipe.js";
import type { StepMetrics } from "../../training/report.js";
import type { RewardModelOptions } from "../reward/options.js";
import { serveRewards } from "../reward/serve-rewards.js";

/** Counts of the RL rollouts whose reward of each kind could not be computed, and so gave no advantage. */
export interface Unscored {
  outcome: number;
  caption: number;
}

const TIMEOUT_MS = 30_000;
/** A rollout needs about 25 pairs, and two cores classify about 40 a second. Python's `_speed.py` has the same. */
const CPU_SECONDS_PER_ROLLOUT = 25 / 40;
const SLOW_STEP_SECONDS = 60;

/** Starts a reward server on loopback. API keys stay in this process, and the trainer gets only a token. */
export async function startRewardServer(
  options: RewardModelOptions,
  { signal, onNotice }: Pick<TrainSettings, "signal" | "onNotice">,
): Promise<RewardService> {
  signal?.throwIfAborted();
  const token = randomBytes(24).toString("hex");
  // The server gets no abort signal, because after Ctrl-C the trainer still finishes its step.
  return { ...(await serveRewards({ ...options, port: 0, token, onNotice })), token };
}

/**
 * Checks that a running reward server answers a request like the trainer's: with no proxy, and with a token that may be
 * the URL's password.
 */
export async function connectToRewardServer(url: string, signal?: AbortSignal): Promise<RewardService> {
  const address = URL.canParse(url) ? new URL(url) : undefined;
  if (!address || !/^https?:$/.test(address.protocol))
    throw new RecapkitError("bad_option", "--reward-url or RECAPKIT_URL must look like http://127.0.0.1:8750.");
  const token = querystring.unescape(address.password) || process.env.RECAPKIT_TOKEN?.trim() || undefined;
  const root = address.origin + address.pathname.replace(/(?:\/v1)?\/*$/, "");
  const refuse = (cause: string): never => {
    signal?.throwIfAborted();
    throw new RecapkitError(
      "no_reward_server",
      `The reward server at ${root} ${cause} Start one with recapkit drama serve, or leave out --reward-url and RECAPKIT_URL.`,
    );
  };
  const { statusCode, body } = await request(`${root}/v1/rewards`, {
    method: "POST",
    body: '{"rollouts": []}',
    signal,
    headersTimeout: TIMEOUT_MS,
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
  }).catch((error) => refuse(`cannot be reached: ${messageOf(error)}.`));
  await body.dump();
  if (statusCode === 401) refuse("wants another token in RECAPKIT_TOKEN.");
  // Status 429 comes from a server that is busy but working.
  if (statusCode !== 200 && statusCode !== 429) refuse(`answers with status ${statusCode}.`);
  return { url: root, token, close: async () => {} };
}

/** Asks the server whether it scores captions with a classifier on the CPU. */
export async function classifiesOnCpu({ url, token }: RewardService): Promise<boolean> {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  // A proxy may pass on only the scoring route, which is all that training needs.
  const about = await request(`${url}/health`, { headers, headersTimeout: TIMEOUT_MS })
    .then(({ body }) => body.json())
    .catch(() => undefined);
  return field(about, "classifier_device") === "cpu" && field(about, "profile") !== "saga";
}

/** Returns a warning if a classifier on the CPU will make a step of this many rollouts wait. */
export function slowRewardWarning(rollouts: number): string | undefined {
  const seconds = rollouts * CPU_SECONDS_PER_ROLLOUT;
  if (seconds < SLOW_STEP_SECONDS) return undefined;
  return `Warning: the reward's classifier runs on the CPU, so a step of ${plural(rollouts, "rollout")} will be slow: about ${Math.round(seconds / 60)} min on two cores. Give the reward server a GPU, or serve the classifier and name it with --classifier-url.`;
}

export function countUnscored(history: readonly StepMetrics[]): Unscored {
  const total = (name: string): number => sum(history.map((step) => step[name] ?? 0));
  return { outcome: total("outcome_nulls"), caption: total("caption_nulls") };
}
