import { z } from "zod";
import { SHARED_LIMITS } from "../../../http/limits.js";
import { serverOptions } from "../../../http/server-options.js";
import { group, option } from "../../../support/options/declare.js";
import { numberFrom, optionalText, wholeNumber } from "../../../support/options/values.js";
import { DEFAULT_SWAP_GB, decodeOptions, SLOTS } from "../options.js";

export const mementoServerOptions = z.strictObject({
  ...decodeOptions,
  ...serverOptions(8010),
  ...group("Server", {
    servedModelName: option(optionalText, {
      help: "the model's name in the API",
      value: "name",
      shownDefault: "the name of its file or folder",
    }),
    maxNumSeqs: option(wholeNumber(1, SLOTS.vllm.most).optional(), {
      help: `sequences decoded together, on llama.cpp up to ${SLOTS["llama.cpp"].most}`,
      shownDefault: `${SLOTS["llama.cpp"].usual}, or on vLLM ${SLOTS.vllm.usual}`,
    }),
    swapSpace: option(numberFrom(0).optional(), {
      help: "llama.cpp: memory for preempted sequences, which are otherwise recomputed",
      value: "gb",
      shownDefault: `${DEFAULT_SWAP_GB}`,
    }),
    maxPending: option(wholeNumber(1, 2 ** 16).default(SHARED_LIMITS.pending), {
      help: "choices in flight beyond which requests get 429",
    }),
  }),
});

export type MementoServerOptions = z.input<typeof mementoServerOptions>;
export type MementoServerSettings = z.output<typeof mementoServerOptions>;
