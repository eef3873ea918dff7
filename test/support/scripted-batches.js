import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/**
 * OpenAI's files and batches on loopback, in front of a chat server that answers each line. A batch runs when it is
 * first polled, unless `isHeld`. `fate(batch)` may give `{ status, errors, runs: (line, index) => boolean }`, and
 * `intercept(route)` a status to answer with, "hang" or "drop", the last two after the work is done.
 */
export async function startBatches(chatUrl, { fate, intercept, tokenLimit = Number.POSITIVE_INFINITY } = {}) {
  const api = { batches: [], files: new Map(), direct: 0, isHeld: false, fate, intercept };
  const keep = (text) => {
    const id = `file-${api.files.size + 1}`;
    api.files.set(id, text);
    return id;
  };
  const chat = (body) => fetch(`${chatUrl}/chat/completions`, { method: "POST", body });
  const shown = ({ lines, running, tokens, bytes, ...batch }) => batch;

  function create({ input_file_id, endpoint, completion_window }) {
    const text = api.files.get(input_file_id);
    const lines = text.trim().split("\n").map(JSON.parse);
    const [bytes, tokens] = [Buffer.byteLength(text), text.length / 5];
    const queued = api.batches.reduce(
      (all, other) => all + (other.status === "in_progress" ? other.tokens : 0),
      tokens,
    );
    const faults = {
      invalid_request:
        completion_window !== "24h" || lines.some(({ url, method }) => url !== endpoint || method !== "POST"),
      too_large: lines.length > 50_000 || bytes > 200e6,
      duplicate_custom_id: new Set(lines.map(({ custom_id }) => custom_id)).size < lines.length,
      mismatched_model: new Set(lines.map(({ body }) => body.model)).size > 1,
      token_limit_exceeded: queued > tokenLimit,
    };
    const code = Object.keys(faults).find((name) => faults[name]);
    const message = `${code}. Limit: ${tokenLimit.toLocaleString("en-US")} enqueued tokens.`;
    const batch = {
      id: `batch_${api.batches.length + 1}`,
      input_file_id,
      created_at: Math.floor(Date.now() / 1000),
      lines,
      tokens,
      bytes,
      status: code ? "failed" : "in_progress",
      output_file_id: null,
      error_file_id: null,
      errors: code ? { data: [{ code, message }] } : null,
    };
    api.batches.push(batch);
    return batch;
  }

  async function run(batch) {
    const { status = "completed", errors = null, runs = () => status !== "failed" } = api.fate?.(batch) ?? {};
    const rows = [];
    for (const [index, line] of batch.lines.entries()) {
      const { custom_id } = line;
      if (runs(line, index)) {
        const reply = await chat(JSON.stringify(line.body));
        rows.unshift({ custom_id, response: { status_code: reply.status, body: await reply.json() }, error: null });
      } else if (status === "expired") rows.unshift({ custom_id, response: null, error: { code: "batch_expired" } });
    }
    const fileOf = (isGood) => {
      const own = rows.filter(({ response }) => (response?.status_code === 200) === isGood);
      return own.length > 0 ? keep(jsonl(own)) : null;
    };
    Object.assign(batch, { status, errors, output_file_id: fileOf(true), error_file_id: fileOf(false) });
  }

  async function answer(route, request, body, query) {
    const id = route.split("/")[2];
    if (route === "POST /files") {
      const form = await new Response(body, {
        headers: { "content-type": request.headers["content-type"] },
      }).formData();
      if (form.get("purpose") !== "batch" || !form.get("file").name.endsWith(".jsonl")) return undefined;
      return { id: keep(await form.get("file").text()), created_at: Math.floor(Date.now() / 1000) };
    }
    if (route === "POST /batches") return shown(create(JSON.parse(body)));
    if (route === "GET /batches") {
      // Each page has one item, so that the client must paginate.
      const newestFirst = api.batches.toReversed();
      const from = newestFirst.findIndex((batch) => batch.id === query.get("after")) + 1;
      return { data: newestFirst.slice(from, from + 1).map(shown), has_more: from + 1 < newestFirst.length };
    }
    if (route.startsWith("DELETE /files/")) return api.files.set(id, undefined) && { deleted: true };
    if (route.startsWith("GET /files/")) return api.files.get(id);
    if (route === "POST /chat/completions") return ++api.direct && (await chat(body)).text();
    const batch = api.batches.find((known) => known.id === id);
    if (batch?.status === "in_progress" && !api.isHeld) {
      batch.running ??= run(batch);
      await batch.running;
    }
    return batch && shown(batch);
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const route = `${request.method} ${pathname.replace("/v1", "")}`;
    const send = (status, body) =>
      response
        .writeHead(status, { "content-type": "application/json", "retry-after-ms": "10" })
        .end(typeof body === "string" ? body : JSON.stringify(body));
    const body = await buffer(request).catch(() => undefined);
    const fault = api.intercept?.(route);
    if (typeof fault === "number") return send(fault, { error: { message: "scripted fault" } });
    const result = body && (await answer(route, request, body, searchParams));
    if (fault === "drop") return response.destroy();
    if (fault !== "hang") send(result ? 200 : 404, result ?? { error: { message: "not found" } });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return Object.assign(api, {
    url,
    options: { model: "scripted", baseUrl: url, batch: true },
    flags: ["--model", "scripted", "--base-url", url, "--batch"],
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
