import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { messageOf } from "../support/errors.js";
import { VERSION } from "../support/package.js";
import { HttpError } from "./errors.js";
import { parseBody } from "./json-body.js";

/** Zod would otherwise describe every fault of a long list. */
const FIRST_FAULT_ONLY: object = { abortEarly: true };
/** A queued request may wait longer than clients and proxies keep a silent connection open. */
const KEEP_ALIVE_MS = 15_000;

export interface Route {
  /** It may end in a `{name}`, which matches anything. */
  path: string;
  summary: string;
  /** The schema of the body. A route without one is a GET. */
  request?: z.ZodType;
  reply: z.ZodType;
  respond(context: Context): Promise<Response>;
}

export function getRoute<Reply extends object>(route: {
  path: string;
  summary: string;
  reply: z.ZodType<Reply>;
  handle(): Reply;
}): Route {
  return { ...route, respond: async (context) => context.json(route.handle()) };
}

/**
 * Defines a JSON route, whose schemas both validate and document it. `signal` aborts if the client disconnects. If the
 * handler returns an async iterable, it is streamed.
 */
export function postRoute<Request, Reply extends object>(route: {
  path: string;
  summary: string;
  request: z.ZodType<Request>;
  reply: z.ZodType<Reply>;
  handle(request: Request, signal: AbortSignal): Promise<Reply | AsyncIterable<object>>;
}): Route {
  return {
    ...route,
    async respond(context) {
      const body = await readBody(context, route.request, " See /openapi.json.");
      const reply = await route.handle(body, context.req.raw.signal);
      return Symbol.asyncIterator in reply ? eventStream(context, reply as AsyncIterable<object>) : context.json(reply);
    },
  };
}

/** Streams JSON as server-sent events, in OpenAI's format. The status is sent first, so an error becomes the last event. */
function eventStream(context: Context, events: AsyncIterable<object>): Response {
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

export async function readBody<Body>(context: Context, schema: z.ZodType<Body>, remedy = ""): Promise<Body> {
  const parsed = schema.safeParse(parseBody(Buffer.from(await context.req.arrayBuffer())), FIRST_FAULT_ONLY);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw new HttpError(400, "bad_request", `${path.join(".") || "The body"}: ${message}.${remedy}`);
}

const errorBody = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

const ERROR_RESPONSES = {
  400: "The request is malformed.",
  401: "The token is missing or wrong.",
  402: "The server's cost limit is reached.",
  413: "The request is over a limit that /health states.",
  429: "The server is full. Wait for Retry-After.",
  503: "It cannot be done now. Wait for Retry-After.",
};

function toJsonContent(schema: z.ZodType, io: "input" | "output"): object {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io });
  // Objects are left open, since a later version may add fields to a reply.
  const open = JSON.stringify(described, (key, value) =>
    key === "additionalProperties" && value === false ? undefined : value,
  );
  return { "application/json": { schema: JSON.parse(open) } };
}

export function openApiDocument(title: string, routes: readonly Route[], hasToken: boolean): object {
  const errorContent = toJsonContent(errorBody, "output");
  const errorResponses = Object.fromEntries(
    Object.entries(ERROR_RESPONSES).map(([status, description]) => [status, { description, content: errorContent }]),
  );
  const routePaths = routes.map(({ path, summary, request, reply }) => {
    const responses = { 200: { description: "Done.", content: toJsonContent(reply, "output") }, ...errorResponses };
    const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
    const parameters = names.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } }));
    if (!request) return [path, { get: { summary, parameters, responses } }];
    const requestBody = { required: true, content: toJsonContent(request, "input") };
    return [path, { post: { summary, requestBody, responses } }];
  });
  const get = (summary: string): object => ({ get: { summary, responses: { 200: { description: "Done." } } } });
  return {
    openapi: "3.1.0",
    info: { title, version: VERSION },
    paths: {
      ...Object.fromEntries(routePaths),
      "/health": get("Whether the server is up; with the token, also its settings and limits"),
      "/metrics": get("Prometheus metrics"),
      "/openapi.json": get("This document"),
    },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: hasToken ? [{ token: [] }] : [],
  };
}
