import { basename, dirname, resolve } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import type { Context } from "hono";

/** Sends a video file, with support for range requests. */
export async function sendVideo(context: Context, path: string): Promise<Response> {
  const send = serveStatic({ root: dirname(resolve(path)), path: basename(path) });
  return (await send(context, async () => {})) ?? context.notFound();
}
