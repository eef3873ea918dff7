// Hard cases for shot detection, edited together from real footage, so that their boundaries are known by construction.

import { join } from "node:path";
import fc from "fast-check";
import { dataPath } from "../test/support/shared-data.js";
import { ffmpeg } from "../test/support/videos.js";

const RATE = 24;
const SHOTS = 12;
const [BUNNY, POPEYE, TEARS] = ["big-buck-bunny-30s.webm", "popeye-sindbad-60s.mkv", "tears-of-steel-battle.webm"];

/** Stretches with no cut in them, in seconds. No shot serves both sets. */
const SETS = {
  tuning: {
    seed: 1,
    stretches: [
      [BUNNY, 3, 11.6],
      [BUNNY, 15.8, 22.8],
      [POPEYE, 3.2, 13.6],
      [POPEYE, 44.8, 55.5],
      [POPEYE, 0.1, 2.9],
      [TEARS, 13, 29.6],
      [TEARS, 6.7, 9.1],
      [TEARS, 29.9, 32.7],
      [TEARS, 53.6, 55.9],
    ],
  },
  "held-out": {
    seed: 2,
    stretches: [
      [BUNNY, 11.9, 15.5],
      [BUNNY, 23.1, 29.5],
      [POPEYE, 13.9, 21.9],
      [POPEYE, 22.2, 30.6],
      [POPEYE, 55.8, 59.8],
      [TEARS, 2.3, 5],
      [TEARS, 9.3, 12.8],
      [TEARS, 41.2, 46.8],
      [TEARS, 0, 2.1],
    ],
  },
};

const WIDE = "scale=480:270";
const tall = (place) => `crop=202:360:(iw-ow)*${place}:0,scale=270:480`;
const subtitle = (text, from) =>
  `drawtext=text='${text}':fontsize=34:fontcolor=white:borderw=3:x=(w-tw)/2:y=h*0.7:enable='between(t,${from},${from + 0.45})'`;

/** `shot` gives the filters of one shot, and `whole` those of the finished edit. `pick` draws a number in a range. */
const KINDS = {
  "plain cuts": {},
  "one room, vertical": { takes: 4, shot: (pick, n) => tall((n % 2) * 0.7 + pick(0, 0.3)) },
  "punch-ins": { takes: 4, shot: (pick, n) => (n % 2 ? `crop=iw/${pick(1.3, 1.8)}:ow*9/16,${WIDE}` : WIDE) },
  subtitles: {
    shot: (pick) => [
      tall(pick(0.2, 0.8)),
      subtitle("You lied to me\nall these years", 0.3),
      subtitle("Get out now", 0.9),
    ],
  },
  bars: { shot: (pick) => `${tall(pick(0.2, 0.8))},scale=152:270,pad=480:270:164:0` },
  "titled frame": {
    whole: "scale=270:152,pad=270:480:0:164:0xe0d0b0,drawtext=text='The Lost Heiress':fontsize=28:x=(w-tw)/2:y=90",
  },
  "soft focus, one room": { takes: 4, shot: (pick, n) => `${tall((n % 2) * 0.7 + pick(0, 0.3))},gblur=sigma=9` },
  "dim, low bit rate": { crf: 39, whole: "lutyuv=y=16+(val-16)*0.3:u=64+val/2:v=64+val/2" },
  "bursts of flashes": {
    shot: (pick, n) => {
      const [from, period] = [Math.round(pick(5, 10)), 2 + (n % 3)];
      const when = `between(n,${from},${from + period * Math.round(pick(1, 3))})*not(mod(n-${from},${period}))`;
      return `${WIDE},lutyuv=y='min(235,val*${pick(1.5, 3)}+${pick(40, 160)})':enable='${when}'`;
    },
  },
  "lights go on": {
    shot: (pick) => `${WIDE},lutyuv=y=16+(val-16)*${pick(0.25, 0.6)}:enable='lt(n,${pick(8, 22)})'`,
  },
  dark: { whole: "lutyuv=y=16+(val-16)*0.18:u=128+(val-128)*0.25:v=128+(val-128)*0.25,noise=alls=4:allf=t" },
  flashes: {
    shot: (pick, n) => {
      const from = Math.round(pick(8, 22));
      const light = n % 4 === 0 ? "255" : `val*${pick(1, 1.8)}+${pick(50, 130)}`;
      return `${WIDE},lutyuv=y='min(235,${light})':u=64+val/2:v=64+val/2:enable='between(n,${from},${from + (n % 3)})'`;
    },
  },
  fades: { frames: [48, 50], fades: true },
  dissolves: { frames: [48, 50], dissolves: true },
  "fast pans": {
    shot: (pick) => `crop=280:158:(iw-ow)*(1+sin(t*${pick(3, 7)}+${pick(0, 6)}))/2:(ih-oh)*${pick(0, 1)},${WIDE}`,
  },
  shake: {
    shot: (pick) =>
      `crop=480:270:80+${pick(15, 50)}*sin(n*${pick(1, 2)})*sin(t*3):45+${pick(10, 30)}*sin(n*${pick(1, 3)})`,
  },
  "12 in 60 fps": { step: 2, whole: "framestep=2,fps=60" },
  "6 fps": { step: 4, whole: "framestep=4" },
  "short shots": { frames: [7, 12] },
  "variable rate": { step: 6, whole: "select='not(mod(n,1+mod(floor(n/18),3)))'" },
};

