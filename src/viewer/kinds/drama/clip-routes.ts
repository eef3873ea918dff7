import { Hono } from "hono";
import { HttpError } from "../../../http/errors.js";
import { sendVideo } from "../../server/send-video.js";
import type { ClipFolder } from "./clip-folder.js";
import type { Shot } from "./details.js";

/** Routes for a clip's video and shots. Shots are detected on demand, unless `stored` returns them. */
export function clipRoutes(
  findFolder: () => ClipFolder | undefined,
  stored?: (id: string) => Promise<Shot[] | undefined>,
): Hono {
  const clipFolder = (): ClipFolder => {
    const found = findFolder();
    if (!found) throw new HttpError(404, "no_clip", "There is no folder of clips. Name one with --clips.");
    return found;
  };
  return new Hono()
    .get("/video", (context) => sendVideo(context, clipFolder().require(context.req.query("id") ?? "")))
    .get("/shots", async (context) => {
      const id = context.req.query("id") ?? "";
      return context.json((await stored?.(id)) ?? (await clipFolder().detectShots(id, context.req.raw.signal)));
    });
}
