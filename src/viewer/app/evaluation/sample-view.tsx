import type { ReactNode } from "react";
import { Link } from "wouter";
import type { SampleDetail } from "../../kinds/evaluation/details.js";
import { alignLink } from "../drama/align-page.js";
import { AlignmentView } from "../drama/alignment-view.js";
import { ClaimFacts } from "../drama/checked-claims.js";
import { usePlayback } from "../drama/player.js";
import { Options } from "../drama/question-view.js";
import type { ViewProps } from "../list/view-props.js";
import { RichText } from "../parts/rich-text.js";
import { Badge, Card, Facts, withIndex } from "../parts/widgets.js";
import { Reasoning } from "../trace/trace-view.js";

/** Shows one sample of an evaluation: a question, and one response of the model to it. */
export function SampleView({ folder, detail }: Pick<ViewProps<SampleDetail>, "folder" | "detail">): ReactNode {
  return (
    <>
      <QuestionCard folder={folder.name} sample={detail} />
      <Response sample={detail} />
    </>
  );
}

export function QuestionCard({ folder, sample }: { folder: string; sample: SampleDetail }): ReactNode {
  const { question, options, gold, clip } = sample;
  const { player } = usePlayback(folder, clip?.videoId ?? "", clip?.hasVideo);
  if (question === null) return null;
  const isGoldAnOption = options.some((option) => option.startsWith(`${gold}.`));
  const card = (
    <Card title="Question" aside={clip && <span className="muted id">{clip.videoId}</span>}>
      <RichText text={question} />
      {options.length > 0 && <Options options={options} right={gold} />}
      {gold !== null && !isGoldAnOption && <Facts facts={[["Gold answer", <RichText key="gold" text={gold} />]]} />}
      {clip && !clip.hasVideo && <p className="muted small">To watch the clip here, name its folder with --clips.</p>}
    </Card>
  );
  if (!clip?.hasVideo) return card;
  return (
    <div className="halves">
      {card}
      <Card>{player}</Card>
    </div>
  );
}

export function Response({ sample }: { sample: SampleDetail }): ReactNode {
  const { verdict, facts, trace, parts, clip, alignment, events } = sample;
  return (
    <>
      <Card>
        <Facts facts={[["Verdict", <Badge key="verdict">{verdict}</Badge>], ...facts]} />
        {clip?.reference && clip.caption && (
          <Link href={alignLink({ reference: clip.reference, caption: clip.caption })}>
            Align its caption with the reference caption
          </Link>
        )}
      </Card>
      {trace && <Reasoning trace={trace} />}
      {parts.map(([label, text]) => (
        <Card key={label} title={label}>
          {text.trim() === "" ? <p className="muted">It is empty.</p> : <RichText text={text} />}
        </Card>
      ))}
      {alignment && <AlignmentView alignment={alignment} />}
      {events.length > 0 && (
        <Card title="The listed events give event recall">
          {withIndex(events).map(([at, claim]) => (
            <ClaimFacts key={at} claim={claim} number={at + 1} />
          ))}
        </Card>
      )}
    </>
  );
}
