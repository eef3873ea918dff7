// How often `drama locate` finds clips of the real videos in altered re-uploads, and how long an hour of video takes.
// Usage: RECAPKIT_TEST_DATA=DIR node bench/locate.js [accuracy|speed] [SEED]
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { probeVideo } from "../dist/drama/video/probe.js";
import { fetchClips, locateClips } from "../dist/index.js";
import { FRAMINGS, MARKS, reupload, seeded } from "../test/support/reuploads.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";
import { ffmpeg, serveVideos } from "../test/support/videos.js";
import { inScratchFolder } from "./scratch.js";

const [part, seed = 11] = process.argv.slice(2);
const random = seeded(Number(seed));
const pick = (items) => items[Math.floor(random() * items.length)];
const REUPLOADS = 112;
const LENGTHS = [3, 5, 8, 10, 15, 20];
const TOLERANCE = 0.5;
const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

/** Fetches random clips of each real video, and deletes them, which leaves their fingerprints. */
async function loseClips(folder) {
  const site = await serveVideos(dataPath("video"));
  const videos = [];
  for (const name of readdirSync(dataPath("video")).filter((file) => /\.(?:webm|mkv|mp4)$/.test(file))) {
    const { duration } = await probeVideo(dataPath("video", name));
    const clips = (duration < 10 ? [3, 5] : [...LENGTHS, ...LENGTHS]).map((length, index) => {
      const start_time = Math.floor(random() * (duration - length));
      return {
        video_id: `${name.split("-")[0]}_${index}`,
        url: site.url(name),
        start_time,
        end_time: start_time + length,
      };
    });
    // Re-uploads are made from a copy that is quick to decode.
    const copy = join(folder, `${name}.mp4`);
    ffmpeg(
      "-i",
      dataPath("video", name),
      "-map",
      "0:v",
      "-vf",
      "scale=-2:360",
      "-preset",
      "veryfast",
      "-crf",
      18,
      copy,
    );
    videos.push({ duration, clips, copy });
  }
  const out = join(folder, "clips");
  const clips = videos.flatMap((video) => video.clips);
  writeFileSync(join(folder, "rows.jsonl"), jsonl(clips));
  await fetchClips({ input: join(folder, "rows.jsonl"), out });
  site.close();
  for (const { video_id } of clips) rmSync(join(out, `${video_id}.mp4`));
  return { out, videos, clips };
}

async function accuracy(folder, { out, videos, clips }) {
  const uploads = Array.from({ length: REUPLOADS }, (_, index) => {
    const video = videos[index % videos.length];
    const [framing, mark] = [Object.keys(FRAMINGS)[index % 7], pick(Object.keys(MARKS))];
    const from = video.duration > 10 && random() < 0.7 ? Number((random() * 0.4 * video.duration).toFixed(2)) : 0;
    const to = video.duration > 10 && random() < 0.4 ? from + 0.55 * video.duration : video.duration;
    const filters = `${FRAMINGS[framing](random)},${MARKS[mark](random)}`;
    const encoding = {
      intro: pick([0, 0, 2, 3, 7]),
      rate: pick([15, 24, 25, 30]),
      crf: 26 + Math.floor(random() * 12),
    };
    const shift = reupload(video.copy, join(folder, `${index}.mp4`), { filters, from, to, ...encoding });
    return { name: `${index}.mp4`, video, framing, mark, from, to, shift };
  });
  await locateClips({ folder: out, candidates: uploads.map(({ name }) => join(folder, name)) });
  const repairs = readJsonl(join(out, "repairs.jsonl"));

  const table = {};
  const errors = [];
  for (const upload of uploads) {
    for (const clip of clips) {
      const repair = repairs.find(
        ({ video_id, source }) => video_id === clip.video_id && source === `../${upload.name}`,
      );
      const isOwn = upload.video.clips.includes(clip);
      const lacking = Math.max(upload.from - clip.start_time, clip.end_time - upload.to);
      const error =
        isOwn && repair ? Math.abs(repair.start - clip.start_time - upload.shift) : Number.POSITIVE_INFINITY;
      const kind = !isOwn
        ? "of another video"
        : lacking <= 0.05
          ? "present"
          : lacking <= TOLERANCE
            ? "lacks up to 0.5 s"
            : "cut away in part or whole";
      const isRight = error <= TOLERANCE && lacking <= TOLERANCE;
      const outcome = repair?.status === "sure" ? (isRight ? "found" : "false") : repair ? "offered" : "nothing";
      for (const line of kind === "present"
        ? [kind, `present, ${upload.framing}`, `present, mark: ${upload.mark}`]
        : [kind]) {
        table[line] ??= { pairs: 0, found: 0, false: 0, offered: 0, nothing: 0 };
        table[line].pairs++;
        table[line][outcome]++;
      }
      if (outcome === "found") errors.push(error);
      if (outcome === "false" || (kind === "present" && outcome !== "found"))
        console.log(
          outcome,
          clip.video_id,
          clip.start_time,
          clip.end_time,
          upload.framing,
          upload.mark,
          lacking.toFixed(2),
          error.toFixed(2),
          JSON.stringify(repair?.evidence),
        );
    }
  }
  console.table(Object.fromEntries(Object.entries(table).sort()));
  errors.sort((a, b) => a - b);
  console.log(
    `Error of those found: median ${errors[errors.length >> 1].toFixed(2)} s, largest ${errors.at(-1).toFixed(2)} s`,
  );
}

async function speed(folder, { out, videos }) {
  const fit =
    "scale=640:360:force_original_aspect_ratio=decrease:force_divisible_by=2,pad=640:360:-1:-1,setsar=1,fps=25";
  const joined = `${videos.map((_, at) => `[${at}]${fit}[v${at}];`).join("")}${videos.map((_, at) => `[v${at}]`).join("")}concat=${videos.length}`;
  const [once, hour] = [join(folder, "once.mp4"), join(folder, "hour.mp4")];
  ffmpeg(...videos.flatMap(({ copy }) => ["-i", copy]), "-filter_complex", joined, once);
  ffmpeg("-stream_loop", -1, "-i", once, "-t", 3600, "-c", "copy", hour);
  const timed = async (label, work) => {
    const started = performance.now();
    const result = await work();
    console.log(`${label}: ${((performance.now() - started) / 1000).toFixed(1)} s`, result?.clips ?? "");
  };
  await timed("ffmpeg, decoding an hour of 360p", () => ffmpeg("-i", hour, "-f", "null", "-"));
  const known = readJsonl(join(out, "fingerprints.jsonl"));
  for (const count of [known.length, 800]) {
    const many = join(folder, `many-${count}`);
    mkdirSync(many);
    const copies = Array.from({ length: count }, (_, at) => ({ ...known[at % known.length], video_id: `clip_${at}` }));
    writeFileSync(join(many, "fingerprints.jsonl"), jsonl(copies));
    await timed(`locate, ${count} clips`, () => locateClips({ folder: many, candidates: hour }));
  }
}

await inScratchFolder(async (folder) => {
  const lost = await loseClips(folder);
  if (part !== "speed") await accuracy(folder, lost);
  if (part !== "accuracy") await speed(folder, lost);
});
