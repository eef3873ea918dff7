import type { ReactNode } from "react";
import type { IndexProgress } from "../../api.js";
import { formatInteger } from "../format.js";
import { ErrorNote } from "../parts/states.js";

export function IndexingNote({ indexing: { rows, share, error } }: { indexing: IndexProgress }): ReactNode {
  if (error)
    return (
      <ErrorNote>{rows > 0 ? `Only the first ${formatInteger(rows)} rows could be read. ${error}` : error}</ErrorNote>
    );
  if (share >= 1) return null;
  return (
    <div className="note">
      <span>Still reading. Search, filters and figures cover the first {formatInteger(rows)} rows.</span>
      <progress aria-label="Read so far" value={share || undefined} />
    </div>
  );
}
