// KaTeX and the syntax grammars are most of the app's size, so this module is loaded on demand.
import "katex/dist/katex.min.css";
import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import katex from "katex";
import { createLowlight } from "lowlight";
import type { ReactNode } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";

const lowlight = createLowlight({ bash, cpp, java, javascript, json, python, rust, sql });
lowlight.registerAlias({ cpp: "c", javascript: ["ts", "typescript"] });

const MAX_HIGHLIGHTED_CHARS = 50_000;

/** Renders TeX as DOM nodes, or returns false if it is invalid. With `trust` off, KaTeX makes no link or image. */
export function renderMaths(element: HTMLElement, tex: string, displayMode: boolean): boolean {
  try {
    katex.render(tex, element, { displayMode, trust: false, strict: "ignore", maxSize: 10, maxExpand: 200 });
    return true;
  } catch {
    return false;
  }
}

export function highlightCode(code: string, language: string): ReactNode {
  if (!lowlight.registered(language) || code.length > MAX_HIGHLIGHTED_CHARS) return code;
  return toJsxRuntime(lowlight.highlight(language, code), { Fragment, jsx, jsxs });
}
