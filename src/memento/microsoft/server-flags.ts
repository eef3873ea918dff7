import { z } from "zod";
import { option } from "../../support/options/declare.js";

/** Microsoft's server is a fork of vLLM. `memento serve` accepts these flags so that its launch command works. */
export const vllmFlags = {
  apiKey: option(z.string().optional(), { help: "the same as --token", cli: "hidden", conflicts: ["token"] }),
  trustRemoteCode: option(z.boolean().optional(), { help: "ignored", cli: "hidden" }),
  enablePrefixCaching: option(z.boolean().default(true), { help: "ignored", cli: "hidden" }),
};
