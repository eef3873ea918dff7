import { createRequire } from "node:module";
import { lastBoxes } from "./find/boxes.js";

/** The number of characters at a text's end that are examined. */
const TAIL_CHARS = 2000;
const OPERATOR =
  /(?:[=≈≤≥×÷±]|\s[-+/<^]|[\d})][\^_]|\\(?:[dt]?frac|sqrt|boxed|text|times|cdot|div|pm|left|approx|[lg]eq?)?)$/;
const DANGLING =
  /(?:[a-z\d],|[，、（(]|因为|所以|因此|但是|等于|\s(?:the|of|to|and|that|with|is|an|or|because|which|than))$/;
/** Lines that need no full stop: items, headings, table rows, quotations, code and "Label: value". */
const NO_SENTENCE = /^(?:\s{2}|\t|\s*(?:[-*+•#>|]|\d{1,3}[.)、]))|[:：]/;

/**
 * Whether a text stops inside a word, a formula, a code block or a tool call, which suggests that it was cut off.
 * `context` is related text, such as the question, whose words help to recognise a word fragment.
 */
export function endsAbruptly(text: string, context = ""): boolean {
  const trimmed = text.trimEnd();
  return hasOpenFence(trimmed) || hasOpenMarkup(trimmed) || hasOpenFormula(trimmed) || endsInFragment(trimmed, context);
}

/** Whether a text ends on a comma, or on a word that no sentence ends with. */
export function endsMidClause(text: string): boolean {
  return DANGLING.test(text.trimEnd().slice(-20));
}

/** Whether a text that punctuates its other sentences leaves the last one unfinished, with no answer in it. */
export function endsMidSentence(text: string): boolean {
  const tail = text.trimEnd().slice(-TAIL_CHARS);
  const line = tail.slice(tail.lastIndexOf("\n") + 1);
  if (/(?:^|\s)(?:\*\*|\()[A-Za-z][^*()]*[a-z]$/.test(line.slice(-200))) return true;
  const sentences = tail.split(/(?<=[.!?])\s+|(?<=[。！？])|(?<=:|\\\]|\$\$)\s*\n/);
  const last = sentences[sentences.length - 1].split("\n").at(-1) ?? "";
  const isProse = /(?:[A-Za-z,]+ ){3}[a-z]+$|\p{Script=Han}{6}$/u.test(last.slice(-100));
  return sentences.length > 3 && isProse && !NO_SENTENCE.test(line) && !/\\boxed|answer is \S|答案/i.test(last);
}

/** `endsAbruptly` for a reply that is to be graded. A reply that ends with a complete `\boxed{}` is never cut off. */
export function replyEndsAbruptly(reply: string, context: string): boolean {
  return endsAbruptly(reply, context) && lastBoxes(reply)?.end !== reply.length;
}

function hasOpenFence(text: string): boolean {
  return (text.match(/```+/g)?.length ?? 0) % 2 === 1 && !text.endsWith("```");
}

/** Whether a text stops inside a bold number or a tool call. */
function hasOpenMarkup(text: string): boolean {
  const lastCall = text.slice(text.lastIndexOf("</tool_call>") + 1);
  return /(?:[a-z]{2}|:) \*\*\$?\d[\d.,/]*$/.test(text.slice(-50)) || /^<tool_call>/m.test(lastCall);
}

function hasOpenFormula(text: string): boolean {
  if (text.endsWith("```")) return false;
  // Code has dollars and backslashes of its own.
  const prose = text.slice(text.lastIndexOf("```") + 1).replace(/`[^`\n]{1,200}`|\\[\\$]/g, "x");
  const paragraphs = prose.slice(-TAIL_CHARS).split(/\n\s*\n/);
  const paragraph = paragraphs[paragraphs.length - 1];
  // Unbalanced notation in a finished sentence is a typo, and not a sign of truncation.
  if (/(?:[\p{L}$)\]}*]\.|[!?。！？])[*_"”]{0,2}$/u.test(paragraph.slice(-6)) && !/\\(?:right|left)\.$/.test(paragraph))
    return false;
  const isOpen = (open: string, close: string): boolean => paragraph.lastIndexOf(open) > paragraph.lastIndexOf(close);
  const line = paragraph.slice(paragraph.lastIndexOf("\n") + 1).replaceAll("$$", "");
  // A dollar sign may also be money, which is not followed by an operator.
  const inline = line.split("$");
  const isInInline =
    inline.length % 2 === 0 && /^(?:[a-zA-Z\\(]|[-\d.,]+ ?[-+*/^=<>\\])/.test(inline[inline.length - 1]);
  const braces = paragraph.replace(/\\[{}]/g, "");
  const isInBraces = /\\[a-z]+\{|[_^]\{/.test(braces) && braces.split("{").length > braces.split("}").length;
  return (
    isOpen("\\(", "\\)") ||
    isOpen("\\[", "\\]") ||
    isOpen("\\begin{", "\\end{") ||
    (prose.split("$$").length % 2 === 0 && paragraph.includes("$$") && !/\S\s*\$\$$/.test(paragraph.trim())) ||
    isInInline ||
    isInBraces ||
    (OPERATOR.test(paragraph.slice(-12)) && !/(?:[A-Za-z\d+/]{12}|=)=$/.test(paragraph.slice(-20)))
  );
}

/** Whether the last word of a line of prose is only the start of a word. */
function endsInFragment(text: string, context: string): boolean {
  const [, before, gap, fragment] = /(\S{1,40})(\s+|(?<=[a-z]{3})-)([A-Za-z][a-z]{0,30})$/.exec(text.slice(-100)) ?? [];
  if (!fragment) return false;
  const start = fragment.toLowerCase();
  // A capital inside a sentence starts a name, and a letter after a number or a sign is a unit or a variable.
  const isName = fragment !== start && !/[.!?]\W*$/.test(before) && !gap.includes("\n\n");
  const isLetter = start.length === 1 && (fragment !== start || !/[a-z]{2}$/.test(before));
  if (isName || isLetter || SHORT_WORDS.has(start)) return false;
  const seenText = `${context}\n${text.slice(0, -fragment.length)}`.toLowerCase();
  if (new RegExp(`\\b${start}\\b`).test(seenText)) return false;
  // The same two words occur elsewhere in the text or its context, with the second one longer.
  const pair = `${before.toLowerCase()} ${start}`.replace(/\W/g, "\\$&");
  if (!/\d$/.test(before) && new RegExp(`${pair}[a-z]{2}`).test(seenText)) return true;
  if (start.length === 1 || (start.length > 2 && englishWords().has(start))) return false;
  if (start.length > 2 && new RegExp(`\\b${start}`).test(seenText)) return true;
  // The dictionary lacks many units, such as "nm" and "ohm".
  if (/\d$/.test(before) && start.length <= 3) return new RegExp(`\\d ${start}`).test(seenText);
  // A bare value, such as "12 ab", is not prose.
  if (!/[A-Za-z]{2},? \S+ \S+$|[a-z]{2},?[ -]\w+$|[.!?]\s+\w+$/.test(text.slice(-100))) return false;
  return [...englishWords()].some((word) => word.startsWith(start));
}

/** Known complete words. The dictionary is unreliable for two-letter words, and lacks some units and terms. */
const SHORT_WORDS = new Set(
  `am an as at be by do go he if in is it me my no of oh ok on or so to up us we pi
  cm mm km kg mg ml lb oz ft yd yds mi sq cu ha hr hrs min mins sec secs ms pm gal qt rad deg mol cal amp amps atm
  pts pcs ea ln cos exp lim gcd int bool str etc approx`.split(/\s+/),
);

let english: Set<string> | undefined;

/** Loaded on demand, since that takes a third of a second and few texts end without punctuation. */
function englishWords(): Set<string> {
  english ??= new Set<string>(createRequire(import.meta.url)("wink-eng-lite-web-model").core().features.lexeme.list);
  return english;
}
