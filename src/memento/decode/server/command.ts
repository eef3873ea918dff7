import { defineCommand, EXIT } from "../../../jobs/command/command.js";
import { gigabytes, number } from "../../../jobs/command/render.js";
import { serverFlags, serving } from "../../../jobs/command/serving.js";
import { vllmFlags } from "../../microsoft/server-flags.js";
import { type DecoderInfo, describeEviction, engineLabel } from "../decoder-info.js";
import { mementoServerOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Serve a model, on llama.cpp or vLLM, with finished blocks evicted from the KV cache, as an OpenAI-compatible API. The eviction and sampling flags are defaults, which a request may change.",
  options: mementoServerOptions,
  flags: { ...serverFlags, ...vllmFlags },
  common: ["model", "engine", "port", "host", "token", "cacheTokens"],
  interrupt: { resumes: false },
  async run(options, { apiKey, untilStdinCloses }) {
    const { serveMementos } = await import("./serve-mementos.js");
    const server = await serveMementos({ token: apiKey, ...options });
    // Exit, so that whatever supervises the server can start it again.
    server.failure.then(async ({ message }) => {
      process.stderr.write(`error: ${message}\n`);
      await server.close();
      process.exit(EXIT.couldNotRun);
    });
    return serving(server, describeServer(server.model), { untilStdinCloses });
  },
});

function describeServer(model: DecoderInfo): string {
  const { engine, architecture, device, cache_tokens, cache_bytes, max_model_len, eviction } = model;
  return [
    `A ${architecture} model on ${device} with ${engineLabel(engine)}, up to ${number(max_model_len)} tokens long. Cache: ${number(cache_tokens)} tokens (${gigabytes(cache_bytes / 1e9)} GB).`,
    `Eviction: ${describeEviction(eviction)}.`,
    "POST /v1/chat/completions or /v1/completions; GET /v1/models, /health, /metrics or /openapi.json.",
  ].join("\n");
}
