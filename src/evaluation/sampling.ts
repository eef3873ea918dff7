import type { RunReport } from "../jobs/job.js";
import { findRefusedFields } from "../jobs/servers/answered-by.js";
import { readSettings } from "../jobs/state/status.js";
import type { ChatRequest } from "../models/chat.js";
import { hashOf } from "../support/hash.js";

/** The sampling fields of a request, such as `temperature`. */
export interface Sampling {
  fields: Record<string, unknown>;
  /** The base seed. Absent where requests carry no seed. */
  seed?: number;
  /** The fields that the user did not set, which may be dropped if the server refuses them. */
  defaults: string[];
}

/** Merges the user's fields over the paper's, if those are given. A null in `extraBody` removes a field. */
export function resolveSampling(
  paper: Record<string, unknown> | undefined,
  given: Record<string, unknown>,
  { seed, extraBody = {} }: { seed: number; extraBody?: Record<string, unknown> },
): Sampling {
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  const userFields: Record<string, unknown> = {
    ...(seed !== 0 && { seed }),
    ...Object.fromEntries(defined),
    ...extraBody,
  };
  const defaults = paper ? { ...paper, seed } : {};
  const { seed: baseSeed = null, ...all } = { ...defaults, ...userFields };
  return {
    fields: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null)),
    seed: baseSeed === null ? undefined : Number(baseSeed),
    defaults: Object.keys(defaults).filter((name) => !(name in userFields)),
  };
}

/**
 * Builds a generation config that matches the folder's stored sampling. Defaults are normally sent, but some older
 * folders were made without them, and must resume that way because replies are cached by their request fields.
 * `toSettings` returns the settings that a folder stores for a config.
 */
export function matchStoredSampling<Config>(
  out: string,
  makeConfig: (hasDefaults: boolean) => Config,
  toSettings: (config: Config) => Record<string, unknown>,
): Config {
  const stored = readSettings(out);
  const [withDefaults, withoutDefaults] = [makeConfig(true), makeConfig(false)];
  const isStored = (config: Config): boolean =>
    Object.entries(toSettings(config)).every(([name, value]) => hashOf([stored[name]]) === hashOf([value]));
  return !isStored(withDefaults) && isStored(withoutDefaults) ? withoutDefaults : withDefaults;
}

interface RunDescription {
  model: string | undefined;
  settings: Record<string, unknown>;
  /** The names of the sampling fields that differ from the paper's. */
  otherSampling: string[];
}

/** Corrects a run's description for the default fields that its server refused, and that were therefore not sent. */
export function withoutRefusedDefaults<Setup extends RunDescription>(
  setup: Setup,
  { answered_by = [] }: RunReport,
): Setup {
  const refused = findRefusedFields(answered_by, setup.model).filter((name) => name in setup.settings);
  return {
    ...setup,
    settings: Object.fromEntries(Object.entries(setup.settings).filter(([name]) => !refused.includes(name))),
    otherSampling: [...new Set([...setup.otherSampling, ...refused.filter((name) => name !== "seed")])],
  };
}

/**
 * Returns the sampling fields for one sample. Each sample gets its own seed, because a server started with a fixed seed
 * would give them all the same reply.
 */
export function requestFieldsFor(
  { fields, seed, defaults }: Sampling,
  item: string,
  sample: number,
): Pick<ChatRequest, "extra" | "defaults"> {
  if (seed === undefined) return { extra: fields, defaults };
  return { extra: { ...fields, seed: Number.parseInt(hashOf([seed, item, sample]).slice(0, 7), 16) }, defaults };
}
