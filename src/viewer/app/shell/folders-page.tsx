import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FolderListing } from "../../api.js";
import { RunPicker, runsIn } from "../evaluation/run-picker.js";
import { useTitle } from "../hooks.js";
import { Badge, Card, Scroller } from "../parts/small.js";
import { pathOf } from "../requests.js";
import { spaced, whole } from "../words.js";

export function FoldersPage({ folders }: { folders: FolderListing[] }): ReactNode {
  useTitle("Folders");
  return (
    <div className="stack">
      <h1>Folders</h1>
      <div className="card flush">
        <Scroller>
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
                      <Link href={pathOf(name)}>
                        <strong>{name}</strong>
                      </Link>
                    </td>
                    <td>{status?.job ?? label}</td>
                    <td>{status && <Badge>{spaced(status.status)}</Badge>}</td>
                    <td className="number" data-label="Rows">
                      {done !== undefined && whole(done)}
                    </td>
                    <td className="number" data-label="Failed">
                      {failed !== undefined && whole(failed)}
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </Scroller>
      </div>
      {runsIn(folders).length > 1 && (
        <Card title="Compare two evaluations">
          <RunPicker folders={folders} />
        </Card>
      )}
    </div>
  );
}
