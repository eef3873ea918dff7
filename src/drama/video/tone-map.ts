// HDR and wide-gamut colours as an ordinary screen shows them. Many builds of ffmpeg lack zscale, and all have lut3d.

type Rgb = [number, number, number];

/** From linear light in these primaries to BT.709's. */
const GAMUTS = {
  bt709: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  bt2020: [1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187],
  p3: [1.2249, -0.2249, 0, -0.0421, 1.0421, 0, -0.0196, -0.0786, 1.0983],
} as const;

/** In nits: HDR's white paper, by ITU-R BT.2408. */
const WHITE = 203;
/** Of BT.1886's screen. */
const GAMMA = 2.4;
/** HDR is shown as it is up to this share of white, and squeezed above. White lands at 91%, as BT.2408 advises. */
const KNEE = 0.6;
const STEPS = 49;

/** From a signal to light, with white at 1. The constants are those of ITU-R BT.2100, for HLG on a screen of 1,000 nits. */
const TRANSFERS = {
  sdr: (signal: Rgb): Rgb => each(signal, (value) => value ** GAMMA),
  pq: (signal: Rgb): Rgb =>
    each(signal, (value) => {
      const power = value ** (1 / 78.84375);
      return (10_000 / WHITE) * (Math.max(0, power - 0.8359375) / (18.8515625 - 18.6875 * power)) ** (16_384 / 2610);
    }),
  hlg: (signal: Rgb): Rgb => {
    const scene = each(signal, (value) =>
      value <= 0.5 ? value ** 2 / 3 : (Math.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12,
    );
    const luminance = 0.2627 * scene[0] + 0.678 * scene[1] + 0.0593 * scene[2];
    return each(scene, (value) => (1000 / WHITE) * luminance ** 0.2 * value);
  },
} as const;

export interface Colours {
  transfer: keyof typeof TRANSFERS;
  gamut: keyof typeof GAMUTS;
}

function each([red, green, blue]: Rgb, change: (value: number) => number): Rgb {
  return [change(red), change(green), change(blue)];
}

/** A signal, from 0 to 1, as BT.709's. */
function toneMapped(signal: Rgb, { transfer, gamut }: Colours): Rgb {
  const [red, green, blue] = TRANSFERS[transfer](signal);
  const matrix = GAMUTS[gamut];
  const light = each([0, 3, 6], (at) => Math.max(0, matrix[at] * red + matrix[at + 1] * green + matrix[at + 2] * blue));
  // One factor for all three keeps the hue.
  const top = Math.max(...light);
  const excess = (top - KNEE) / (1 - KNEE);
  const factor = transfer !== "sdr" && excess > 0 ? (KNEE + ((1 - KNEE) * excess) / (1 + excess)) / top : 1;
  return each(light, (value) => Math.min(1, value * factor) ** (1 / GAMMA));
}

const tables = new Map<string, string>();

/** The text of a `.cube` file. */
export function lookupTable(colours: Colours): string {
  const name = `${colours.transfer} ${colours.gamut}`;
  const line = (_: unknown, at: number): string => {
    const signal = each([1, STEPS, STEPS ** 2], (stride) => (Math.floor(at / stride) % STEPS) / (STEPS - 1));
    return each(toneMapped(signal, colours), (value) => Math.round(value * 1e4) / 1e4).join(" ");
  };
  const table = tables.get(name) ?? `LUT_3D_SIZE ${STEPS}\n${Array.from({ length: STEPS ** 3 }, line).join("\n")}\n`;
  tables.set(name, table);
  return table;
}
