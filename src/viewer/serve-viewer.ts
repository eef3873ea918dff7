import { existsSync, statSync } from "node:fs";
import { dramaFetch } from "../drama/clips/fetch/definition.js";
import { listen, type RunningServer } from "../http/server.js";
import { RecapkitError } from "../support/errors.js";
import { parseOptions } from "../support/options/declare.js";
import { findFolders } from "./folders/find-folders.js";
import { type ViewerOptions, viewerOptions } from "./options.js";
import { createViewerApp } from "./server/app.js";
import { pruneIndexes } from "./table/index-cache.js";

/** Shutdown waits only this long, because a browser may hold a video's connection open indefinitely. */
const GRACE_MS = 500;

/**
 * Serves the web app that shows and reviews output folders and datasets.
 *
 * @example const { url, close } = await serveViewer({ input: "out/demo", port: 0 });
 */
export async function serveViewer(options: ViewerOptions): Promise<RunningServer> {
  const settings = parseOptions(viewerOptions, options);
  const { clips, graphs, model, baseUrl, graphPrompt } = settings;
  if (clips !== undefined && !statSync(clips, { throwIfNoEntry: false })?.isDirectory())
    throw new RecapkitError(
      "input_not_found",
      `--clips ${clips}: no such folder. To fill one: recapkit ${dramaFetch.name}`,
    );
  const absent = graphs.find((file) => !existsSync(file));
  if (absent) throw new RecapkitError("input_not_found", `--graphs ${absent}: no such file.`);
  if (!model && (baseUrl || graphPrompt))
    throw new RecapkitError("bad_option", `${baseUrl ? "--base-url" : "--graph-prompt"} needs --model.`);

  const folders = await findFolders(settings);
  const release = async (): Promise<void> => void (await Promise.all(folders.map((folder) => folder.close())));
  try {
    pruneIndexes();
    // A single folder starts indexing now, so that an error is reported in the terminal rather than the browser.
    const [first] = folders.length === 1 ? await folders[0].tables() : [];
    if (first) await folders[0].table(first.name);
    return await listen({ open: () => createViewerApp(folders, settings), release, graceMs: GRACE_MS }, settings);
  } catch (error) {
    await release();
    throw error;
  }
}
