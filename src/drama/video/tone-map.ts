// Tone-maps HDR and wide-gamut colours to SDR with a 3D lookup table, since many ffmpeg builds lack zscale.

type Rgb = [number, number, number];

/** Matrices from linear light in each gamut to BT.709. */
const GAMUTS = {
  bt709: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  bt2020: [1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187],
  p3: [1.2249, -0.2249, 0, -0.0421, 1.0421, 0, -0.0196, -0.0786, 1.0983],
} as const;

/** HDR reference white in nits, from ITU-R BT.2408. */
const WHITE = 203;
/** The display gamma of BT.1886. */
const GAMMA = 2.4;
/** Light is unchanged up to this share of white, and compressed above. White maps to 91%, as BT.2408 advises. */
const KNEE = 0.6;
/** Entries along each axis of the lookup table. */
const SIZE = 49;

/** Transfer functions from signal to light, with white at 1. They follow BT.2100, with HLG at 1,000 nits. */
const TRANSFERS = {
  sdr: (signal: Rgb): Rgb => mapRgb(signal, (value) => value ** GAMMA),
  pq: (signal: Rgb): Rgb =>
    mapRgb(signal, (value) => {
      const power = value ** (1 / 78.84375);
      return (10_000 / WHITE) * (Math.max(0, power - 0.8359375) / (18.8515625 - 18.6875 * power)) ** (16_384 / 2610);
    }),
  hlg: (signal: Rgb): Rgb => {
    const scene = mapRgb(signal, (value) =>
      value <= 0.5 ? value ** 2 / 3 : (Math.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12,
    );
    const luminance = 0.2627 * scene[0] + 0.678 * scene[1] + 0.0593 * scene[2];
    return mapRgb(scene, (value) => (1000 / WHITE) * luminance ** 0.2 * value);
  },
} as const;

export interface Colours {
  transfer: keyof typeof TRANSFERS;
  gamut: keyof typeof GAMUTS;
}

function mapRgb([red, green, blue]: Rgb, change: (value: number) => number): Rgb {
  return [change(red), change(green), change(blue)];
}

/** Converts a signal, from 0 to 1, to SDR BT.709. */
function toneMapped(signal: Rgb, { transfer, gamut }: Colours): Rgb {
  const [red, green, blue] = TRANSFERS[transfer](signal);
  const matrix = GAMUTS[gamut];
  const light = mapRgb([0, 3, 6], (at) =>
    Math.max(0, matrix[at] * red + matrix[at + 1] * green + matrix[at + 2] * blue),
  );
  // Scaling all three channels by one factor keeps the hue.
  const top = Math.max(...light);
  const excess = (top - KNEE) / (1 - KNEE);
  const factor = transfer !== "sdr" && excess > 0 ? (KNEE + ((1 - KNEE) * excess) / (1 + excess)) / top : 1;
  return mapRgb(light, (value) => Math.min(1, value * factor) ** (1 / GAMMA));
}

const tables = new Map<string, string>();

/** The lookup table, as the text of a `.cube` file for ffmpeg's `lut3d` filter. */
export function lookupTable(colours: Colours): string {
  const name = `${colours.transfer} ${colours.gamut}`;
  const line = (_: unknown, at: number): string => {
    const signal = mapRgb([1, SIZE, SIZE ** 2], (stride) => (Math.floor(at / stride) % SIZE) / (SIZE - 1));
    return mapRgb(toneMapped(signal, colours), (value) => Math.round(value * 1e4) / 1e4).join(" ");
  };
  const table = tables.get(name) ?? `LUT_3D_SIZE ${SIZE}\n${Array.from({ length: SIZE ** 3 }, line).join("\n")}\n`;
  tables.set(name, table);
  return table;
}
