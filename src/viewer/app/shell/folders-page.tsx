import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FolderListing } from "../../api.js";
import { evaluationRuns, RunPicker } from "../evaluation/run-picker.js";
import { formatInteger, underscoresToSpaces } from "../format.js";
import { useTitle } from "../hooks.js";
import { Badge, Card, HorizontalScroll } from "../parts/widgets.js";
import { urlPath } from "../requests.js";

export function FoldersPage({ folders }: { folders: FolderListing[] }): ReactNode {
  useTitle("Folders");
  return (
    <div className="stack">
      <h1>Folders</h1>
      <div className="card flush">
        <HorizontalScroll>
          <table className="rows">
            <thead>
              <tr>
                <th>Folder</th>
                <th>Made by</th>
                <th>Status</th>
                <th className="number">Rows</th>
                <th className="number">Failed</th>
              </tr>
            </thead>
            <tbody>
              {folders.map(({ name, label, status }) => {
                const live = status?.status === "running" && !status.progress?.training ? status.progress : null;
                const [done, failed] = [live?.done ?? status?.rows?.written, live?.failed ?? status?.rows?.failed];
                return (
                  <tr key={name}>
                    <td className="title">
                      <Link href={urlPath(name)}>
                        <strong>{name}</strong>
                      </Link>
                    </td>
                    <td>{status?.job ?? label}</td>
                    <td>{status && <Badge>{underscoresToSpaces(status.status)}</Badge>}</td>
                    <td className="number" data-label="Rows">
                      {done !== undefined && formatInteger(done)}
                    </td>
                    <td className="number" data-label="Failed">
                      {failed !== undefined && formatInteger(failed)}
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </HorizontalScroll>
      </div>
      {evaluationRuns(folders).length > 1 && (
        <Card title="Compare two evaluations">
          <RunPicker folders={folders} />
        </Card>
      )}
    </div>
  );
}
