import { memo, type ReactNode, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useIsNearViewport } from "../hooks.js";
import { factPattern, type Piece, splitPieces } from "./text-pieces.js";
import { withIndex } from "./widgets.js";

type Typeset = typeof import("./typeset.js");

interface Props {
  text: string;
  /** Strings to highlight, such as numbers and formulas. */
  marks?: string[];
  /** Each sentence's length in characters, and a score to show after it: how good a place that is to split the text. */
  scores?: { length: number; score: number | null }[] | null;
}

let loaded: Typeset | undefined;

function useTypeset(isWanted: boolean): Typeset | undefined {
  const [typeset, setTypeset] = useState(loaded);
  useEffect(() => {
    if (!isWanted) return;
    import("./typeset.js").then((module) => {
      loaded = module;
      setTypeset(module);
    });
  }, [isWanted]);
  return isWanted ? typeset : undefined;
}

/** Shows untrusted text. Maths and code are typeset once near the viewport; nothing else is treated as markup. */
export const RichText = memo(function RichText({ text, marks = [], scores }: Props): ReactNode {
  const [ref, isNear] = useIsNearViewport();
  const typeset = useTypeset(isNear);
  const sentences = useMemo(() => {
    let end = 0;
    return (scores ?? [{ length: text.length, score: null }]).map(({ length, score }, at, all) => {
      end += length;
      const sentence = text.slice(end - length, end);
      const trimmed = sentence.trimEnd();
      return {
        pieces: splitPieces(at === 0 ? trimmed.trimStart() : trimmed),
        score,
        space: at < all.length - 1 ? sentence.slice(trimmed.length) : "",
      };
    });
  }, [text, scores]);
  const pattern = factPattern(marks);
  return (
    <div className="prose" ref={ref}>
      {withIndex(sentences).map(([at, { pieces, score, space }]) => (
        <span key={at}>
          {withIndex(pieces).map(([place, piece]) => (
            <PieceView key={place} piece={piece} pattern={pattern} typeset={typeset} />
          ))}
          {score !== null && <span className={`gap gap-${Math.round(score)}`}>{score.toFixed(1)}</span>}
          {space}
        </span>
      ))}
    </div>
  );
});

/** A one-line version of `RichText` for lists. Display maths is set inline. */
export function RichLine({ text }: { text: string }): ReactNode {
  const pieces = useMemo(
    () => splitPieces(text.replace(/\$\$|\\\[|\\\]/g, (mark) => ({ "\\[": " \\(", "\\]": "\\) " })[mark] ?? "$")),
    [text],
  );
  const typeset = useTypeset(pieces.some(({ kind }) => kind === "math"));
  return withIndex(pieces).map(([at, piece]) => <PieceView key={at} piece={piece} typeset={typeset} />);
}

function PieceView({ piece, pattern, typeset }: { piece: Piece; pattern?: RegExp; typeset?: Typeset }): ReactNode {
  const isMarked = pattern?.test(piece.text) ?? false;
  if (piece.kind === "math") {
    const maths = typeset ? <Maths piece={piece} typeset={typeset} /> : piece.source;
    return isMarked ? <mark className={piece.isDisplay ? "display" : undefined}>{maths}</mark> : maths;
  }
  const text = isMarked
    ? withIndex(piece.text.split(pattern as RegExp)).map(([at, part]) =>
        at % 2 === 1 ? <mark key={at}>{part}</mark> : part,
      )
    : piece.text;
  if (piece.kind !== "code") return piece.kind === "text" ? text : <code>{text}</code>;
  return (
    <code className="listing">{typeset && !isMarked ? typeset.highlightCode(piece.text, piece.language) : text}</code>
  );
}

function Maths({ piece, typeset }: { piece: Extract<Piece, { kind: "math" }>; typeset: Typeset }): ReactNode {
  const ref = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const element = ref.current as HTMLSpanElement;
    if (!typeset.renderMaths(element, piece.text, piece.isDisplay)) element.textContent = piece.source;
  }, [piece, typeset]);
  // A display formula may overflow its column, so it is focusable and the keyboard can scroll it.
  if (piece.isDisplay) return <span ref={ref} className="maths display" tabIndex={-1} />;
  return <span ref={ref} className="maths" />;
}
