import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf } from "../../support/options.js";
import { excerpt } from "../../support/text.js";
import type { OutputFolder } from "../output/output-folder.js";

export interface RunIdentity {
  /** Such as `memento build`. */
  job: string;
  /** Every option that shapes the output, by its library name. Never a key. */
  settings: Record<string, unknown>;
  /** Changes that only add rows, and so need no permission. */
  widens?: Record<string, (before: unknown, now: unknown) => boolean>;
  /** For a job that only adds to what is there: no change needs permission, though it makes stored results stale. */
  isCumulative?: boolean;
  /** What `--overwrite` does, where that is more than replacing the rows. */
  replacing?: string;
}

type WithInputs = RunIdentity & { inputs?: string[] };

/** The `widens` of a `limit` option. */
export function isHigherLimit(before: unknown, now: unknown): boolean {
  return now === undefined || Number(now) > Number(before);
}

/** Makes these the folder's settings, unless rows were made there with others and the user did not ask for that. */
export function adoptSettings(folder: OutputFolder, identity: WithInputs, overwrite: boolean): void {
  if (checkSettings(folder, identity, overwrite) || overwrite) folder.store.forgetResults();
  folder.store.put("meta", "identity", { job: identity.job, settings: identity.settings });
  folder.store.put("meta", "inputs", stampOf(identity));
}

/**
 * Whether the folder's last run finished with these very files and settings. An evaluation may also ask for more samples or
 * rows, which would otherwise join the stored ones.
 */
export function isRepeat({ store }: OutputFolder, identity: WithInputs & { isEvaluation?: boolean }): boolean {
  const stamp = stampOf(identity);
  const { widens = {}, isEvaluation } = identity;
  const old = store.get<RunIdentity>("meta", "identity")?.settings ?? {};
  const now = JSON.parse(JSON.stringify(identity.settings));
  const differing = Object.keys({ ...old, ...now }).filter((name) => !isDeepStrictEqual(old[name], now[name]));
  const asksMore =
    differing.every((name) => widens[name]?.(old[name], now[name])) &&
    differing.some((name) => widens[name] === isHigherLimit);
  return (
    store.get<{ status: string }>("meta", "state")?.status === "finished" &&
    (store.get("meta", "inputs") ?? stamp) === stamp &&
    (differing.length === 0 || (isEvaluation === true && asksMore))
  );
}

function stampOf({ inputs = [] }: WithInputs): string {
  const found = inputs.map((name) => statSync(name, { throwIfNoEntry: false }));
  return shortHashOf(found.map((stats) => stats?.isFile() && [stats.size, stats.mtimeMs]));
}

/** Refuses as `adoptSettings` does, and changes nothing. Tells whether the settings differ from the folder's. */
export function checkSettings(folder: OutputFolder, identity: RunIdentity, overwrite: boolean): boolean {
  const { store, path: out } = folder;
  const now: RunIdentity = JSON.parse(JSON.stringify({ job: identity.job, settings: identity.settings }));
  const before = store.get<RunIdentity>("meta", "identity");
  if (before && before.job !== now.job) {
    throw new RecapkitError("other_settings", `${out} holds the output of ${before.job}. Choose another --out.`);
  }
  const old = before?.settings ?? {};
  const changed = Object.keys({ ...old, ...now.settings }).filter(
    (name) =>
      !isDeepStrictEqual(old[name], now.settings[name]) && !identity.widens?.[name]?.(old[name], now.settings[name]),
  );
  if (changed.length > 0 && (store.hasResults() || folder.publishedRows > 0) && !overwrite && !identity.isCumulative) {
    const shown = (value: unknown): string =>
      (value ?? null) === null ? "not set" : excerpt(JSON.stringify(value), 80);
    const lines = changed
      .filter((name) => (old[name] ?? now.settings[name] ?? null) !== null)
      .map((name) => `  ${flagOf(name)}: was ${shown(old[name])}, now ${shown(now.settings[name])}`);
    const replacing =
      identity.replacing ?? `replace it${store.usage().calls > 0 ? "; stored model replies are kept" : ""}`;
    const remedy = `Choose another --out, or add --overwrite to ${replacing}.`;
    throw new RecapkitError("other_settings", `${out} was made with other settings:\n${lines.join("\n")}\n${remedy}`);
  }
  return changed.length > 0;
}
