import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { errorResponse, HttpError } from "../../http/errors.js";
import { readBody } from "../../http/routes.js";
import { codeOf, messageOf, RecapkitError, RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { FolderInfo, FolderListing, Overview, TableInfo } from "../api.js";
import { type Folder, readStatusIfAny } from "../folders/folder.js";
import type { ViewerSettings } from "../options.js";
import type { TableSpec } from "../table/table-spec.js";
import { reviewRoutes } from "./review-routes.js";
import { sameOriginOnly } from "./same-origin.js";
import { type FolderEnv, requestedPage, tableRoutes } from "./table-routes.js";

const APP_FOLDER = fileURLToPath(new URL("../app", import.meta.url));
const MAX_BODY_BYTES = 2 ** 21;
const [SELF, NONE] = [["'self'"], ["'none'"]];

/** Even if a row's text were rendered as HTML, this policy would stop it running scripts or calling other hosts. */
const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: SELF,
    styleSrcAttr: ["'unsafe-inline'"],
    objectSrc: NONE,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  strictTransportSecurity: false,
});

/** The viewer's HTTP app: the JSON API under `/api`, and the built React app on every other path. */
export function createViewerApp(folders: readonly Folder[], settings: ViewerSettings): Hono {
  const findFolder = (name = ""): Folder => {
    const folder = folders.find((each) => each.name === name);
    if (!folder) throw new HttpError(404, "not_found", `The viewer has no folder named "${excerpt(name)}".`);
    return folder;
  };
  const tooLarge = new HttpError(413, "too_large", `That is over ${MAX_BODY_BYTES / 2 ** 20} MB.`);
  const app = new Hono();
  app.use(HEADERS, sameOriginOnly(settings), async (context, next) => {
    await next();
    const isAsset = context.req.path.startsWith("/assets/") && context.res.ok;
    context.header("cache-control", isAsset ? "max-age=31536000, immutable" : "no-store");
  });
  app.post("*", bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (context) => errorResponse(context, tooLarge) }));

  app.get("/api/folders", async (context) => context.json(await Promise.all(folders.map(toListing))));
  app.route("/api/folders/:folder", folderRoutes(findFolder));
  app.get("/api/compare", async (context) => {
    const { a, b, metric } = context.req.query();
    const { showComparison } = await import("../kinds/evaluation/comparison.js");
    return context.json(await showComparison([findFolder(a), findFolder(b)], metric, requestedPage(context)));
  });
  app.post("/api/align", async (context) => {
    const { align, alignRequest } = await import("./align.js");
    const request = await readBody(context, alignRequest);
    return context.json(await align(request, findFolder, settings, context.req.raw.signal));
  });

  app.get("/assets/*", serveStatic({ root: APP_FOLDER }));
  const page = serveStatic({ root: APP_FOLDER, path: "index.html" });
  app.get("*", (context, next) => (/^\/(api|assets)\//.test(context.req.path) ? next() : page(context, next)));
  app.notFound((context) => errorResponse(context, new HttpError(404, "not_found", "There is no such page.")));
  app.onError((error, context) => errorResponse(context, asHttpError(error, context, settings)));
  return app;
}

function folderRoutes(findFolder: (name?: string) => Folder): Hono<FolderEnv> {
  return new Hono<FolderEnv>()
    .use(async (context, next) => {
      context.set("folder", findFolder(context.req.param("folder")));
      await next();
    })
    .get("/", async ({ var: { folder }, json }) => {
      const tables = (await folder.tables()).map(toTableInfo);
      const home = folder.kind.opensOnOverview || tables[0]?.name === "failures" ? null : (tables[0]?.name ?? null);
      return json({ ...(await toListing(folder)), tables, home } satisfies FolderInfo);
    })
    .get("/overview", async ({ var: { folder }, json }) => {
      const panels = (await (await folder.contents()).panels?.()) ?? [];
      return json({ panels, warnings: folder.report()?.warnings ?? [] } satisfies Overview);
    })
    .route("/tables", tableRoutes())
    .route("/", reviewRoutes())
    .get("/own/*", async (context) => {
      const { routes } = await context.var.folder.contents();
      // Each kind of folder may add routes, such as for video. They see only the path after `/api/folders/NAME/own`.
      const url = new URL(context.req.url);
      url.pathname = url.pathname.split("/").slice(5).join("/");
      const rethrow = (error: Error): never => {
        throw error;
      };
      return routes?.onError(rethrow).fetch(new Request(url, context.req.raw)) ?? context.notFound();
    });
}

async function toListing({ name, input, kind }: Folder): Promise<FolderListing> {
  return { name, path: input, kind: kind.name, label: kind.label, status: await readStatusIfAny(input) };
}

function toTableInfo(spec: TableSpec): TableInfo {
  const { name, label, noun, titleLabel, columns, shortcuts, view, reviewKind, note, whenEmpty } = spec;
  return { name, label, noun, titleLabel, columns, shortcuts, view, reviewKind, note, whenEmpty };
}

function asHttpError(error: Error, { req }: Context, { onNotice }: ViewerSettings): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof RowError) return new HttpError(422, error.fault.cause, error.message);
  if (error instanceof RecapkitError) return new HttpError(422, error.code, error.message);
  if (["EACCES", "EPERM", "EROFS", "ENOSPC", "EDQUOT"].includes(codeOf(error) ?? ""))
    return new HttpError(500, "system_error", `Nothing was stored: ${messageOf(error)}.`);
  if (!req.raw.signal.aborted) onNotice?.(`${excerpt(req.path, 200)} failed: ${error.stack}`);
  return new HttpError(500, "internal_error", messageOf(error));
}
