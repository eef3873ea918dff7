import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { PYTHON } from "./programs.js";
import { workspace } from "./workspace.js";

/**
 * Uploads folders to a hub on loopback. Gives, for each way of uploading and each folder, the paths that the hub was
 * offered and the files that it was sent. Only with `obeysGitignore` does it apply a root .gitignore, as the real one does.
 */
export async function upload(folders, { obeysGitignore = false } = {}) {
  const repositories = {};
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [, name, action] = /^\/api\/datasets\/(\w+\/\d+)\/(preupload|commit)\//.exec(request.url) ?? [];
    const send = (reply) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
    if (request.url === "/api/repos/create") {
      const { organization, name } = JSON.parse(body);
      return send({ url: `${url}/datasets/${organization}/${name}` });
    }
    if (!name) return send({ id: "some/repository", sha: "0".repeat(40) });
    repositories[name] ??= { offered: [], files: {} };
    const { offered, files } = repositories[name];
    if (action === "preupload") {
      const { files: listed, gitIgnore = "" } = JSON.parse(body);
      const ignored = obeysGitignore ? gitIgnore.split("\n") : [];
      offered.push(...listed.map(({ path }) => path));
      return send({
        files: listed.map(({ path }) => ({ path, uploadMode: "regular", shouldIgnore: ignored.includes(`/${path}`) })),
      });
    }
    for (const { key, value } of body.trim().split("\n").map(JSON.parse))
      if (key === "file") files[value.path] = Buffer.from(value.content, "base64");
    send({ commitUrl: `${url}/datasets/${name}/commit/${"1".repeat(40)}`, commitOid: "1".repeat(40) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    PATH: process.env.PATH,
    HF_ENDPOINT: url,
    HF_HOME: workspace().root,
    HF_TOKEN: "hf_test",
    HF_HUB_DISABLE_UPDATE_CHECK: "1",
    HF_HUB_DISABLE_TELEMETRY: "1",
  };
  try {
    await promisify(execFile)(PYTHON, ["test/support/upload.py", ...folders], { env });
  } finally {
    server.close();
  }
  return Object.entries(repositories).map(([name, sent]) => ({ name, folder: folders[name.split("/")[1]], ...sent }));
}
