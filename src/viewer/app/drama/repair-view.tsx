import type { ReactNode } from "react";
import type { RepairDetail } from "../../kinds/drama/details.js";
import type { ViewProps } from "../list/view-props.js";
import { Empty, Note } from "../parts/states.js";
import { Badge, Card, ExternalLink, Facts } from "../parts/widgets.js";
import { urlPath } from "../requests.js";
import { Video } from "./player.js";

/** Shows a re-upload that may hold a missing clip, beside that clip's caption, for a reviewer to check. */
export function RepairView({ folder, number, detail }: ViewProps<RepairDetail>): ReactNode {
  const { videoId, status, doubt, facts, caption, link, originalLink, span } = detail;
  return (
    <div className="halves">
      <Card title="The re-upload" aside={<Badge>{status}</Badge>}>
        {doubt && <Note tone="warn">{doubt}</Note>}
        {span ? (
          <div className="stack player">
            <Video
              source={`${urlPath("folders", folder.name, "own", "source", number)}#t=${span.start},${span.end}`}
              label={`The re-upload of ${videoId}`}
            />
          </div>
        ) : (
          !link && (
            <Empty>
              Its file is not in the folders being viewed. To watch it here, view a folder that holds both it and the
              clips.
            </Empty>
          )
        )}
        <div className="row">
          <ExternalLink href={link} label="Open the re-upload at the clip's start" />
          <ExternalLink href={originalLink} label="Open the original" />
        </div>
        <Facts facts={facts} />
      </Card>
      <Card title="What the clip should show">
        {caption === "" ? <p className="muted">No caption is known.</p> : <p className="prose">{caption}</p>}
      </Card>
    </div>
  );
}
