import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Histogram, type Registry } from "prom-client";
import { messageOf } from "../support/errors.js";
import { VERSION } from "../support/package.js";
import { errorReply, HttpError } from "./errors.js";
import { hasToken, refuseWebPages, requireToken } from "./guards.js";
import { openApiDocument, type Route } from "./routes.js";

/** What one of our servers has of its own. */
export interface Service {
  title: string;
  routes: Route[];
  registry: Registry;
  maxBodyBytes: number;
  /** Its settings and limits, for `/health`. Never a key. */
  about(): object;
  /** Frees what it holds, once no request is left. */
  release(): Promise<void>;
}

interface Settings {
  token: string | undefined;
  isClosing(): boolean;
  onNotice?: (message: string) => void;
}

const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600];

/** Puts a service's routes behind the token and the limits, beside health, metrics and the OpenAPI document. */
export function createApp(
  { title, routes, registry, maxBodyBytes, about }: Service,
  { token, isClosing, onNotice }: Settings,
): Hono {
  const app = new Hono({ strict: false });
  const paths = [...routes.map(({ path }) => path), "/health", "/metrics", "/openapi.json"];
  const durations = new Histogram({
    name: "recapkit_http_request_duration_seconds",
    help: "Requests, by route and status.",
    labelNames: ["route", "status"],
    buckets: SECONDS,
    registers: [registry],
  });
  app.use(async (context, next) => {
    const end = durations.startTimer();
    await next();
    end({ route: paths.includes(context.req.path) ? context.req.path : "other", status: context.res.status });
    // A connection that stayed open would hold the shutdown back.
    if (isClosing()) context.header("connection", "close");
  });

  // A probe needs no token to learn that the server is up.
  app.get("/health", async (context) => {
    const isTrusted = token === undefined || (await hasToken(context, token));
    return context.json({ status: "ok", ...(isTrusted && { version: VERSION, ...about() }) });
  });
  app.use(token === undefined ? refuseWebPages() : requireToken(token));
  app.get("/metrics", async (context) =>
    context.body(await registry.metrics(), 200, { "content-type": registry.contentType }),
  );
  app.get("/openapi.json", (context) => context.json(openApiDocument(title, routes, token !== undefined)));

  const tooLarge = new HttpError(
    413,
    "too_large",
    `The body is over ${maxBodyBytes / 2 ** 20} MB. Send it in several requests.`,
  );
  const limit = bodyLimit({ maxSize: maxBodyBytes, onError: (context) => errorReply(context, tooLarge) });
  for (const { path, request, respond } of routes) {
    if (request) app.post(path, limit, respond);
    else app.get(path.replace(/\{(\w+)\}$/, ":$1{.+}"), respond);
  }

  const posts = routes.filter(({ request }) => request).map(({ path }) => path);
  const known = `POST ${posts.join(", ")}; GET ${paths.filter((path) => !posts.includes(path)).join(", ")}`;
  app.notFound((context) =>
    errorReply(
      context,
      new HttpError(paths.includes(context.req.path) ? 405 : 404, "no_such_route", `The routes are: ${known}.`),
    ),
  );
  app.onError((error, context) => {
    if (error instanceof HttpError) return errorReply(context, error);
    if (!context.req.raw.signal.aborted) onNotice?.(`${context.req.path} failed: ${error.stack}`);
    return errorReply(context, new HttpError(500, "internal_error", messageOf(error)));
  });
  return app;
}
