const Z = 1.959964;
/** Below four degrees of freedom the series is too rough. */
const FIRST = [12.7062, 4.3027, 3.1824];

/** The 97.5th percentile of Student's t, by its Cornish-Fisher series. */
export function studentT(degrees: number): number {
  if (degrees < FIRST.length + 1) return FIRST[Math.max(1, Math.floor(degrees)) - 1];
  const terms = [
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
    (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / 92_160,
  ];
  return terms.reduce((total, term, at) => total + term / degrees ** (at + 1), Z);
}
