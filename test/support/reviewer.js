import { setTimeout } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { serveViewer } from "../../dist/index.js";

/** Reviews a folder's first table through the viewer's API. Rows are addressed by their number in the table. */
export async function reviewer(input, options = {}) {
  const { url, close } = await serveViewer({ input, port: 0, threads: 1, ...options });
  onTestFinished(close);
  const send = async (path, body) => {
    const post = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const reply = await fetch(`${url}/api/folders${path}`, post);
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  };
  const folder = `/${encodeURIComponent((await send(""))[0].name)}`;
  const table = `${folder}/tables/${(await send(folder)).tables[0].name}`;
  const list = async (query = "") => {
    for (;;) {
      const found = await send(`${table}?${query}`);
      if (found.indexing.share === 1) return found;
      await setTimeout(20);
    }
  };
  await list();
  const open = (number) => send(`${table}/${number}`);
  const decide = async (number, action, edits) =>
    send(`${table}/${number}`, { key: (await open(number)).key, action, edits });
  return {
    url,
    list,
    open,
    decide,
    edit: (number, edits) => decide(number, "edit", edits),
    settle: (choice, rows, query = "") => send(`${table}/settle?${query}`, { choice, rows }),
    undo: () => send(`${folder}/undo`, {}),
  };
}
