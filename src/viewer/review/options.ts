import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { CHOICES } from "../../datasets/review/settle.js";
import { amend, libraryOption, option } from "../../support/options/declare.js";
import { commaList } from "../../support/options/values.js";

export const settleOptions = z.strictObject({
  ...inputOptions,
  split: amend(inputOptions.split, { shownDefault: "every one" }),
  /** What to do with review decisions whose row has since changed. By default they are only listed. Each is a CLI flag. */
  choice: libraryOption(z.enum(CHOICES).optional()),
  id: option(commaList, { help: "only this row, or a list with commas", value: "id" }),
});

export type SettleReviewOptions = z.input<typeof settleOptions>;
