import type { Hono } from "hono";
import { createApp, type Service } from "./app.js";
import { listen, type RunningServer } from "./server.js";
import type { ServerSettings } from "./server-options.js";

/** How long requests in flight may take to finish after `close`. */
const GRACE_MS = 30_000;

export function startServer(service: Service, settings: ServerSettings): Promise<RunningServer> {
  const open = (isClosing: () => boolean): Hono => createApp(service, settings, isClosing);
  return listen({ open, release: () => service.release(), graceMs: GRACE_MS }, settings);
}
