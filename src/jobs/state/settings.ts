import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf } from "../../support/options/declare.js";
import { isHigherLimit, type ResumeRules } from "../../support/options/resume.js";
import { excerpt } from "../../support/text.js";
import type { OutputFolder } from "../output/output-folder.js";

/** The job and settings that made a folder's rows. A rerun is compared with them before it may resume. */
export interface RunIdentity extends ResumeRules {
  /** The command's name, such as `memento build`. */
  job: string;
  /** For a job that only adds to its folder. Changed settings need no `--overwrite`, but still clear stored results. */
  isCumulative?: boolean;
  /** What `--overwrite` would do, for the error message, if it does more than replace the rows. */
  overwriteEffect?: string;
}

type WithInputs = RunIdentity & { inputs?: string[] };

/** Makes these the output folder's settings. Its stored results are cleared if they are stale, or with `overwrite`. */
export function adoptSettings(folder: OutputFolder, identity: WithInputs, overwrite: boolean): void {
  saveSettings(folder, identity, { clearResults: checkSettings(folder, identity, overwrite) || overwrite });
}

export function saveSettings({ store }: OutputFolder, identity: WithInputs, options: { clearResults: boolean }): void {
  if (options.clearResults) store.clearResults();
  store.put("meta", "identity", { job: identity.job, settings: identity.settings });
  store.put("meta", "inputs", fingerprintInputs(identity));
}

/**
 * Whether the folder's last run finished with the same input files and settings. For an evaluation, asking only for more
 * samples or rows also counts as a repeat.
 */
export function isRepeat({ store }: OutputFolder, identity: WithInputs & { isEvaluation?: boolean }): boolean {
  const fingerprint = fingerprintInputs(identity);
  const { allowedChanges = {}, isEvaluation } = identity;
  const differing = listChangedSettings(store.get<RunIdentity>("meta", "identity")?.settings ?? {}, identity);
  const asksMore =
    differing.every(({ isAllowed }) => isAllowed) &&
    differing.some(({ name }) => allowedChanges[name] === isHigherLimit);
  return (
    store.get<{ status: string }>("meta", "state")?.status === "finished" &&
    (store.get("meta", "inputs") ?? fingerprint) === fingerprint &&
    (differing.length === 0 || (isEvaluation === true && asksMore))
  );
}

function fingerprintInputs({ inputs = [] }: WithInputs): string {
  const found = inputs.map((name) => statSync(name, { throwIfNoEntry: false }));
  return shortHashOf(found.map((stats) => stats?.isFile() && [stats.size, stats.mtimeMs]));
}

/**
 * Returns whether the settings differ from the folder's in a way that makes its results stale. Throws if that would lose
 * rows and `overwrite` is not set. It changes nothing.
 */
export function checkSettings(folder: OutputFolder, identity: RunIdentity, overwrite: boolean): boolean {
  const { store, path: out } = folder;
  const before = store.get<RunIdentity>("meta", "identity");
  if (before && before.job !== identity.job) {
    throw new RecapkitError("other_settings", `${out} holds the output of ${before.job}. Choose another --out.`);
  }
  const changed = listChangedSettings(before?.settings ?? {}, identity).filter(({ isAllowed }) => !isAllowed);
  if (changed.length > 0 && (store.hasResults() || folder.publishedRows > 0) && !overwrite && !identity.isCumulative) {
    const format = (value: unknown): string =>
      (value ?? null) === null ? "not set" : excerpt(JSON.stringify(value), 80);
    const lines = changed
      .filter(({ was, now }) => (was ?? now ?? null) !== null)
      .map(({ name, was, now }) => `  ${flagOf(name)}: was ${format(was)}, now ${format(now)}`);
    const effect =
      identity.overwriteEffect ?? `replace it${store.usage().calls > 0 ? "; stored model replies are kept" : ""}`;
    const remedy = `Choose another --out, or add --overwrite to ${effect}.`;
    throw new RecapkitError("other_settings", `${out} was made with other settings:\n${lines.join("\n")}\n${remedy}`);
  }
  return changed.length > 0;
}

/** The settings that differ from the stored ones. They are compared as JSON, which is how they are stored. */
function listChangedSettings(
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
