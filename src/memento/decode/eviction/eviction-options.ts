import { z } from "zod";
import { group, option } from "../../../support/options/declare.js";
import { wholeNumber } from "../../../support/options/values.js";
import type { EvictionSettings } from "./eviction.js";

export const DEFAULT_EVICTION: EvictionSettings = {
  keepLastNBlocks: 0,
  maskDelimiters: false,
  keepLastBlockForAnswer: false,
  maxBlockTokens: 0,
  restartMode: false,
};

const trueOrFalse = z.boolean({ error: "must be true or false" });

/** When reasoning blocks leave the KV cache. These have no schema defaults, since a model's file may supply its own. */
export const evictionOptions = group("Eviction", {
  keepLastNBlocks: option(wholeNumber(-1).optional(), {
    help: "finished blocks that stay in the cache; -1 evicts nothing",
    shownDefault: `as trained, else ${DEFAULT_EVICTION.keepLastNBlocks}`,
  }),
  maskDelimiters: option(trueOrFalse.optional(), {
    help: "evict <|block_start|> and <|block_end|> too",
    negatedHelp: "keep those two delimiters",
    shownDefault: "as trained, else only for Phi models",
  }),
  keepLastBlockForAnswer: option(trueOrFalse.optional(), {
    help: "evict a block only when the next one starts",
    negatedHelp: "evict a block when its memento ends",
    shownDefault: "as trained, else no",
  }),
  maxBlockTokens: option(wholeNumber(0).optional(), {
    help: "force <|block_end|> at this length",
    shownDefault: "never",
  }),
  restartMode: option(trueOrFalse.optional(), { help: "recompute a memento once its block is evicted; less accurate" }),
});

/** Picks the eviction settings that are set. They keep the order of `DEFAULT_EVICTION`, on which hashes depend. */
export function pickEviction(settings: Partial<EvictionSettings>): Partial<EvictionSettings> {
  const names = Object.keys(DEFAULT_EVICTION) as (keyof EvictionSettings)[];
  return Object.fromEntries(names.filter((name) => settings[name] != null).map((name) => [name, settings[name]]));
}

/** Overrides `base` with each layer in turn. A layer's undefined settings, and its other properties, are ignored. */
export function withEviction(base: EvictionSettings, ...layers: Partial<EvictionSettings>[]): EvictionSettings {
  return Object.assign({}, base, ...layers.map(pickEviction));
}
