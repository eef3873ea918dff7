import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { openSharedStore, type ReplyStorage } from "../../jobs/calls/standalone-models.js";
import { computeStageCost, type UsageReport } from "../../jobs/cost/usage.js";
import { statePath } from "../../jobs/state/state-folder.js";
import { STATE_FILE, StateStore } from "../../jobs/state/store.js";
import { defaultBaseUrl, resolveBaseUrl } from "../../models/base-url.js";
import { type Pricing, pricing } from "../../models/prices.js";
import { normalizeAddress } from "../../models/server.js";
import { cacheFolder } from "../../support/cache-folder.js";
import { codeOf, messageOf, RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import type { RewardModelSettings } from "./options.js";
import { SharedBudget } from "./shared-budget.js";

/** A reward server's stored replies and running cost. Both are kept on disk, so they survive a restart. */
export interface Spending extends ReplyStorage {
  /** The fields that `/health` reports. */
  about(): object;
  close(reason: unknown): void;
}

interface HostedModel {
  name: string;
  address: string;
  price: Pricing;
}

const UNWRITABLE_CODES = ["EACCES", "EPERM", "EROFS", "ENOENT", "ENOTDIR"];

/** Lists which of the graph extractor, the answer judge and the embedder are called over HTTP, with their prices. */
export function hostedModels(settings: RewardModelSettings): HostedModel[] {
  const { model, judgeModel = model, baseUrl = defaultBaseUrl(), judgeUrl = baseUrl, embedder, embedderUrl } = settings;
  return [
    [model, baseUrl],
    [judgeModel, judgeUrl],
    [embedder, embedderUrl],
  ].flatMap(([name, address]) =>
    name && address ? [{ name, address, price: pricing(settings.price, address.split(",")[0].trim()) }] : [],
  );
}

/** Opens the cache folder and its budget. Undefined if no hosted model is used. */
export function openSpending(
  settings: RewardModelSettings,
  onNotice?: (message: string) => void,
): Spending | undefined {
  const { cache, maxCost } = settings;
  const hosted = hostedModels(settings);
  if (hosted.length === 0) return undefined;
  // Only the first model names the folder, so that adding a judge or changing a weight keeps the replies and the cost.
  const folder = resolve(cache ?? cacheFolder(`rewards-v1/${folderName(hosted[0])}`));
  let store: StateStore;
  try {
    store = openSharedStore(folder);
  } catch (error) {
    if (!UNWRITABLE_CODES.includes(codeOf(error) ?? "")) throw error;
    throw new RecapkitError(
      "bad_option",
      `Replies cannot be kept in ${folder} (${messageOf(error)}). Name another folder with --cache.`,
    );
  }
  const priceOf = (model: string): Pricing =>
    hosted.find(({ name }) => name === model)?.price ?? pricing(settings.price.filter((text) => text.includes("=")));
  store.fillMissingCosts((usage) => computeStageCost(usage, priceOf(usage.model)));
  const budget = new SharedBudget(maxCost ?? Number.POSITIVE_INFINITY, store, folder);
  if (maxCost !== undefined)
    onNotice?.(`$${store.spent().toFixed(4)} of $${maxCost} is spent, as counted in ${folder}.`);
  return {
    store,
    budget,
    about: () => ({ cache: folder, cost_usd: store.usage().cost_usd, max_cost_usd: maxCost ?? null }),
    close(reason) {
      budget.close(reason);
      store.close();
    },
  };
}

/** Ignores the spelling and order of the addresses, so that rewriting them does not reset the cost. */
function folderName({ name, address }: HostedModel): string {
  const addresses = address.split(",").map((url) => normalizeAddress(resolveBaseUrl({ baseUrl: url.trim() })));
  return shortHashOf([name, addresses.sort()]);
}

/** The calls and cost that a cache folder has recorded, if it exists. */
export function readUsage(folder: string): UsageReport | undefined {
  if (!existsSync(statePath(folder, STATE_FILE))) return undefined;
  const store = new StateStore(folder);
  try {
    return store.usage();
  } finally {
    store.close();
  }
}
