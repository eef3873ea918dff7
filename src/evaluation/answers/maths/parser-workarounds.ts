import { rewriteCalls, rewriteCommand } from "../notation/brackets.js";

/** Functions that compute-engine lacks or misreads. The prefix `our` makes it treat them as unknown functions. */
export const CUSTOM_FUNCTIONS: readonly string[] =
  "Choose CommonDivisor CommonMultiple Arccot Arcsec Arccsc Indexed Called".split(" ").map((name) => `our${name}`);

const call = (name: string, operands: string): string => `(\\operatorname{our${name}}(${operands}))`;
const NAME = String.raw`(?<!\\[a-zA-Z]*)[a-zA-Z]|\\(?!log|sum|prod|int|lim|max|min)[a-zA-Z]+`;

/** Rewrites what compute-engine would read wrongly, or not at all. */
export function rewriteForParser(latex: string): string {
  let text = rewriteCommand(latex, /\\frac/, 2, (top, bottom) => `\\frac{${top}}{${bottom}}`)
    .replace(/(\\log ?_)(\d\d(?=[ (\\])|\d)/g, "$1{$2}")
    .replace(/_(\d+)/g, "_{$1}")
    .replace(/(\.\d*?)(\d{1,9}?)\2+ ?(?:\.{3}|\\[lc]?dots)$/, "$1\\overline{$2}")
    .replace(
      /(?<![\d.])(\d*)\.(\d*)(?:\\(?:overline|bar) ?\{(\d+)\}|\\(?:overline|bar) ?(\d)|\((\d+)\)$|((?:\\dot ?\{?\d\}?\d*?){1,2})(?!\d))/g,
      recurringToFraction,
    )
    .replace(/(?<![\d.^_])(\d+(?:\.\d+)?)[eE]([-+]?\d+)(?![\d.])/g, "($1\\cdot 10^{$2})")
    .replace(/\^ ?(-? ?\d+(?:\.\d+)?|-[a-z])/g, "^{$1}")
    .replace(/(?<![\d.^_]|\\(?:frac|sqrt) ?)(\d+)(?: ?\\frac\{(\d+)\}\{(\d+)\}| (\d+)\/(\d+))/g, mixedNumber)
    .replace(/(?<![\d.^/] ?)(\d+) ?\/ ?(\d+)(?= [a-z\\]|[a-z])/g, "\\frac{$1}{$2}")
    // The parser would join digits across a space.
    .replace(/(?<=\d) (?=\d)/g, "\\unreadable ")
    .replace(/(?<![\d])\.(?=\d)/g, "0.")
    // The parser would take a whole product or quotient as the argument.
    .replace(/(\\(?:ln|lg|log(?: ?_(?:\{\w+\}|[a-z]))?)) ?(\d+|[a-z])(?= ?(?:\/|\\cdot|\\div))/g, "$1($2)")
    .replace(/(\\(?:sin|cos|tan)) ?([a-z])(?= ?(?:\/ ?[a-z\\]|\\cdot))/g, "$1($2)")
    .replace(/\\(ln|lg|log)(\^\{\d\}) ?(\d+|[a-z]|\([^()]*\))/g, "(\\$1 $3)$2")
    // The parser would read 2·10³ as one number, even after a slash.
    .replace(/\\cdot ?10\^/g, "\\cdot(10)^")
    .replace(/°/g, "^{\\circ}")
    .replace(/%/g, "\\cdot 0.01")
    .replace(/\\[lc]?dots[bcm]?/g, "\\operatorname{dots}")
    .replace(/\{([^{}]+)\\choose([^{}]+)\}/g, "\\binom{$1}{$2}")
    .replace(/(?<![a-zA-Z])C_\{?(\d+|n)\}?\^\{?(\d+|k)\}?/g, "\\binom{$1}{$2}")
    .replace(/\\exp(?![a-z])/g, "e^")
    .replace(/\\(arccot|arcsec|arccsc) ?([\da-z]+)/g, "\\$1($2)");
  text = rewriteCommand(text, /\\binom/, 2, (n, k) => call("Choose", `${n},${k}`));
  text = rewriteCommand(text, new RegExp(`(${NAME}) ?_`), 1, (name, index) => call("Indexed", `${name},${index}`));
  text = rewriteCalls(text, /\\(gcd|lcm|arccot|arcsec|arccsc) ?\(/, (name, operands) =>
    call({ gcd: "CommonDivisor", lcm: "CommonMultiple" }[name] ?? `A${name.slice(1)}`, operands),
  );
  return rewriteCalls(text, /(?<![a-zA-Z\\])([fg]) ?\(/, (name, operands) => call("Called", `${name},${operands}`));
}

/** Writes a recurring decimal as a fraction, since the parser would cut it off after about twenty digits. */
function recurringToFraction(_: string, whole: string, fixed: string, ...groups: (string | undefined)[]): string {
  const period = groups.slice(0, 4).join("").replace(/\D/g, "");
  return `(${whole || 0}.${fixed}0+\\frac{${BigInt(period)}}{${"9".repeat(period.length)}${"0".repeat(fixed.length)}})`;
}

function mixedNumber(text: string, whole: string, ...groups: (string | undefined)[]): string {
  const [top, bottom] = groups.slice(0, 4).filter(Boolean).map(Number);
  return top < bottom ? `(${whole}+\\frac{${top}}{${bottom}})` : text;
}
