import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { messageOf } from "../support/errors.js";

/** A queued request may wait longer than clients and proxies keep a silent connection open. */
const KEEP_ALIVE_MS = 15_000;

/** Streams JSON as server-sent events, in OpenAI's format. The status is sent first, so an error becomes the last event. */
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
