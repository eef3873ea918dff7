import { literalSpans } from "./spans.js";

/** LaTeX commands and their Unicode symbols, as `command:symbol`. */
const SYMBOLS = `times:× cdot:· div:÷ pm:± approx:≈ equiv:≡ neq:≠ ne:≠ infty:∞ le:≤ leq:≤ ge:≥ geq:≥ lt:< gt:> in:∈
  cup:∪ cap:∩ mid:| to:→ rightarrow:→ implies:⇒ Rightarrow:⇒ iff:⇔ angle:∠ triangle:△ alpha:α beta:β
  gamma:γ delta:δ theta:θ lambda:λ mu:μ pi:π phi:φ sigma:σ omega:ω Delta:Δ dots:… ldots:… cdots:…
  sqrt:√ lfloor:⌊ rfloor:⌋`;

/** The plain text that replaces each LaTeX command. */
const REPLACEMENTS = new Map<string, string>([
  ...SYMBOLS.split(/\s+/).map((pair) => pair.split(":") as [string, string]),
  ..."sin cos tan log ln gcd max min".split(" ").map((name) => [name, ` ${name}`] as const),
  ...Object.entries({ dfrac: "\\frac", tfrac: "\\frac", quad: " ", qquad: " ", left: "", right: "", displaystyle: "" }),
]);
const ATOM = /^(?:\d+(?:\.\d+)?|\p{L}|√\d+)$/u;

/**
 * Rewrites prose on one line, with LaTeX as short plain maths: `\( \frac{1}{2} \le x \)` becomes `1/2≤x`.
 * It costs fewer tokens, and two spellings of one formula come out alike.
 */
export function toPlainText(text: string): string {
  let result = "";
  let from = 0;
  for (const { start, end, kind } of /[$`\\]/.test(text) ? literalSpans(text) : []) {
    result += simplifyLatex(text.slice(from, start));
    const literal = text.slice(start, end);
    result += kind === "math" ? simplifyLatex(stripMathDelimiters(literal)) : literal;
    from = end;
  }
  return tightenSpacing(result + simplifyLatex(text.slice(from)));
}

function stripMathDelimiters(math: string): string {
  const width = math.startsWith("\\begin") ? 0 : math[0] === "$" && math[1] !== "$" ? 1 : 2;
  return math.slice(width, math.length - width).trim();
}

function simplifyLatex(text: string): string {
  if (!text.includes("\\") && !text.includes("{")) return text;
  let plain = text
    .replace(/(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d{3}(?!\d))/g, ",")
    .replace(/\^\{?\\circ\}?/g, "°")
    .replace(/\\(?:text|textbf|mathrm|mathbf|operatorname)\{([^{}]*)\}/g, "$1")
    .replace(/\\(?:begin|end)\{(?:align|aligned|equation|gather)\*?\}|&(?=\s?=)/g, " ")
    .replace(/\\(\\|[,;! ]|[A-Za-z]+)/g, (whole, name: string) => {
      if (name === "\\") return "; ";
      return ",;! ".includes(name) ? " " : (REPLACEMENTS.get(name) ?? whole);
    })
    .replace(/([_^√])\{(\d+|[A-Za-z])\}(?![\w{]|\.\d)/g, "$1$2");
  // Innermost first; deeper nesting stays as LaTeX.
  for (let depth = 0; depth < 3 && /\\frac\{|√\{/.test(plain); depth++) {
    plain = plain.replace(/√\{([^{}]*)\}/g, "√($1)").replace(/\\frac\{([^{}]*)\}\{([^{}]*)\}/g, toSlashFraction);
  }
  return plain;
}

function toSlashFraction(whole: string, top: string, bottom: string, at: number, text: string): string {
  const before = text.slice(Math.max(0, at - 2), at).trim();
  // 2\frac{1}{2} is a mixed number, which a slash would turn into 21/2.
  if (/\d$/.test(before)) return whole;
  const [over, under] = [top.trim(), bottom.trim()].map((part) => (ATOM.test(part) ? part : `(${part})`));
  const after = text.slice(at + whole.length, at + whole.length + 4);
  const touches = /[/÷^√]$/.test(before) || /^ ?(?:[\d(√^!\\]|\p{L}(?!\p{L}))/u.test(after);
  return touches ? `(${over}/${under})` : `${over}/${under}`;
}

// Removes bold marks and needless spaces. A literal before each lookbehind makes the patterns several times faster.
function tightenSpacing(text: string): string {
  return (text.includes("**") ? text.replace(/\*\*(?<![\w)]..)([^\s*][^*\n]{0,300})\*\*(?![\w(])/g, "$1") : text)
    .replace(/[^\S ]\s*| \s+/g, " ")
    .replace(/ ([=+*/<>^≈≡≠≤≥×·÷±]|[=!<>+-]=) | ([=+≠≤≥])(?=[\w(])/g, "$1$2")
    .replace(
      / [-−](?:(?<=(?:[\d)\]}]|\b[A-Za-z])..) (?=[\d(√\\]|(?![aI] [a-z]{2})[A-Za-z]\b)|(?<=[\d)]..)(?=\d))/g,
      "-",
    )
    .replace(/([(=]) | (\))/g, "$1$2")
    .trim();
}
