import type { ReactNode } from "react";
import { capitalise, formatClock } from "../format.js";
import { withIndex } from "../parts/widgets.js";
import type { Playback } from "./player.js";

const SHOT_LINE = /^\W{0,3}(?:Shot|镜头) ?(\d+)\W{0,3}[:：] ?/i;
const BLOCK_TAG = /<\/?(caption|highlights|summary)>/;

/** Shows a caption line by line. If it describes as many shots as the video has, each line can seek to its shot. */
export function Caption({ text, playback: { shots, current, seek } }: { text: string; playback: Playback }): ReactNode {
  if (text.trim() === "") return <p className="muted">There is no caption.</p>;
  const lines = text
    .split("\n")
    .flatMap((line) => line.split(/(<\/?(?:caption|highlights|summary)>)/))
    .filter((line) => line.trim() !== "");
  const areLinked = lines.filter((line) => SHOT_LINE.test(line)).length === shots?.length;
  return (
    <div className="stack caption">
      {withIndex(lines).map(([at, line]) => {
        const [tag, name] = BLOCK_TAG.exec(line) ?? [];
        if (tag) return tag[1] === "/" || name === "caption" ? null : <h3 key={at}>{capitalise(name)}</h3>;
        const [head, number] = SHOT_LINE.exec(line) ?? [];
        const shot = areLinked && head ? shots[Number(number) - 1] : undefined;
        if (!shot) return <p key={at}>{line}</p>;
        return (
          <p key={at} className={Number(number) - 1 === current ? "shot-line current" : "shot-line"}>
            <button type="button" className="chip" onClick={() => seek(Number(number) - 1)}>
              {number} · {formatClock(shot.start)}
            </button>
            <span>{line.slice(head?.length)}</span>
          </p>
        );
      })}
    </div>
  );
}
