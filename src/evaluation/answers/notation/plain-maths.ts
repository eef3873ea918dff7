import { rewriteCalls } from "./brackets.js";

/** In both lists, each entry is a Unicode symbol followed by what replaces it. */
const LOOKALIKES = "−- –- —- ⁄/ ∕/ ∶: 、, 。. ∣| ⩽≤ ⩾≥ ≦≤ ≧≥ ⟨( ⟩) 【[ 】]".split(" ");
const COMMANDS = `×cdot ·cdot ⋅cdot ∗cdot ÷div ±pm ∓mp ∞infty …dots ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ∠angle
  πpi αalpha βbeta γgamma δdelta εepsilon θtheta λlambda μmu ρrho σsigma τtau φphi ωomega ΔDelta ΩOmega`.split(/\s+/);
const SYMBOLS: Record<string, string> = Object.fromEntries([
  ...LOOKALIKES.map(([symbol, plain]) => [symbol, plain]),
  ...COMMANDS.map((entry) => [entry[0], `\\${entry.slice(1)} `]),
]);
const SYMBOL = new RegExp(`[${Object.keys(SYMBOLS).join("")}]`, "g");
const FUNCTION =
  /(?<![a-zA-Z\\])((?:arc)?(?:sin|cos|tan|cot|csc)h?|(?:arc)?sec(?= ?[(^]| [a-z\\])|ln|lg|log|exp(?= ?\()|gcd|lcm|(?:max|min)(?= ?\()|pi|theta|alpha|beta)(?![a-zA-Z])/g;
const CALL = /(?:\\?(?<![a-zA-Z])(sqrt|cbrt|abs|floor|ceil|factorial|exp)|([√∛∜^])) ?(?:\(|(?<=[√t])\{)/;
/** The LaTeX that goes before and after the operand of each `CALL`. */
const WRAPPERS: Record<string, [string, string]> = {
  sqrt: ["\\sqrt{", "}"],
  "√": ["\\sqrt{", "}"],
  cbrt: ["\\sqrt[3]{", "}"],
  "∛": ["\\sqrt[3]{", "}"],
  "∜": ["\\sqrt[4]{", "}"],
  abs: ["|", "|"],
  floor: ["\\lfloor ", "\\rfloor "],
  ceil: ["\\lceil ", "\\rceil "],
  factorial: ["(", ")!"],
  exp: ["e^{", "}"],
  "^": ["^{", "}"],
};

/** Converts Unicode and HTML maths to LaTeX. Relations and set operators stay as single characters. */
export function fromUnicode(text: string): string {
  return text
    .replace(/[⁰¹²³⁴-⁹⁺⁻ⁿ]+/g, "^{$&}")
    .replace(/[₀-₉ₙ]+/g, "_{$&}")
    .replace(/[¼-¾⅐-⅞]/g, (fraction) => `\\frac{${fraction.normalize("NFKC").replace("⁄", "}{")}}`)
    .replace(/<su([pb])>(.*?)<\/su[pb]>/g, (_, kind, inside) => `${kind === "p" ? "^" : "_"}{${inside}}`)
    .replace(/ℝ/g, "\\mathbb{R}")
    .replace(/[º˚]/g, "°")
    .normalize("NFKC")
    .replace(/[\u200b-\u200f\u2060-\u2064\ufeff]/g, "")
    .replace(SYMBOL, (symbol) => SYMBOLS[symbol]);
}

/** Converts calculator or Python notation, such as `sqrt(2)*x**2`, to LaTeX. */
export function fromCalculator(text: string): string {
  const named = text
    .replace(/\b(?:math|np|numpy|sympy)\.(?=[a-z])/g, "")
    .replace(/\*\*/g, "^")
    .replace(/(?<!\^\{?)\*/g, "\\cdot ")
    .replace(/\+\/?-(?=\s?[\d\\a-z√(])(?<=^..|\/-)/g, "\\pm ")
    .replace(/(?<![a-zA-Z\\])(?:inf(?:inity|ty)?|oo)\b/gi, "\\infty ")
    .replace(/(?<![a-zA-Z\\])a(sin|cos|tan)\(/g, "arc$1(")
    .replace(/(?<![a-zA-Z\\])log(2|10)\(/g, "log_{$1}(")
    .replace(/(?<=\d) ?x ?(?=10\^)/g, "\\cdot ")
    .replace(/((?<![a-zA-Z\\])sqrt|[√∛∜]) ?(\d+(?:\.\d+)?|\\pi|[a-z](?![a-z]))/g, "$1($2)")
    .replace(/\\sqrt ?(\d{2,})/g, "\\sqrt{$1}")
    .replace(FUNCTION, "\\$1 ");
  return rewriteCalls(named, CALL, (name, operand) => WRAPPERS[name][0] + operand + WRAPPERS[name][1]);
}
