import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { workOptions } from "../../jobs/work-options.js";

export const checkOptions = z.strictObject({ ...inputOptions, ...workOptions });

export type MementoCheckOptions = z.input<typeof checkOptions>;
