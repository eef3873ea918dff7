import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FolderInfo } from "../../api.js";
import type { ClipParts } from "../../kinds/drama/details.js";
import { useList } from "../list/table-data.js";
import { Await, ErrorNote } from "../parts/states.js";
import { Badge, Card, ReviewBadges } from "../parts/widgets.js";
import { type Remote, urlPath, useRemote, withQuery } from "../requests.js";
import { GraphView } from "./graph-view.js";

/** Fetches a clip's scene graph, and whether it has a video file. `own` prefixes the routes of one kind of folder. */
export function useClipParts(folder: string, id: string): Remote<ClipParts> {
  return useRemote<ClipParts>(withQuery(urlPath("folders", folder, "own", "parts"), { id }));
}

export function GraphCard({ folder, id }: { folder: string; id: string }): ReactNode {
  const parts = useClipParts(folder, id);
  const scoreLink = withQuery("/align", { folder, clip: id });
  const score = parts.data?.graph && <Link href={scoreLink}>Score a caption against it</Link>;
  return (
    <Card title="Scene graph" aside={score}>
      <Await remote={parts}>
        {({ graph, graphFault }) =>
          graph ? (
            <GraphView graph={graph} />
          ) : graphFault ? (
            <ErrorNote>{graphFault}</ErrorNote>
          ) : (
            <p className="muted">The clip has no graph.</p>
          )
        }
      </Await>
    </Card>
  );
}

export function QuestionsCard(props: { folder: FolderInfo; id: string; current?: number }): ReactNode {
  const { folder, id, current } = props;
  return (
    <Card title="Questions on this clip">
      <Await remote={useList(folder, "questions", { group: id })}>
        {({ rows, matches }) => (
          <ul className="stack links">
            {rows.map(({ number, title, cells, review, isLapsed }) => (
              <li key={number} className="row">
                {cells.type && <Badge tone="">{cells.type}</Badge>}
                {number === current ? (
                  <strong>{title}</strong>
                ) : (
                  <Link href={urlPath(folder.name, "questions", number)}>{title || "(no question)"}</Link>
                )}
                <ReviewBadges review={review} isLapsed={isLapsed} />
              </li>
            ))}
            {matches === 0 && <li className="muted">There are none.</li>}
            {matches > rows.length && (
              <li>
                <Link href={withQuery(urlPath(folder.name, "questions"), { group: id })}>All {matches}</Link>
              </li>
            )}
          </ul>
        )}
      </Await>
    </Card>
  );
}
