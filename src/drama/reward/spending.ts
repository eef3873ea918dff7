import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Kept, openStore } from "../../jobs/calls/live-models.js";
import { costOfStage, type UsageReport } from "../../jobs/cost/usage.js";
import { statePath } from "../../jobs/state/state-folder.js";
import { STATE_FILE, Store } from "../../jobs/state/store.js";
import { baseUrlOf, defaultBaseUrl } from "../../models/base-url.js";
import { type Pricing, pricing } from "../../models/prices.js";
import { addressOf } from "../../models/server.js";
import { cacheFolder } from "../../support/cache-folder.js";
import { codeOf, messageOf, RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { SharedBudget } from "./shared-budget.js";

/** What a reward server has paid for, which outlasts it. */
export interface Spending extends Kept {
  /** For `/health`. */
  about(): object;
  close(reason: unknown): void;
}

type SpendingSettings = { price: string[]; maxCost?: number } & Partial<
  Record<"model" | "baseUrl" | "judgeModel" | "judgeUrl" | "embedder" | "embedderUrl" | "cache", string>
>;

interface Hosted {
  name: string;
  address: string;
  price: Pricing;
}

const UNWRITABLE = ["EACCES", "EPERM", "EROFS", "ENOENT", "ENOTDIR"];

function hostedModels(settings: SpendingSettings): Hosted[] {
  const { model, judgeModel = model, baseUrl = defaultBaseUrl(), judgeUrl = baseUrl, embedder, embedderUrl } = settings;
  return [
    [model, baseUrl],
    [judgeModel, judgeUrl],
    [embedder, embedderUrl],
  ].flatMap(([name, address]) =>
    name && address ? [{ name, address, price: pricing(settings.price, address.split(",")[0].trim()) }] : [],
  );
}

export function requirePrices(settings: SpendingSettings): void {
  const one = { prompt: 1, cached: 0, completion: 1 };
  const unknown = hostedModels(settings).find(({ name, price }) => price(name, one) === undefined)?.name;
  if (unknown)
    throw new RecapkitError(
      "bad_option",
      `--max-cost needs the price of ${unknown}. Give it in dollars per million tokens, such as --price ${unknown}=0.15,0.6, or 0,0 for a server of your own.`,
    );
}

/** Undefined where no model is on a server. */
export function openSpending(settings: SpendingSettings, onNotice?: (message: string) => void): Spending | undefined {
  const { cache, maxCost } = settings;
  const hosted = hostedModels(settings);
  if (hosted.length === 0) return undefined;
  // By the first model alone, so that adding a judge or changing a weight keeps the replies and the count.
  const folder = resolve(cache ?? cacheFolder(`rewards-v1/${folderName(hosted[0])}`));
  let store: Store;
  try {
    store = openStore(folder);
  } catch (error) {
    if (!UNWRITABLE.includes(codeOf(error) ?? "")) throw error;
    throw new RecapkitError(
      "bad_option",
      `Replies cannot be kept in ${folder} (${messageOf(error)}). Name another folder with --cache.`,
    );
  }
  const priceOf = (model: string): Pricing =>
    hosted.find(({ name }) => name === model)?.price ?? pricing(settings.price.filter((text) => text.includes("=")));
  store.fillCosts((usage) => costOfStage(usage, priceOf(usage.model)));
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

/** The same however the addresses are spelt or ordered, so that the count does not start again. */
function folderName({ name, address }: Hosted): string {
  const addresses = address.split(",").map((url) => addressOf(baseUrlOf({ baseUrl: url.trim() })));
  return shortHashOf([name, addresses.sort()]);
}

export function usageIn(folder: string): UsageReport | undefined {
  if (!existsSync(statePath(folder, STATE_FILE))) return undefined;
  const store = new Store(folder);
  try {
    return store.usage();
  } finally {
    store.close();
  }
}
