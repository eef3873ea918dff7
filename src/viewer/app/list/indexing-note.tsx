import type { ReactNode } from "react";
import type { Indexing } from "../../api.js";
import { Problem } from "../parts/states.js";
import { whole } from "../words.js";

export function IndexingNote({ indexing: { rows, share, error } }: { indexing: Indexing }): ReactNode {
  if (error)
    return <Problem>{rows > 0 ? `Only the first ${whole(rows)} rows could be read. ${error}` : error}</Problem>;
  if (share >= 1) return null;
  return (
    <div className="note">
      <span>Still reading. Search, filters and figures cover the first {whole(rows)} rows.</span>
      <progress aria-label="Read so far" value={share || undefined} />
    </div>
  );
}
