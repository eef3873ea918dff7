/** A unit of measure. `size` is LaTeX for its value in its dimension's base unit, such as 0.01 for cm. */
export interface Unit {
  dimension: string;
  size: string;
}

/** For each dimension, the size of each unit, keyed by the unit's names with spaces between. */
const TABLE: Record<string, Record<string, string>> = {
  length: {
    "m meter metre 米": "1",
    "cm centimeter centimetre 厘米": "0.01",
    "mm millimeter millimetre 毫米": "0.001",
    "dm decimeter decimetre 分米": "0.1",
    "km kilometer kilometre 千米 公里": "1000",
    "nm nanometer nanometre": "10^{-9}",
    "in inch inches 英寸": "0.0254",
    "ft foot feet 英尺": "0.3048",
    "yd yard": "0.9144",
    "mi mile 英里": "1609.344",
  },
  mass: {
    "g gram 克": "1",
    "kg kilogram 千克 公斤": "1000",
    "mg milligram 毫克": "0.001",
    "lb pound": "453.59237",
    "oz ounce": "28.349523125",
  },
  time: {
    "s sec second 秒": "1",
    "ms millisecond": "0.001",
    "min minute 分钟": "60",
    "h hr hour 小时": "3600",
    "day 天": "86400",
    "week 周": "604800",
  },
  calendar: { "month 个月": "1", "yr year 年": "12" },
  volume: { "L l liter litre 升": "1", "mL ml milliliter millilitre 毫升": "0.001" },
  dollars: { "dollar usd": "1", cent: "0.01" },
  yuan: { "yuan 元": "1" },
  angle: { "rad radian 弧度": "1", "° deg degree 度": "\\frac{\\pi}{180}" },
  share: { "% percent percentage pct": "0.01" },
  force: { "N newton": "1", kN: "1000" },
  energy: { "J joule": "1", kJ: "1000" },
  "particle energy": { eV: "1", keV: "1000", MeV: "10^{6}", GeV: "10^{9}" },
  power: { "W watt": "1", kW: "1000" },
  voltage: { "V volt": "1" },
  resistance: { ohm: "1" },
  pressure: { "Pa pascal": "1", kPa: "1000", atm: "101325" },
  frequency: { "Hz hertz": "1", kHz: "1000", MHz: "10^{6}" },
  temperature: { "K kelvin": "1" },
  celsius: { celsius: "1" },
  fahrenheit: { fahrenheit: "1" },
  amount: { "mol mole": "1" },
};

const UNITS = new Map<string, Unit>(
  Object.entries(TABLE).flatMap(([dimension, sizes]) =>
    Object.entries(sizes).flatMap(([names, size]) =>
      names.split(" ").map((name) => [name, { dimension, size }] as const),
    ),
  ),
);

/** Words that multiply the number before them, as powers of ten. */
export const SCALES: ReadonlyMap<string, number> = new Map(
  Object.entries({ hundred: 2, thousand: 3, million: 6, billion: 9, trillion: 12, 万: 4, 亿: 8 }),
);

export function findUnit(word: string): Unit | undefined {
  if (word.length < 3) return UNITS.get(word);
  return UNITS.get(word) ?? UNITS.get(word.toLowerCase()) ?? UNITS.get(word.toLowerCase().replace(/s$/, ""));
}
