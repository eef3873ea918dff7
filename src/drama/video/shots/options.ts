import { z } from "zod";
import { workOptions } from "../../../jobs/work-options.js";
import { option } from "../../../support/options/declare.js";
import { abortSignal, requiredText } from "../../../support/options/values.js";

export const shotsOptions = z.strictObject({
  video: option(requiredText, { help: "a video file", cli: "argument" }),
  signal: abortSignal,
  /** Called about twice a second. It counts frames. */
  onProgress: workOptions.onProgress,
});

export type ShotsOptions = z.input<typeof shotsOptions>;
