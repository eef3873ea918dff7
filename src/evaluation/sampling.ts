import type { RunReport } from "../jobs/job.js";
import { refusedFields } from "../jobs/servers/answered-by.js";
import { readSettings } from "../jobs/state/status.js";
import type { ChatRequest } from "../models/chat.js";
import { hashOf } from "../support/hash.js";

/** Plain data: the fields of a request, besides its messages and limit. */
export interface Sampling {
  fields: Record<string, unknown>;
  /** Absent for a server that is sent none. */
  seed?: number;
  /** The fields that the user did not set. */
  defaults: string[];
}

/** The user's fields over the paper's. A null in `extraBody` leaves a field out. With no `paper`, no default is sent. */
export function resolveSampling(
  paper: Record<string, unknown> | undefined,
  given: Record<string, unknown>,
  { seed, extraBody = {} }: { seed: number; extraBody?: Record<string, unknown> },
): Sampling {
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  const own: Record<string, unknown> = { ...(seed !== 0 && { seed }), ...Object.fromEntries(set), ...extraBody };
  const usual = paper ? { ...paper, seed } : {};
  const { seed: ownSeed = null, ...all } = { ...usual, ...own };
  return {
    fields: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null)),
    seed: ownSeed === null ? undefined : Number(ownSeed),
    defaults: Object.keys(usual).filter((name) => !(name in own)),
  };
}

/**
 * At version 1, OpenAI and Gemini were sent no defaults. A folder that was made so goes on so, since its stored replies are
 * named by their fields. `settingsOf` gives what a folder remembers of a way of asking.
 */
export function matchStoredSampling<Asking>(
  out: string,
  askingOf: (hasDefaults: boolean) => Asking,
  settingsOf: (asking: Asking) => Record<string, unknown>,
): Asking {
  const stored = readSettings(out);
  const [usual, plain] = [askingOf(true), askingOf(false)];
  const isStored = (asking: Asking): boolean =>
    Object.entries(settingsOf(asking)).every(([name, value]) => hashOf([stored[name]]) === hashOf([value]));
  return !isStored(usual) && isStored(plain) ? plain : usual;
}

interface Described {
  model: string | undefined;
  settings: Record<string, unknown>;
  otherSampling: string[];
}

/** A run's description, less the defaults that its server refused. */
export function withoutRefusedDefaults<Setup extends Described>(setup: Setup, { answered_by = [] }: RunReport): Setup {
  const refused = refusedFields(answered_by, setup.model).filter((name) => name in setup.settings);
  return {
    ...setup,
    settings: Object.fromEntries(Object.entries(setup.settings).filter(([name]) => !refused.includes(name))),
    otherSampling: [...new Set([...setup.otherSampling, ...refused.filter((name) => name !== "seed")])],
  };
}

/** Each sample has a seed of its own, since a server that was started with one would give them all the same reply. */
export function requestFieldsFor(
  { fields, seed, defaults }: Sampling,
  item: string,
  sample: number,
): Pick<ChatRequest, "extra" | "defaults"> {
  if (seed === undefined) return { extra: fields, defaults };
  return { extra: { ...fields, seed: Number.parseInt(hashOf([seed, item, sample]).slice(0, 7), 16) }, defaults };
}
