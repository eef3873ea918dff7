import { existsSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { REPAIRS_FILE, type Repair } from "../../../drama/clips/folder/repairs-file.js";
import { DROPPED_FILE } from "../../../drama/dataset/card.js";
import { HttpError } from "../../../http/errors.js";
import { messageOf } from "../../../support/errors.js";
import type { Folder } from "../../folders/folder.js";
import { sendVideo } from "../../server/send-video.js";
import type { TableSpec } from "../../table/table-spec.js";
import type { Contents } from "../kind.js";
import { plainTable } from "../plain.js";
import { rowsSoFar } from "../rows-so-far.js";
import { clipRoutes } from "./clip-routes.js";
import { clipsTable } from "./clips.js";
import type { ClipParts } from "./details.js";
import { asSources, DramaFiles } from "./drama-files.js";
import { dramaPanels } from "./panels.js";
import { questionsTable } from "./questions.js";
import { repairsTable, servedSource } from "./repairs.js";
import { shownGraph } from "./shown-graph.js";

export function open(folder: Folder): Contents {
  const files = new DramaFiles(folder);
  const { encoding, input, clips } = folder.settings;
  const viewed = [...input, ...(clips ? [clips] : [])];
  const graphOf = async (id: string): Promise<unknown> => (await files.graphs()).get(id);

  const routes = new Hono()
    .route(
      "/",
      clipRoutes(
        () => files.shelf,
        async (id) => (await files.shots()).get(id),
      ),
    )
    .get("/parts", async (context) => {
      const id = context.req.query("id") ?? "";
      const parts: ClipParts = { hasVideo: files.shelf?.pathOf(id) !== undefined, graph: null, graphFault: null };
      try {
        const graph = await graphOf(id);
        if (graph !== undefined) parts.graph = shownGraph(graph, "clip's");
      } catch (error) {
        parts.graphFault = messageOf(error);
      }
      return context.json(parts);
    })
    .get("/source/:number{[0-9]+}", async (context) => {
      const found = await (await folder.table("repairs")).row(Number(context.req.param("number")));
      const path =
        found?.row && files.shelf && servedSource(found.row as unknown as Repair, files.shelf.folder, viewed);
      if (!path) throw new HttpError(404, "not_found", "That re-upload is not a video in the folders being viewed.");
      return sendVideo(context, path);
    });

  async function tables(): Promise<TableSpec[]> {
    const { shelf, graphs } = files;
    const rows = rowsSoFar(folder, await files.annotations());
    const listing = files.listing();
    const sources = { annotations: asSources(rows.files), listing: asSources(listing), shelf, graphs, encoding };
    const watched = [...rows.files, ...listing, ...(await files.graphFiles()), ...(shelf ? [shelf.folder] : [])];
    const dropped = folder.published(DROPPED_FILE);
    return [
      ...(sources.annotations.some(({ size }) => size > 0) ? [questionsTable(rows)] : []),
      clipsTable(sources, watched),
      ...(shelf && existsSync(join(shelf.folder, REPAIRS_FILE)) ? [repairsTable(shelf.folder, viewed)] : []),
      ...(dropped ? [plainTable("dropped", "Dropped questions", [dropped])] : []),
    ];
  }

  return { tables, routes, graphOf, panels: dramaPanels(folder, files), close: () => files.close() };
}
