import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { messageOf } from "../support/errors.js";

/** A request may wait its turn for longer than clients and proxies wait on a silent connection. */
const KEEP_ALIVE_MS = 15_000;

/** Sends JSON documents as OpenAI's servers do. Once the status has gone, an error can only be the last event. */
export function eventStream(context: Context, events: AsyncIterable<object>): Response {
  return streamSSE(context, async (stream) => {
    const keepAlive = setInterval(() => stream.write(": waiting\n\n"), KEEP_ALIVE_MS);
    try {
      for await (const event of events) await stream.writeSSE({ data: JSON.stringify(event) });
      await stream.writeSSE({ data: "[DONE]" });
    } catch (error) {
      await stream.writeSSE({ data: JSON.stringify({ error: { code: "internal_error", message: messageOf(error) } }) });
    } finally {
      clearInterval(keepAlive);
    }
  });
}
