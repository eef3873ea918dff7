import { relative } from "node:path";
import { infoOf, type OptionShape } from "./declare.js";

/** The options that a job records in its output folder, and the changes to them that still let a later run resume there. */
export interface ResumeRules {
  /** Every option that affects the rows, by its camelCase name. API keys are never stored. */
  settings: Record<string, unknown>;
  /** Changes that need no `--overwrite`, such as those that only add rows. */
  allowedChanges?: Record<string, (before: unknown, now: unknown) => boolean>;
  /** Used for settings that a folder has not recorded, so that one made before an option existed still resumes. */
  defaults?: Record<string, unknown>;
}

/**
 * Derives the rules from the options' declarations. `resolved` replaces the values that only the job can work out, such as
 * the hash of a prompt file's text.
 */
export function resumeRules(
  { shape }: { shape: OptionShape },
  given: Record<string, unknown>,
  resolved: Record<string, unknown> = {},
): Required<ResumeRules> {
  const rules: Required<ResumeRules> = { settings: {}, allowedChanges: {}, defaults: {} };
  for (const [name, schema] of Object.entries(shape)) {
    const { resume, stored = (value) => value } = infoOf(schema, name);
    if (resume === "ignore") continue;
    const store = (value: unknown): unknown => (value === undefined ? undefined : stored(value, given));
    rules.settings[name] = store(given[name]);
    rules.defaults[name] = store(schema.safeParse(undefined).data);
    if (typeof resume === "function") rules.allowedChanges[name] = resume;
  }
  return { ...rules, settings: { ...rules.settings, ...resolved } };
}

/** Allows a job to resume if a limit was raised or removed. */
export function isHigherLimit(before: unknown, now: unknown): boolean {
  return now === undefined || Number(now) > Number(before);
}

/** Records an option's value only if `--model` is given, since it has no effect otherwise. */
export function onlyWithModel(value: unknown, { model }: Record<string, unknown>): unknown {
  return model ? value : undefined;
}

/** Inputs relative to the output folder, so that moving a project as a whole changes nothing. */
export function portablePaths(inputs: readonly string[], out: string): string[] {
  return inputs.map((name) => (name === "-" || name.startsWith("hf:") ? name : relative(out, name)));
}

/** Records a list of paths relative to the output folder, `out`. */
export function relativeToOut(paths: string[], { out }: Record<string, unknown>): string[] {
  return portablePaths(paths, String(out));
}
