import { z } from "zod";
import { libraryOption } from "./declare.js";

/** A whole number within bounds, with one plain message for every way to miss them. */
export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): z.ZodNumber {
  const error = `must be a whole number ${max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`}`;
  return z.number({ error }).int({ error }).min(min, { error }).max(max, { error });
}

export function numberFrom(min: number, max: number = Number.MAX_VALUE): z.ZodNumber {
  const error = `must be a number ${max === Number.MAX_VALUE ? `of ${min} or more` : `from ${min} to ${max}`}`;
  return z.number({ error }).min(min, { error }).max(max, { error });
}

export const nonEmptyText = z.string({ error: "needs a value" }).min(1, "needs a value");

export const optionalText = nonEmptyText.optional();

export const requiredText = z.string({ error: "is required" }).min(1, "is required");

export const jsonObject = z.record(z.string(), z.unknown(), { error: "must be a JSON object" });

/** A string or an array of them, read as an array. Its flag may be repeated. */
export const textList = z
  .union([nonEmptyText, z.array(nonEmptyText)], { error: "needs a value" })
  .transform((given) => [given].flat())
  .default([]);

/** The same, where one string may also hold several values with commas. */
export const commaList = textList.transform((texts) =>
  texts.flatMap((text) => text.split(",").map((part) => part.trim())).filter(Boolean),
);

export function callback<T>(): z.ZodOptional<z.ZodCustom<T, T>> {
  return libraryOption(z.custom<T>((value) => typeof value === "function", "must be a function").optional());
}

export const abortSignal = libraryOption(z.instanceof(AbortSignal).optional());

/** Called with a line for the user when a job waits or something needs attention. */
export const noticeCallback = callback<(message: string) => void>();
