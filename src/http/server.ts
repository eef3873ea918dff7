import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { codeOf, messageOf, RecapkitError } from "../support/errors.js";
import { isLoopback } from "./guards.js";
import type { ServerSettings } from "./server-options.js";

export interface RunningServer {
  url: string;
  /** Stops accepting requests, gives those in flight 30 seconds to finish, and then frees everything. */
  close(): Promise<void>;
}

/** Trainers open a connection for each rollout, all at once. */
const BACKLOG = 4096;
/** This is longer than clients keep an idle connection, so that they never send on one that we have just closed. */
const KEEP_ALIVE_MS = 120_000;

/** Serves an app until `close` or the signal, and then shuts down gracefully. */
export async function listen(
  site: { open(isClosing: () => boolean): Hono; release(): Promise<void>; graceMs: number },
  { port, host, token, signal, onNotice }: ServerSettings,
): Promise<RunningServer> {
  signal?.throwIfAborted();
  let closing: Promise<void> | undefined;
  const app = site.open(() => closing !== undefined);
  // The library would otherwise replace the process's own Request and Response.
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS },
    getRequestListener(app.fetch, { overrideGlobalObjects: false }),
  );
  let inFlight = 0;
  server.on("request", (_, response) => {
    inFlight++;
    response.once("close", () => inFlight--);
  });
  try {
    await once(server.listen({ port, host, backlog: BACKLOG }), "listening");
  } catch (error) {
    const reason = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    const cause = `Cannot listen on ${host}, port ${port}: ${reason}.`;
    throw new RecapkitError("cannot_listen", `${cause} Choose another --port or --host.`);
  }
  if (token === undefined && !isLoopback(host))
    onNotice?.(`Anyone who can reach ${host} can use this server. Set RECAPKIT_TOKEN to prevent that.`);

  const shutDown = async (): Promise<void> => {
    const deadline = setTimeout(() => server.closeAllConnections(), site.graceMs);
    // Finished streams and idle clients leave their connections open, so close them all once no request is in flight.
    const idleCheck = setInterval(() => inFlight === 0 && server.closeAllConnections(), 100);
    await new Promise((resolve) => server.close(resolve));
    clearTimeout(deadline);
    clearInterval(idleCheck);
    signal?.removeEventListener("abort", close);
    await site.release();
  };
  const close = (): Promise<void> => {
    closing ??= shutDown();
    return closing;
  };
  signal?.addEventListener("abort", close);
  const urlHost = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[host] ?? (host.includes(":") ? `[${host}]` : host);
  return { url: `http://${urlHost}:${(server.address() as AddressInfo).port}`, close };
}
