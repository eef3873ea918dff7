import { type Command, Option } from "commander";
import { toNumber } from "../../../jobs/command/flags.js";
import { addServerFlags, runServer, type ServerFlags } from "../../../jobs/command/run-server.js";
import { addDecodeFlags, describeDecoder } from "../decode-flags.js";
import type { MementoServerOptions } from "./serve-mementos.js";

/** vLLM's flags that have another name here, or nothing to do. */
interface OriginalFlags {
  apiKey?: string;
  trustRemoteCode?: boolean;
  enablePrefixCaching?: boolean;
}

export function mementoServeCommand(parent: Command): void {
  const command = parent
    .command("serve")
    .summary("serve a GGUF model with eviction, as an OpenAI-compatible API")
    .description(
      "Serve a GGUF model with finished blocks evicted from the KV cache, as an OpenAI-compatible API. The eviction and sampling flags are defaults, which a request may change.",
    );
  addServerFlags(addDecodeFlags(command), 8010)
    .option("--served-model-name <name>", "(default: the file's name, or a training's folder's)")
    .option("--max-num-seqs <n>", "sequences decoded together, up to 256 (default: 64)", toNumber)
    .option(
      "--swap-space <gb>",
      "memory for preempted sequences, which are otherwise recomputed (default: 4)",
      toNumber,
    )
    .option("--max-pending <n>", "choices in hand beyond which requests get 429 (default: 16384)", toNumber)
    .addOption(new Option("--api-key <secret>").conflicts("token").hideHelp())
    .addOption(new Option("--trust-remote-code").hideHelp())
    .addOption(new Option("--no-enable-prefix-caching").hideHelp())
    .optionsGroup("Options:")
    .option("--json", "print one JSON document")
    .action((given: MementoServerOptions & ServerFlags & OriginalFlags) => {
      const { json, untilStdinCloses, apiKey, trustRemoteCode, enablePrefixCaching, ...flags } = given;
      return runServer({ json, untilStdinCloses }, async ({ signal, onNotice }) => {
        const { serveMementos } = await import("./serve-mementos.js");
        const server = await serveMementos({ token: apiKey, ...flags, signal, onNotice });
        const routes =
          "POST /v1/chat/completions or /v1/completions; GET /v1/models, /health, /metrics or /openapi.json.";
        return { server, summary: `${describeDecoder(server.model)}\n${routes}` };
      });
    });
}
