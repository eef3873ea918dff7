import { type ClientRequest, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { untilAborted } from "../../../support/abort.js";
import { codeOf, RecapkitError } from "../../../support/errors.js";
import { parseJson } from "../../../support/http.js";
import { excerpt } from "../../../support/text.js";
import type { VllmChoice } from "./requests.js";

type VllmReply = { choices?: VllmChoice[]; error?: { message: string; code: number } };

const RECONNECT_MS = 50;

/**
 * Talks to vLLM over its Unix socket. Each request has a connection of its own, since closing it is what makes vLLM
 * abort the request. There is no time limit, since a request may wait hours for room in the cache.
 */
export class VllmClient {
  constructor(private readonly socketPath: string) {}

  get(path: string, signal: AbortSignal): Promise<string> {
    return this.exchange(path, undefined, signal, text);
  }

  complete(body: object, signal: AbortSignal): Promise<VllmChoice> {
    return this.exchange("/v1/completions", body, signal, async (reply) => choiceIn(JSON.parse(await text(reply))));
  }

  /** Streams a completion until `onChoice` returns a result. */
  stream<Result>(
    body: object,
    signal: AbortSignal,
    onChoice: (choice: VllmChoice) => Result | undefined,
  ): Promise<Result> {
    return this.exchange("/v1/completions", { ...body, stream: true }, signal, async (reply) => {
      let partial = "";
      for await (const chunk of reply.setEncoding("utf8")) {
        const lines = (partial + chunk).split("\n");
        partial = lines.pop() as string;
        for (const line of lines) {
          if (!line.startsWith("data: {")) continue;
          const event: VllmReply = JSON.parse(line.slice("data: ".length));
          // An event with no choice has only the usage.
          const result = event.choices?.length === 0 ? undefined : onChoice(choiceIn(event));
          if (result !== undefined) return result;
        }
      }
      throw new Error("its reply broke off");
    });
  }

  private async exchange<Result>(
    path: string,
    body: object | undefined,
    signal: AbortSignal,
    read: (reply: IncomingMessage) => Promise<Result>,
  ): Promise<Result> {
    const [method, headers] = [body ? "POST" : "GET", { "content-type": "application/json" }];
    for (;;) {
      signal.throwIfAborted();
      const sent = request({ socketPath: this.socketPath, path, method, headers, agent: false });
      try {
        return await untilAborted(replyTo(sent.end(body && JSON.stringify(body))).then(read), signal);
      } catch (error) {
        // Unlike TCP, a Unix socket refuses a connection at once while its backlog is full.
        if (codeOf(error) !== "EAGAIN") throw error;
      } finally {
        sent.destroy();
      }
      await setTimeout(RECONNECT_MS);
    }
  }
}

async function replyTo(sent: ClientRequest): Promise<IncomingMessage> {
  const reply = await new Promise<IncomingMessage>((resolve, reject) =>
    sent.on("response", resolve).on("error", reject),
  );
  if (reply.statusCode === 200) return reply;
  const body = await text(reply);
  throw toError(reply.statusCode, (parseJson(body) as VllmReply | undefined)?.error?.message ?? excerpt(body, 200));
}

function choiceIn({ choices, error }: VllmReply): VllmChoice {
  if (!choices) throw toError(error?.code, error?.message ?? "its reply has no choices");
  return choices[0];
}

function toError(status: number | undefined, message: string): Error {
  return status === 400 ? new RecapkitError("bad_request", `vLLM refuses the request: ${message}`) : new Error(message);
}
