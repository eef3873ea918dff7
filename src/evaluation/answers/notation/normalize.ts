import { rewriteCommand } from "./brackets.js";
import { fromCalculator, fromUnicode } from "./plain-maths.js";

const TEXT_COMMAND = /\\(?:text(?:bf|it|rm|sf|tt|normal|up)?|mbox|hbox|emph|mathrm|operatorname)(?![a-zA-Z])/;
const STYLE_COMMAND = /\\(?:boxed|fbox|math(?:bf|it|sf|tt|normal)|boldsymbol|bm|underline)(?![a-zA-Z])/;
const command = (names: string): RegExp => new RegExp(String.raw`\\(?:${names})(?![a-zA-Z])`, "g");

/** Gives each symbol one spelling. Relations become single characters, since "\le" and a following "x" would read "\lex". */
const SPELLINGS: [RegExp, string][] = [
  [/\\(?:left|right) ?\./g, ""],
  [command("left|right|middle|[bB]igg?[lrm]?|displaystyle|textstyle|limits|rm|bf"), ""],
  [command("q?quad|enspace|thinspace"), " "],
  [command("[dtc]frac|nicefrac"), "\\frac"],
  [command("[dt]binom"), "\\binom"],
  [command("times|ast"), "\\cdot "],
  [command("[lr]?vert|mid"), "|"],
  [command("langle|lparen"), "("],
  [command("rangle|rparen"), ")"],
  [command("lbrack"), "["],
  [command("rbrack"), "]"],
  [command("lbrace"), "\\{"],
  [command("rbrace"), "\\}"],
  [command("colon"), ":"],
  [command("lt"), "<"],
  [command("gt"), ">"],
  [/<=|\\le(?:qq?|qslant)?(?![a-zA-Z])/g, "≤"],
  [/>=|\\ge(?:qq?|qslant)?(?![a-zA-Z])/g, "≥"],
  [/(?<= |^[a-z])!=|\\not ?=|\\neq?(?![a-zA-Z])/g, "≠"],
  [/==|:=/g, "="],
  [command("approx|simeq"), "≈"],
  [command("in"), "∈"],
  [command("forall"), "∀"],
  [command("exists"), "∃"],
  [/\\cup(?![a-zA-Z])|(?<=[)\]}]) ?U ?(?=[([{\\])/g, "∪"],
  [command("cap"), "∩"],
  [command("setminus|backslash"), "∖"],
  [command("emptyset|varnothing"), "∅"],
  [command("lor|vee"), " or "],
  [command("land|wedge"), " and "],
  // A system of equations is a list, unlike a function defined piece by piece.
  [/^ ?\\begin\{cases\}((?:[^&]|& ?=)+)\\end\{cases\}/g, "$1"],
  [/⏎ ?& ?(?=[=≈])/g, ""],
  [/(?<=, ?[^,()]+\))\^\{? ?(?:T|\\top) ?\}?$/g, ""],
  [/或者?/g, " or "],
  [/[和且]/g, " and "],
  [/\^ ?\{ ?\\circ ?\}|\^ ?\\circ|\\(?:text)?degree|\^\{?°\}?/g, "°"],
  [/\\%/g, "%"],
  [/\\mathbb ?\{?R\}?/g, "ℝ"],
  [/\{ ?([^{}]+)\\over(?![a-zA-Z])([^{}]+)\}/g, "\\frac{$1}{$2}"],
];

/** Strips an answer of delimiters, fonts, spacing and currency signs, and unifies the spellings of each symbol. */
export function normalizeNotation(answer: string): string {
  let text = fromUnicode(repairEscapes(answer))
    .trim()
    .replace(/^\$?\\\$ ?([\d,.]*\d)\$?$|^\$([\d,.]*\d)$/, "$1$2 dollars")
    .replace(/ ?\{, ?\}/g, "{,}")
    .replace(/^(\*\*|\*|__|`)([^*`]+)\1(?=\s|\.?$)/, "$2")
    .replace(/(?<![\w)}] ?)\*\*([^*]+)\*\*/g, "$1")
    // Row ends become ⏎ first, so that their second backslash does not start a command.
    .replace(/\\\\(?:\[\d+\w\w\])?/g, " ⏎ ")
    .replace(/(?<=\d)(?:\{,\}|,\\! ?|\\[,;: ] ?| )(?=\d{3}(?!\d))(?<!(?<![\d.])0\{,\}|[\^_]\d+ )/g, "")
    .replace(/(?<=\d)\{,\}(?=\d)/g, ".")
    .replace(/\\!|\\?[$€£¥]|\\[()[\]]/g, "")
    .replace(/\\[,;: ]|~|\s/g, " ")
    .replace(/\\(?:begin|end)\{(?:align|aligned|equation|gather|gathered)\*?\}/g, " ");
  text = rewriteCommand(text, STYLE_COMMAND, 1, (inside) => ` ${inside}`);
  text = rewriteCommand(text, TEXT_COMMAND, 1, (inside) => ` ${inside} `).replace(/ +/g, " ");
  for (const [pattern, spelling] of SPELLINGS) text = text.replace(pattern, spelling);
  return fromCalculator(text.replace(/ +/g, " "))
    .replace(/ +/g, " ")
    .replace(/ (?=[\^_°!])|(?<=\{) | (?=\})/g, "")
    .replace(/(?<!\.)\.(?= ?[)\]])/g, "")
    .replace(/^[ :=≈]+|(?<!\.)(?!\.{3}$)[ .,;⏎]+$/g, "");
}

/** Repairs LaTeX whose backslashes were escaped once too often, or were read as escapes such as \f and \t. */
function repairEscapes(text: string): string {
  const single = /(?<!\\)\\begin/.test(text) ? text : text.replace(/\\\\(?=[a-zA-Z]{2}|\\\\|[{}])/g, "\\");
  return single
    .replace(/\f(?=rac)/g, "\\f")
    .replace(/[\b]/g, "\\b")
    .replace(/\t(?=ext|imes|heta|frac)/g, "\\t")
    .replace(/\r(?=ight)/g, "\\r");
}
