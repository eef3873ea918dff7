import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";

export const ffmpeg = (...args) =>
  execFileSync("ffmpeg", ["-v", "error", "-y", ...args.map(String)], { maxBuffer: 2 ** 30 });

/** A video whose frames show their own numbers, as 16 bars, with a keyframe every ten seconds. */
export function numberedVideo(path, { seconds = 30, rate = 30, filter = "null", args = [] } = {}) {
  const bars = "geq=lum='255*mod(floor(N/pow(2,X)),2)',scale=256:32:flags=neighbor,format=yuv420p";
  const picture = `color=s=16x2:r=${rate}:d=${seconds},format=gray,${bars},${filter}`;
  ffmpeg(
    "-f",
    "lavfi",
    "-i",
    picture,
    "-f",
    "lavfi",
    "-i",
    `sine=d=${seconds}:r=8000`,
    "-g",
    300,
    "-sc_threshold",
    0,
    ...args,
    path,
  );
  return path;
}

export function frameNumbers(path) {
  const bars = ffmpeg("-i", path, "-an", "-vf", "scale=16:1:flags=area,format=gray", "-f", "rawvideo", "-");
  return Array.from({ length: bars.length / 16 }, (_, frame) =>
    bars.subarray(frame * 16, frame * 16 + 16).reduce((number, bar, bit) => number + (bar > 128 ? 2 ** bit : 0), 0),
  );
}

/** Blobs that drift and change, with a cut every `shot` seconds. No two seeds or moments look alike. */
export function driftingVideo(path, { seed = 1, seconds = 20, shot = 4 } = {}) {
  const phase = `(${seed}*1.7+floor(T/${shot})*2.3)`;
  const wave = (a, b, c) => `sin(X*${a}*sin(${phase}*${b})+Y*${a}*cos(${phase}*${c})+T*${b}+${phase}*${c})`;
  const luma = `128+40*${wave(0.3, 1.1, 3)}+35*${wave(0.5, -1.7, 5)}+30*${wave(0.4, 0.6, 7)}`;
  const paint = `geq=lum='${luma}':cb='128+50*sin(${phase}*4)':cr='128+50*cos(${phase}*3)'`;
  ffmpeg("-f", "lavfi", "-i", `color=s=32x18:r=20:d=${seconds},${paint},scale=160:90`, "-preset", "veryfast", path);
  return path;
}

/** As YouTube serves a video: picture and sound in two files, here named by a DASH manifest. */
export function asSeparateStreams(path) {
  const stem = path.replace(/\.mp4$/, "");
  const sets = Object.entries({ video: "avc1.64000a", audio: "mp4a.40.2" }).map(([kind, codecs]) => {
    ffmpeg(
      "-i",
      path,
      "-map",
      `0:${kind[0]}`,
      "-c",
      "copy",
      "-f",
      "mp4",
      "-movflags",
      "dash+global_sidx+delay_moov",
      "-frag_duration",
      1e7,
      `${stem}-${kind}.mp4`,
    );
    return `<AdaptationSet mimeType="${kind}/mp4"><Representation id="${kind}" codecs="${codecs}" bandwidth="9000"><BaseURL>${basename(stem)}-${kind}.mp4</BaseURL></Representation></AdaptationSet>`;
  });
  writeFileSync(
    `${stem}.mpd`,
    `<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static"><Period>${sets.join("")}</Period></MPD>`,
  );
}

/** Serves a folder on loopback, with ranges. `statuses` gives a path's error, or a function that may. */
export async function serveVideos(folder, { ranges = true } = {}) {
  const site = { requests: [], statuses: {}, headers: [] };
  const server = createServer((request, response) => {
    const name = decodeURIComponent(new URL(request.url, "http://site").pathname.slice(1));
    const path = join(folder, name);
    site.requests.push(name);
    site.headers.push(request.headers);
    const set = site.statuses[name];
    const status = (typeof set === "function" ? set() : set) ?? (existsSync(path) ? undefined : 404);
    if (status) return response.writeHead(status).end();
    const { size } = statSync(path);
    const range = ranges && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "");
    const [start, end] = range ? [Number(range[1]), Math.min(size - 1, Number(range[2] || size))] : [0, size - 1];
    if (start > end) return response.writeHead(416).end();
    response.writeHead(range ? 206 : 200, {
      "content-type":
        { mpd: "application/dash+xml", m3u8: "application/vnd.apple.mpegurl" }[name.split(".").at(-1)] ?? "video/mp4",
      "content-length": end - start + 1,
      ...(range && { "content-range": `bytes ${start}-${end}/${size}` }),
    });
    createReadStream(path, { start, end }).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return Object.assign(site, { origin, url: (name) => `${origin}/${encodeURIComponent(name)}`, close });
}
