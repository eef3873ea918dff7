/** Rows of cells, as LaTeX. */
export type Matrix = string[][];

const SIGN_AND_FACTOR = String.raw`(\\cdot|[-+])? ?((?:[\d. ]|\\frac|\\sqrt|[{}])*)`;
const ENVIRONMENT = String.raw`\\begin\{([pbB]?matrix|smallmatrix|array)\}(?:(?<=y\})\{[lcr| ]*\})?(.*?)\\end\{\3\}`;
const OPERAND = new RegExp(String.raw`${SIGN_AND_FACTOR}[([]? ?${ENVIRONMENT} ?[)\]]? ?`, "gy");

/** Parses a matrix, or a sum of multiples and products of them. Other text or mismatched sizes give undefined. */
export function parseMatrix(text: string): Matrix | undefined {
  const operands = [...text.matchAll(OPERAND)];
  if (operands.length === 0 || operands.map(([whole]) => whole).join("") !== text) return undefined;
  const terms: (Matrix | undefined)[] = [];
  for (const [, sign, factor, , body] of operands) {
    const scale = `${sign === "-" ? "-" : ""}${factor.trim()}`;
    // An earlier step has replaced LaTeX's row separator with ⏎.
    const rows = body.split("⏎").filter((row) => row.trim() !== "");
    const matrix = rows.map((row) => row.split("&").map((cell) => (scale ? `${scale}(${cell})` : cell.trim())));
    if (matrix.length === 0 || matrix.some((row) => row.length !== matrix[0].length)) return undefined;
    terms.push(terms.length === 0 || sign === "+" || sign === "-" ? matrix : product(terms.pop(), matrix));
  }
  return terms.reduce(sum);
}

function sum(a: Matrix | undefined, b: Matrix | undefined): Matrix | undefined {
  if (!a || !b || a.length !== b.length || a[0].length !== b[0].length) return undefined;
  return a.map((row, i) => row.map((cell, j) => `(${cell})+(${b[i][j]})`));
}

function product(a: Matrix | undefined, b: Matrix): Matrix | undefined {
  if (a?.[0].length !== b.length) return undefined;
  return a.map((row) => b[0].map((_, j) => row.map((cell, k) => `(${cell})\\cdot(${b[k][j]})`).join("+")));
}
