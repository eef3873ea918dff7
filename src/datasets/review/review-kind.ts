import { hashOf } from "../../support/hash.js";
import type { Place, Row } from "../rows.js";
import type { Source } from "../source.js";
import type { FieldHashes, RowFingerprints } from "./decisions.js";

export interface RowIdentity {
  /** A hash of the row exactly as it is. */
  key: string;
  /** Looser hashes, by which a person's review decision finds the row again after its key has changed. */
  names: RowFingerprints;
  /** The id that the row itself holds. An id made from its position is not used, since positions shift. */
  ownId: string | undefined;
}

export interface ReadOptions {
  encoding: string;
  signal?: AbortSignal;
}

/** How to read and identify one kind of reviewable row, such as traces or questions. */
export interface ReviewKind {
  /** The `kind` of its decisions. */
  name: string;
  /** Undefined for a row that cannot be reviewed. */
  identify(row: Row): RowIdentity | undefined;
  hashFields(row: Row): FieldHashes;
  read(
    sources: readonly Source[],
    options: ReadOptions,
  ): AsyncIterable<{ id: string; place: Place; row?: Row; split?: string }>;
}

/** Hashes values into a fingerprint. Fingerprints are stored in review logs, so their inputs must never change. */
export function toFingerprint(...parts: unknown[]): string {
  return hashOf(parts).slice(0, 16);
}

/** Removes white space and normalises Unicode, so that neither affects a fingerprint. */
export function stripWhitespace(text: string): string {
  return text.normalize("NFC").replace(/\s+/g, "");
}

export function idFingerprint(id: string): string {
  return toFingerprint("id", id);
}

/** The key and every fingerprint by which a row can be looked up. */
export function allFingerprints({ key, names, ownId }: RowIdentity): string[] {
  const byId = ownId === undefined ? [] : [idFingerprint(ownId)];
  return [...new Set([key, ...names.content, ...names.source, ...names.similar, ...byId])];
}
