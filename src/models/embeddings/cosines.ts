/** An embedding scaled to unit length, so that a dot product is a cosine. */
export type Vector = Float32Array;

export function dot(a: Vector, b: Vector): number {
  // Two independent sums let the CPU overlap the additions.
  let even = 0;
  let odd = 0;
  const pairs = a.length & ~1;
  for (let at = 0; at < pairs; at += 2) {
    even += a[at] * b[at];
    odd += a[at + 1] * b[at + 1];
  }
  return even + odd + (pairs < a.length ? a[pairs] * b[pairs] : 0);
}

/** The cosine of every row with every column, in row-major order. Blocks of 3 × 3 cut memory reads to a third. */
export function cosineTable(rows: readonly Vector[], columns: readonly Vector[]): Float64Array {
  const table = new Float64Array(rows.length * columns.length);
  const width = columns.length;
  for (let r0 = 0; r0 < rows.length; r0 += 3) {
    const [r1, r2] = [Math.min(r0 + 1, rows.length - 1), Math.min(r0 + 2, rows.length - 1)];
    for (let c0 = 0; c0 < width; c0 += 3) {
      const [c1, c2] = [Math.min(c0 + 1, width - 1), Math.min(c0 + 2, width - 1)];
      multiplyBlock(rows[r0], rows[r1], rows[r2], columns[c0], columns[c1], columns[c2]);
      for (let row = r0; row <= r2; row++)
        for (let column = c0; column <= c2; column++) table[row * width + column] = block[3 * (row - r0) + column - c0];
    }
  }
  return table;
}

const block = new Float64Array(9);

// biome-ignore format: the sums are a grid
function multiplyBlock(a: Vector, b: Vector, c: Vector, x: Vector, y: Vector, z: Vector): void {
  let ax = 0, ay = 0, az = 0, bx = 0, by = 0, bz = 0, cx = 0, cy = 0, cz = 0;
  for (let at = 0; at < a.length; at++) {
    const av = a[at], bv = b[at], cv = c[at], xv = x[at], yv = y[at], zv = z[at];
    ax += av * xv; ay += av * yv; az += av * zv;
    bx += bv * xv; by += bv * yv; bz += bv * zv;
    cx += cv * xv; cy += cv * yv; cz += cv * zv;
  }
  block[0] = ax; block[1] = ay; block[2] = az;
  block[3] = bx; block[4] = by; block[5] = bz;
  block[6] = cx; block[7] = cy; block[8] = cz;
}
