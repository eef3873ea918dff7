import type { ReactNode } from "react";
import type { ClipDetail } from "../../kinds/drama/details.js";
import type { ViewProps } from "../list/view-props.js";
import { Card, ExternalLink, Tags } from "../parts/widgets.js";
import { Caption } from "./caption.js";
import { GraphCard, QuestionsCard, useClipParts } from "./clip-parts.js";
import { usePlayback } from "./player.js";

export function ClipView({ folder, detail: { videoId, tags, link, caption } }: ViewProps<ClipDetail>): ReactNode {
  const playback = usePlayback(folder.name, videoId, useClipParts(folder.name, videoId).data?.hasVideo);
  return (
    <div className="halves">
      <div className="stack">
        <Card>
          {playback.player}
          <div className="row">
            <Tags tags={tags} />
            <ExternalLink href={link} label="Open the upload" />
          </div>
        </Card>
        <Card title="Caption">
          <Caption text={caption} playback={playback} />
        </Card>
      </div>
      <div className="stack">
        {folder.tables.some(({ name }) => name === "questions") && <QuestionsCard folder={folder} id={videoId} />}
        <GraphCard folder={folder.name} id={videoId} />
      </div>
    </div>
  );
}
