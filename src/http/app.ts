import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Histogram, type Registry } from "prom-client";
import { messageOf } from "../support/errors.js";
import { VERSION } from "../support/package.js";
import { errorResponse, HttpError } from "./errors.js";
import { hasToken, refuseWebPages, requireToken } from "./guards.js";
import { openApiDocument, type Route } from "./routes.js";
import type { ServerSettings } from "./server-options.js";

/** The parts of a server that are specific to it. `createApp` adds the rest. */
export interface Service {
  title: string;
  routes: Route[];
  registry: Registry;
  maxBodyBytes: number;
  /** The server's settings and limits, for `/health`. It must not include a key. */
  about(): object | Promise<object>;
  /** Why the service can no longer answer, if it cannot. */
  failure?(): Error | undefined;
  /** Frees its resources. It is called after the last request. */
  release(): Promise<void>;
}

const DURATION_BUCKETS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600];

/** Builds the app: the service's routes behind the token and size limit, plus `/health`, `/metrics` and `/openapi.json`. */
export function createApp(service: Service, { token, onNotice }: ServerSettings, isClosing: () => boolean): Hono {
  const { title, routes, registry, maxBodyBytes, about } = service;
  const app = new Hono({ strict: false });
  const paths = [...routes.map(({ path }) => path), "/health", "/metrics", "/openapi.json"];
  const durations = new Histogram({
    name: "recapkit_http_request_duration_seconds",
    help: "Requests, by route and status.",
    labelNames: ["route", "status"],
    buckets: DURATION_BUCKETS,
    registers: [registry],
  });
  app.use(async (context, next) => {
    const end = durations.startTimer();
    await next();
    end({ route: paths.includes(context.req.path) ? context.req.path : "other", status: context.res.status });
    // A connection that stayed open would delay the shutdown.
    if (isClosing()) context.header("connection", "close");
  });

  // A liveness probe needs no token, but gets no details without one.
  app.get("/health", async (context) => {
    const isTrusted = token === undefined || (await hasToken(context, token));
    const failure = service.failure?.();
    if (failure) return context.json({ status: "failed", ...(isTrusted && { cause: failure.message }) }, 503);
    return context.json({ status: "ok", ...(isTrusted && { version: VERSION, ...(await about()) }) });
  });
  app.use(token === undefined ? refuseWebPages() : requireToken(token));
  app.get("/metrics", async (context) =>
    context.body(await registry.metrics(), 200, { "content-type": registry.contentType }),
  );
  app.get("/openapi.json", (context) => context.json(openApiDocument(title, routes, token !== undefined)));

  const overLimit = `The body is over ${maxBodyBytes / 2 ** 20} MB. Send it in several requests.`;
  const tooLarge = new HttpError(413, "too_large", overLimit);
  const limit = bodyLimit({ maxSize: maxBodyBytes, onError: (context) => errorResponse(context, tooLarge) });
  for (const { path, request, respond } of routes) {
    if (request) app.post(path, limit, respond);
    else app.get(path.replace(/\{(\w+)\}$/, ":$1{.+}"), respond);
  }

  const posts = routes.filter(({ request }) => request).map(({ path }) => path);
  const known = `POST ${posts.join(", ")}; GET ${paths.filter((path) => !posts.includes(path)).join(", ")}`;
  app.notFound((context) => {
    const status = paths.includes(context.req.path) ? 405 : 404;
    return errorResponse(context, new HttpError(status, "no_such_route", `The routes are: ${known}.`));
  });
  app.onError((error, context) => {
    if (error instanceof HttpError) return errorResponse(context, error);
    if (!context.req.raw.signal.aborted) onNotice?.(`${context.req.path} failed: ${error.stack}`);
    return errorResponse(context, new HttpError(500, "internal_error", messageOf(error)));
  });
  return app;
}
