import { existsSync } from "node:fs";
import { join } from "node:path";
import { REPAIRS_FILE, type Repair } from "../../../drama/clips/folder/repairs-file.js";
import { DROPPED_FILE } from "../../../drama/dataset/card.js";
import { HttpError } from "../../../http/errors.js";
import { messageOf } from "../../../support/errors.js";
import type { Folder } from "../../folders/folder.js";
import { sendVideo } from "../../server/send-video.js";
import type { TableSpec } from "../../table/table-spec.js";
import { filesOrPreview } from "../files-or-preview.js";
import type { FolderContents } from "../kind.js";
import { plainTable } from "../plain.js";
import { clipRoutes } from "./clip-routes.js";
import { clipsTable } from "./clips.js";
import type { ClipParts } from "./details.js";
import { asSources, DramaFiles } from "./drama-files.js";
import { dramaPanels } from "./panels.js";
import { questionsTable } from "./questions.js";
import { repairsTable, servablePath } from "./repairs.js";
import { toShownGraph } from "./shown-graph.js";

/** Opens a video dataset: its questions, clips and repairs (re-uploads of missing videos), and video and graph routes. */
export function open(folder: Folder): FolderContents {
  const files = new DramaFiles(folder);
  const { encoding, input, clips } = folder.settings;
  const roots = [...input, ...(clips ? [clips] : [])];
  const findGraph = async (id: string): Promise<unknown> => (await files.graphs()).get(id);
  const storedShots = async (id: string) => (await files.shots()).get(id);

  const routes = clipRoutes(() => files.clipFolder, storedShots)
    .get("/parts", async (context) => {
      const id = context.req.query("id") ?? "";
      const parts: ClipParts = { hasVideo: files.clipFolder?.pathOf(id) !== undefined, graph: null, graphFault: null };
      try {
        const graph = await findGraph(id);
        if (graph !== undefined) parts.graph = toShownGraph(graph, "clip's");
      } catch (error) {
        parts.graphFault = messageOf(error);
      }
      return context.json(parts);
    })
    .get("/source/:number{[0-9]+}", async (context) => {
      const found = await (await folder.table("repairs")).row(Number(context.req.param("number")));
      const path =
        found?.row && files.clipFolder && servablePath(found.row as unknown as Repair, files.clipFolder.path, roots);
      if (!path) throw new HttpError(404, "not_found", "That re-upload is not a video in the folders being viewed.");
      return sendVideo(context, path);
    });

  async function tables(): Promise<TableSpec[]> {
    const { clipFolder, graphs } = files;
    const rows = filesOrPreview(folder, await files.annotations());
    const listing = files.listing();
    const sources = { annotations: asSources(rows.files), listing: asSources(listing), clipFolder, graphs, encoding };
    const watchedFiles = [...rows.files, ...listing, ...(await files.graphFiles())];
    if (clipFolder) watchedFiles.push(clipFolder.path);
    const dropped = folder.published(DROPPED_FILE);
    return [
      ...(sources.annotations.some(({ size }) => size > 0) ? [questionsTable(rows)] : []),
      clipsTable(sources, watchedFiles),
      ...(clipFolder && existsSync(join(clipFolder.path, REPAIRS_FILE)) ? [repairsTable(clipFolder.path, roots)] : []),
      ...(dropped ? [plainTable("dropped", "Dropped questions", [dropped])] : []),
    ];
  }

  return { tables, routes, findGraph, panels: dramaPanels(folder, files), close: () => files.close() };
}
