import { Hono } from "hono";
import { HttpError } from "../../../http/errors.js";
import { sendVideo } from "../../server/send-video.js";
import type { ClipShelf } from "./clip-shelf.js";
import type { Shot } from "./details.js";

/** Routes for a clip's video and shots. Shots are detected on demand, unless `stored` returns them. */
export function clipRoutes(
  findShelf: () => ClipShelf | undefined,
  stored?: (id: string) => Promise<Shot[] | undefined>,
): Hono {
  const shelf = (): ClipShelf => {
    const found = findShelf();
    if (!found) throw new HttpError(404, "no_clip", "There is no folder of clips. Name one with --clips.");
    return found;
  };
  return new Hono()
    .get("/video", (context) => sendVideo(context, shelf().require(context.req.query("id") ?? "")))
    .get("/shots", async (context) => {
      const id = context.req.query("id") ?? "";
      return context.json((await stored?.(id)) ?? (await shelf().shotsOf(id, context.req.raw.signal)));
    });
}