const encoded = (crf) => ["-an", "-c:v", "libx264", "-preset", "veryfast", "-crf", String(crf), "-pix_fmt", "yuv420p"];

function picker(seed) {
  const units = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 1000 });
  return (low, high) => Number((low + ((high - low) * units.pop()) / 10_000).toFixed(3));
}

function fadeFilters(n, frames, [into, outOf]) {
  const colour = (boundary) => (boundary % 3 === 2 ? "white" : "black");
  return [
    `fade=in:0:${into}:c=${colour(n)}`,
    `fade=out:${frames - outOf}:${outOf}:c=${colour(n + 1)}`,
    "format=yuv420p",
  ];
}

function makeCase(kind, sources, pick, path) {
  const { shot = () => WIDE, whole = "null", frames: lengths = [30, 48], step = 1, takes = 1, ...joins } = KINDS[kind];
  const [inputs, graph, boundaries] = [[], [], []];
  let [source, total, ramp] = [0, 0, 12];
  for (let n = 0; n < SHOTS; n++) {
    if (n % takes === 0) source = (source + 1 + Math.floor(pick(0, sources.length - 1))) % sources.length;
    const frames = Math.floor(pick(...lengths) / step) * step;
    inputs.push("-ss", String(pick(0, Math.max(0, sources[source].seconds - (frames + 1) / RATE))));
    inputs.push("-i", sources[source].path);
    const [into, outOf] = [ramp, Math.round(pick(4, 22))];
    const filters = [shot(pick, n), joins.fades ? fadeFilters(n, frames, [into, outOf]) : []].flat();
    graph.push(`[${n}]trim=end_frame=${frames},setpts=PTS-STARTPTS,${filters},setsar=1,fps=${RATE}[s${n}]`);
    const overlap = joins.dissolves && n > 0 ? into : 0;
    const reach = joins.fades ? into : 0;
    if (n > 0) boundaries.push([(total - overlap - reach) / RATE, (total + reach) / RATE]);
    const before = n === 1 ? "[s0]" : `[j${n - 1}]`;
    const join = overlap ? `xfade=duration=${overlap / RATE}:offset=${(total - overlap) / RATE}` : "concat";
    if (n > 0) graph.push(`${before}[s${n}]${join}[j${n}]`);
    total += frames - overlap;
    ramp = outOf;
  }
  graph.push(`[j${SHOTS - 1}]fps=${RATE},${whole}`);
  ffmpeg(...inputs, "-filter_complex", graph.join(";"), "-fps_mode", "vfr", ...encoded(KINDS[kind].crf ?? 26), path);
  return { kind, path, boundaries, unsure: [] };
}

/** Each boundary is the first and last time at which a detection is right. Needs ffmpeg 5.1 or later. */
export function makeCases(set, folder, seed = SETS[set].seed) {
  const sources = SETS[set].stretches.map(([name, from, to], index) => {
    const path = join(folder, `source-${index}.mp4`);
    const fill = "scale=640:360:force_original_aspect_ratio=increase,crop=640:360,setsar=1";
    ffmpeg(
      "-ss",
      `${from}`,
      "-t",
      `${to - from}`,
      "-i",
      dataPath("video", name),
      "-vf",
      fill,
      "-g",
      "12",
      ...encoded(16),
      path,
    );
    return { path, seconds: to - from };
  });
  return Object.keys(KINDS).map((kind, index) =>
    makeCase(kind, sources, picker(seed * 100 + index), join(folder, `case-${index}.mp4`)),
  );
}
