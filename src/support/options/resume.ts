import { relative } from "node:path";
import { infoOf, type OptionShape } from "./declare.js";

/** What an output folder remembers of a job's options, and which changes to them it allows. */
export interface ResumeRules {
  /** Every option that affects the rows, by its library name. Never a key. */
  settings: Record<string, unknown>;
  /** Changes that need no `--overwrite`, such as those that only add rows. */
  allowedChanges?: Record<string, (before: unknown, now: unknown) => boolean>;
  /** Stand for settings that a folder lacks, so that one made before an option existed still resumes. */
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

/** The `resume` rule of a limit, which may be raised or removed. */
export function isHigherLimit(before: unknown, now: unknown): boolean {
  return now === undefined || Number(now) > Number(before);
}

/** The `stored` rule of an option that has no effect without `--model`. */
export function onlyWithModel(value: unknown, { model }: Record<string, unknown>): unknown {
  return model ? value : undefined;
}

/** Inputs relative to the output folder, so that moving a project as a whole changes nothing. */
export function portablePaths(inputs: readonly string[], out: string): string[] {
  return inputs.map((name) => (name === "-" || name.startsWith("hf:") ? name : relative(out, name)));
}

/** The `stored` rule of a list of paths. */
export function relativeToOut(paths: string[], { out }: Record<string, unknown>): string[] {
  return portablePaths(paths, String(out));
}
