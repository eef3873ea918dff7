import { z } from "zod";
import { RecapkitError } from "../../support/errors.js";
import { parseIfJson } from "../rows.js";
import type { HubClient } from "./hub-client.js";

/** An entry of the hub's file listing. `oid` is the Git object id, and `lfs.oid` is the content's SHA-256. */
const hubFile = z.object({
  type: z.string(),
  path: z.string(),
  size: z.number().default(0),
  oid: z.string().optional(),
  lfs: z.object({ oid: z.string().optional() }).nullish(),
});
export type HubFile = z.infer<typeof hubFile>;

/** Lists every file of a repository by path, following the listing's pages. */
export async function listFiles(hub: HubClient, revision: string): Promise<Map<string, HubFile>> {
  const files = new Map<string, HubFile>();
  const path = hub.repository.startsWith("datasets/") ? hub.repository : `models/${hub.repository}`;
  let next: string | undefined = `${hub.endpoint}/api/${path}/tree/${encodeURIComponent(revision)}?recursive=true`;
  while (next) {
    const url: string = next;
    const { body, link } = await hub.withRetries(async () => {
      const response = await hub.get(url);
      return { body: await response.text(), link: response.headers.get("link") ?? "" };
    });
    const page = hubFile.array().safeParse(parseIfJson(body));
    if (!page.success)
      throw new RecapkitError("hub_unavailable", `${hub.endpoint} sent no file list. Check HF_ENDPOINT.`);
    for (const entry of page.data) if (entry.type === "file") files.set(entry.path, entry);
    const target = /<([^>]+)>;\s*rel="next"/.exec(link)?.[1];
    next = target && new URL(target, url).href;
  }
  return files;
}
