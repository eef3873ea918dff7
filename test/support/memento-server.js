import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { serveMementos } from "../../dist/index.js";
import { writeToyModel } from "./toy-model.js";
import { workspace } from "./workspace.js";

export const toyModel = (options) => writeToyModel(workspace().path("toy.gguf"), options);

/** The real engine on the toy model, for one test. */
export async function mementoServer(options = {}) {
  const server = await serveMementos({ model: toyModel(), port: 0, threads: 1, cacheTokens: 4096, ...options });
  onTestFinished(server.close);
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: options.token ?? "none", maxRetries: 0 });
  return {
    ...server,
    client,
    chat: (request = {}, how = {}) =>
      client.chat.completions.create(
        { model: "any", messages: [{ role: "user", content: "Hi" }], seed: 1, ...request },
        how,
      ),
    async metric(name) {
      const lines = (await (await fetch(`${server.url}/metrics`)).text()).split("\n");
      return Number(lines.find((line) => line.startsWith(`recapkit_${name} `))?.split(" ")[1]);
    },
  };
}
