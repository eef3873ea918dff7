import { readFile } from "node:fs/promises";
import picomatch from "picomatch";
import { RecapkitError } from "../../support/errors.js";
import { type FileSelection, isDataFile, naturalOrder, REVIEW_FILE, selectFiles } from "../select-files.js";
import type { Source } from "../source.js";
import { download } from "./download.js";
import { HubClient, type HubOptions } from "./hub-client.js";
import { type HubFile, listFiles } from "./list-files.js";

const NAME = /^hf:(?:\/\/datasets\/)?(\w[\w.-]*\/\w[\w.-]*)(?:@([^/]+))?(?:\/(.*?)\/?)?$/;

/** Lists the data files of `hf:OWNER/NAME[@REVISION][/PATH]`. Each is downloaded only when it is read. */
export async function hubSources(input: string, options: FileSelection & HubOptions): Promise<Source[]> {
  const [, name, encodedRevision = "main", path] = NAME.exec(input) ?? [];
  if (!name) throw new RecapkitError("bad_option", `${input}: write a hub dataset as hf:OWNER/NAME[@REVISION][/PATH].`);
  const revision = encodedRevision.replace(/%2F/gi, "/");
  const hub = new HubClient(`datasets/${name}`, options);
  const files = await listFiles(hub, revision);

  let paths: string[];
  if (path) {
    const matches = picomatch([path, `${path}/**`]);
    paths = [...files.keys()].filter((file) => file === path || (matches(file) && isDataFile(file))).sort(naturalOrder);
  } else {
    const card = files.get("README.md");
    const readme = card && (await readFile(await download(hub, revision, card), "utf8"));
    paths = selectFiles(input, [...files.keys()], readme, options);
  }
  const toSource = (chosen: string): Source => {
    const file = files.get(chosen) as HubFile;
    return {
      name: `hf:${name}/${chosen}`,
      size: file.size,
      localPath: (signal) => download(new HubClient(hub.repository, { ...options, signal }), revision, file),
    };
  };
  const reviewLog = files.get(REVIEW_FILE)?.size ? toSource(REVIEW_FILE) : undefined;
  return paths.map((chosen) => ({ ...toSource(chosen), reviewLog }));
}
