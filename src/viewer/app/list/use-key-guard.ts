import { use, useEffect, useEffectEvent } from "react";
import { isShortcut } from "../hooks.js";
import { AnnounceContext } from "../shell/announce.js";

/** The keyboard shortcuts for accept, reject, clear, edit and undo. */
const REVIEW_KEYS = ["a", "r", "c", "e", "u"];
const MUTE_MS = 700;

/** Kept at module level, because one burst of key presses can span several rows' pages. */
let mutedUntil = 0;

function areKeysMuted(): boolean {
  return performance.now() < mutedUntil;
}

/** Wraps `announce` so that it stays silent if keys were ignored since this call, to keep that warning on screen. */
export function unlessKeysIgnored(announce: (text: string) => void): (text: string) => void {
  const started = performance.now();
  return (text) => {
    if (mutedUntil <= started) announce(text);
  };
}

/**
 * Ignores a review key that is pressed before the row is ready, and warns the user. All keys are then ignored until the
 * user pauses, since they were meant for other rows or as the text of an edit.
 */
export function useKeyGuard(isReady: () => boolean): void {
  const announce = use(AnnounceContext);
  const press = useEffectEvent((event: KeyboardEvent): void => {
    if (!isShortcut(event) || event.key.length > 1) return;
    if (!areKeysMuted() && (isReady() || !REVIEW_KEYS.includes(event.key))) return;
    event.stopPropagation();
    mutedUntil = performance.now() + MUTE_MS;
    announce("Too quick: the row was not ready, so the last keys did nothing.", true);
  });
  useEffect(() => {
    window.addEventListener("keydown", press, true);
    return () => window.removeEventListener("keydown", press, true);
  }, []);
}
