import { z } from "zod";
import { SHARED_LIMITS } from "../../../http/limits.js";
import { serverOptions } from "../../../http/server-options.js";
import { group, option } from "../../../support/options/declare.js";
import { numberFrom, optionalText, wholeNumber } from "../../../support/options/values.js";
import { decodeOptions } from "../options.js";

export const mementoServerOptions = z.strictObject({
  ...decodeOptions,
  ...serverOptions(8010),
  ...group("Server", {
    servedModelName: option(optionalText, {
      help: "the model's name in the API",
      value: "name",
      shownDefault: "the file's name, or a training's folder's",
    }),
    maxNumSeqs: option(wholeNumber(1, 256).default(64), { help: "sequences decoded together, up to 256" }),
    swapSpace: option(numberFrom(0).default(4), {
      help: "memory for preempted sequences, which are otherwise recomputed",
      value: "gb",
    }),
    maxPending: option(wholeNumber(1, 2 ** 16).default(SHARED_LIMITS.pending), {
      help: "choices in flight beyond which requests get 429",
    }),
  }),
});

export type MementoServerOptions = z.input<typeof mementoServerOptions>;
export type MementoServerSettings = z.output<typeof mementoServerOptions>;
