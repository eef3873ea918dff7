/** The 97.5th percentile of the normal distribution. */
const Z = 1.959964;
/** The series is inaccurate below 4 degrees of freedom. Fractions round down here, which widens an interval. */
const EXACT_FOR_FEW_DEGREES = [12.7062, 4.3027, 3.1824];

/**
 * The 97.5th percentile of Student's t, by its Cornish-Fisher series. It is within 0.03% of SciPy from 4 degrees of
 * freedom, which is ample for an error bar. jstat and stdlib are more exact, but add 0.8 MB and 17 MB for this one
 * number.
 */
export function studentT(degrees: number): number {
  if (degrees < EXACT_FOR_FEW_DEGREES.length + 1) return EXACT_FOR_FEW_DEGREES[Math.max(1, Math.floor(degrees)) - 1];
  const terms = [
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
    (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / 92_160,
  ];
  return terms.reduce((total, term, at) => total + term / degrees ** (at + 1), Z);
}
