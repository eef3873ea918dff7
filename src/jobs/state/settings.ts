import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf } from "../../support/options/declare.js";
import { isHigherLimit, type ResumeRules } from "../../support/options/resume.js";
import { excerpt } from "../../support/text.js";
import type { OutputFolder } from "../output/output-folder.js";

export interface RunIdentity extends ResumeRules {
  /** Such as `memento build`. */
  job: string;
  /** For a job that only adds to what is there: no change needs permission, though it makes stored results stale. */
  isCumulative?: boolean;
  /** What `--overwrite` does, where that is more than replacing the rows. */
  replacing?: string;
}

type WithInputs = RunIdentity & { inputs?: string[] };

/** Makes these the folder's settings, unless rows were made there with others and the user did not ask for that. */
export function adoptSettings(folder: OutputFolder, identity: WithInputs, overwrite: boolean): void {
  saveSettings(folder, identity, { clearResults: checkSettings(folder, identity, overwrite) || overwrite });
}

export function saveSettings({ store }: OutputFolder, identity: WithInputs, options: { clearResults: boolean }): void {
  if (options.clearResults) store.forgetResults();
  store.put("meta", "identity", { job: identity.job, settings: identity.settings });
  store.put("meta", "inputs", stampOf(identity));
}

/**
 * Whether the folder's last run finished with these very files and settings. An evaluation may also ask for more samples or
 * rows, which would otherwise join the stored ones.
 */
export function isRepeat({ store }: OutputFolder, identity: WithInputs & { isEvaluation?: boolean }): boolean {
  const stamp = stampOf(identity);
  const { allowedChanges = {}, isEvaluation } = identity;
  const differing = changedSettings(store.get<RunIdentity>("meta", "identity")?.settings ?? {}, identity);
  const asksMore =
    differing.every(({ isAllowed }) => isAllowed) &&
    differing.some(({ name }) => allowedChanges[name] === isHigherLimit);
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
  const before = store.get<RunIdentity>("meta", "identity");
  if (before && before.job !== identity.job) {
    throw new RecapkitError("other_settings", `${out} holds the output of ${before.job}. Choose another --out.`);
  }
  const changed = changedSettings(before?.settings ?? {}, identity).filter(({ isAllowed }) => !isAllowed);
  if (changed.length > 0 && (store.hasResults() || folder.publishedRows > 0) && !overwrite && !identity.isCumulative) {
    const shown = (value: unknown): string =>
      (value ?? null) === null ? "not set" : excerpt(JSON.stringify(value), 80);
    const lines = changed
      .filter(({ was, now }) => (was ?? now ?? null) !== null)
      .map(({ name, was, now }) => `  ${flagOf(name)}: was ${shown(was)}, now ${shown(now)}`);
    const replacing =
      identity.replacing ?? `replace it${store.usage().calls > 0 ? "; stored model replies are kept" : ""}`;
    const remedy = `Choose another --out, or add --overwrite to ${replacing}.`;
    throw new RecapkitError("other_settings", `${out} was made with other settings:\n${lines.join("\n")}\n${remedy}`);
  }
  return changed.length > 0;
}

/** The settings that differ from the stored ones. They are compared as JSON, which is how they are stored. */
function changedSettings(
  stored: Record<string, unknown>,
  { settings, defaults = {}, allowedChanges = {} }: ResumeRules,
): { name: string; was: unknown; now: unknown; isAllowed: boolean }[] {
  const current = JSON.parse(JSON.stringify(settings));
  return Object.keys({ ...stored, ...current }).flatMap((name) => {
    const [was, now] = [stored[name], current[name]];
    const isNewDefault = was === undefined && isDeepStrictEqual(now, defaults[name]);
    if (isNewDefault || isDeepStrictEqual(was, now)) return [];
    return { name, was, now, isAllowed: allowedChanges[name]?.(was, now) ?? false };
  });
}
