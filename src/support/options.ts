import { relative } from "node:path";
import { z } from "zod";
import { RecapkitError } from "./errors.js";

/** Library options are named after flags: `minBlockTokens` is `--min-block-tokens`. */
export function flagOf(option: string): string {
  return option === "input" ? "INPUT" : `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function parseOptions<T>(schema: z.ZodType<T>, options: unknown): T {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${flagOf(String(path[0]))}: ${message}` : message,
  );
  throw new RecapkitError("bad_option", problems.join("\n"));
}

/** A whole number within bounds, with one plain message for every way to miss them. */
export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): z.ZodNumber {
  const error = `must be a whole number ${max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`}`;
  return z.number({ error }).int({ error }).min(min, { error }).max(max, { error });
}

export function numberFrom(min: number, max: number = Number.MAX_VALUE): z.ZodNumber {
  const error = `must be a number ${max === Number.MAX_VALUE ? `of ${min} or more` : `from ${min} to ${max}`}`;
  return z.number({ error }).min(min, { error }).max(max, { error });
}

export const nonEmptyText: z.ZodString = z.string({ error: "needs a value" }).min(1, "needs a value");

export const requiredText: z.ZodString = z.string({ error: "is required" }).min(1, "is required");

export function callback<T>(): z.ZodType<T | undefined> {
  return z.custom<T>((value) => typeof value === "function", "must be a function").optional();
}

export const abortSignal: z.ZodType<AbortSignal | undefined> = z.instanceof(AbortSignal).optional();

/** Settings as reports spell them. */
export function snakeCased(settings: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([name, value]) => [flagOf(name).slice(2).replaceAll("-", "_"), value]));
}

/** Inputs as seen from the output folder, so that moving a project as a whole changes nothing. */
export function portablePaths(inputs: readonly string[], out: string): string[] {
  return inputs.map((name) => (name === "-" || name.startsWith("hf:") ? name : relative(out, name)));
}

/** One text or several; none by default. */
export const textList: z.ZodType<string[]> = z.preprocess((given) => [given].flat(), z.array(nonEmptyText)).default([]);

/** The same, where one text may hold several with commas. */
export const commaList: z.ZodType<string[]> = textList.transform((texts) =>
  texts.flatMap((text) => text.split(",").map((part) => part.trim())).filter(Boolean),
);
