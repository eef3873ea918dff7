import { z } from "zod";
import { group, type OptionsOf, option } from "../../support/options/declare.js";

export const reviewOptions = group("Input", {
  acceptedOnly: option(z.boolean().default(false), {
    help: "keep only the rows accepted in recapkit view; rejected ones are always left out",
  }),
});

export type ReviewOptions = OptionsOf<typeof reviewOptions>;
