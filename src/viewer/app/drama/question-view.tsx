import { type ReactNode, useRef, useState } from "react";
import type { QuestionDetail } from "../../kinds/drama/details.js";
import { useKeys } from "../hooks.js";
import type { ViewProps } from "../list/view-props.js";
import { Editor } from "../parts/editor.js";
import { ErrorNote } from "../parts/states.js";
import { Badge, Card, Tags, withIndex } from "../parts/widgets.js";
import { Caption } from "./caption.js";
import { GraphCard, QuestionsCard, useClipParts } from "./clip-parts.js";
import { usePlayback } from "./player.js";

const LABELS = { question: "Question", candidates: "Options, one to a line", answer: "Answer", thinking: "Reasoning" };

export function Options({ options, right }: { options: string[]; right: string | null }): ReactNode {
  return (
    <ul className="stack options">
      {withIndex(options).map(([at, option]) => {
        const isRight = right !== null && option.startsWith(`${right}.`);
        return (
          <li key={at} className={isRight ? "right" : undefined}>
            {option} {isRight && <Badge tone="good">answer</Badge>}
          </li>
        );
      })}
    </ul>
  );
}

export function QuestionView({ folder, number, detail, edit }: ViewProps<QuestionDetail>): ReactNode {
  const { videoId, type, tags, texts, original, caption, fault } = detail;
  const [isEditing, setIsEditing] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const playback = usePlayback(folder.name, videoId, useClipParts(folder.name, videoId).data?.hasVideo);
  useKeys({ e: () => setIsEditing(true) });
  const names = (Object.keys(LABELS) as (keyof typeof LABELS)[]).filter(
    (name) => name !== "candidates" || type === "MC" || original.candidates !== "",
  );
  const close = (): void => {
    setIsEditing(false);
    button.current?.focus();
  };
  const aside = (
    <>
      <Tags tags={[type, ...tags].filter(Boolean)} />
      <span className="grow" />
      <button type="button" ref={button} onClick={() => setIsEditing(true)}>
        Edit <kbd>e</kbd>
      </button>
    </>
  );
  return (
    <div className="halves interleaved">
      <div className="stack">
        <Card title="Question" aside={aside}>
          {fault && <ErrorNote>{fault.message}</ErrorNote>}
          {isEditing ? (
            <Editor
              fields={names.map((name) => ({ name, label: LABELS[name], text: texts[name], original: original[name] }))}
              save={edit}
              close={close}
            />
          ) : (
            <>
              <p className="prose lead">{texts.question}</p>
              {texts.candidates !== "" && <Options options={texts.candidates.split("\n")} right={texts.answer} />}
              {(texts.candidates === "" || fault) && <Labelled label="Answer" text={texts.answer} />}
              <Labelled label="Reasoning" text={texts.thinking} />
            </>
          )}
        </Card>
        {videoId !== "" && <QuestionsCard folder={folder} id={videoId} current={number} />}
        <GraphCard folder={folder.name} id={videoId} />
      </div>
      <div className="stack">
        <Card title="Clip" aside={<span className="muted id">{videoId}</span>}>
          {playback.player}
        </Card>
        <Card title="Caption">
          <Caption text={caption} playback={playback} />
        </Card>
      </div>
    </div>
  );
}

function Labelled({ label, text }: { label: string; text: string }): ReactNode {
  if (text === "") return null;
  return (
    <div>
      <h3>{label}</h3>
      <p className="prose">{text}</p>
    </div>
  );
}
