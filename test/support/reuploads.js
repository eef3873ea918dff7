import { ffmpeg } from "./videos.js";

export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

const even = (value) => 2 * Math.round(value / 2);
const bars = (width, height, colour) =>
  `scale=${width}:${height}:force_original_aspect_ratio=decrease:force_divisible_by=2,pad=${width}:${height}:-1:-1:${colour}`;

/** Ways in which a re-upload reframes the picture. Each takes a random generator and returns an ffmpeg filter. */
export const FRAMINGS = {
  rescaled: (random) => `scale=-2:${even(120 + 200 * random())}`,
  stretched: () => "scale=320:320",
  letterboxed: (random) => (random() < 0.5 ? bars(360, 640, "black") : bars(640, 200, "black")),
  "coloured bars": () => bars(400, 400, "0x3060c0"),
  "blurred bars": () => "split[a][b];[a]scale=9:16,scale=270:480[c];[b]scale=270:-2[d];[c][d]overlay=0:(H-h)/2",
  "off-centre box": (random) => `scale=320:-2,pad=iw+100:ih+120:${even(100 * random())}:${even(120 * random())}:black`,
  zoomed: (random) => `crop=iw*${0.86 + 0.1 * random()}:ow*ih/iw,scale=400:-2`,
};

export const MARKS = {
  none: () => "null",
  logo: (random) => `drawbox=x=iw*${0.7 * random()}:y=ih*${0.8 * random()}:w=iw*0.25:h=ih*0.14:c=white:t=fill`,
  "see-through band": () => "drawbox=y=ih*0.4:w=iw:h=ih*0.2:c=yellow@0.35:t=fill",
  subtitles: () => "drawbox=x=iw*0.2:y=ih*0.8:w=iw*0.6:h=ih*0.07:c=white@0.7:t=fill:enable='lt(mod(t,2.7),1.7)'",
  graded: (random) =>
    `eq=contrast=${0.8 + 0.4 * random()}:brightness=${0.1 * random() - 0.03}:gamma=${0.8 + 0.4 * random()}`,
  mirrored: () => "hflip",
};

/** Encodes `from` to `to` of a video after `intro` seconds of a test card. Returns the offset from source times to new times. */
export function reupload(source, path, { filters, from = 0, to, intro = 0, rate = 25, crf = 30 }) {
  const film = `[0:v]trim=${from}${to ? `:${to}` : ""},setpts=PTS-${from}/TB,fps=${rate}:start_time=0,${filters},setsar=1,format=yuv420p`;
  const opening = `;testsrc2=r=${rate}:d=${intro}[card];[card][film]scale2ref[sized][same];[sized]setsar=1[intro];[intro][same]concat`;
  const graph = intro > 0 ? `${film}[film]${opening}` : film;
  ffmpeg("-i", source, "-filter_complex", graph, "-an", "-r", rate, "-preset", "veryfast", "-crf", crf, path);
  return intro - from;
}
