import { use, useEffect, useEffectEvent } from "react";
import { isShortcut } from "../hooks.js";
import { Announce } from "../shell/announce.js";

const REVIEW_KEYS = ["a", "r", "c", "e", "u"];
const QUIET_MS = 700;

/** Outlasts a row's page, as the keys of one burst do. */
let mutedUntil = 0;

function areKeysMuted(): boolean {
  return performance.now() < mutedUntil;
}

/** Call as a change starts. Its confirmation is dropped if keys are refused meanwhile, as it would hide the warning. */
export function unlessKeysRefused(announce: (text: string) => void): (text: string) => void {
  const started = performance.now();
  return (text) => {
    if (mutedUntil <= started) announce(text);
  };
}

/**
 * Refuses a review key that comes before its row is ready, and says so. It then refuses every key until there is a
 * pause, since they were meant for other rows, or as the text of an edit.
 */
export function useKeyGuard(isReady: () => boolean): void {
  const announce = use(Announce);
  const press = useEffectEvent((event: KeyboardEvent): void => {
    if (!isShortcut(event) || event.key.length > 1) return;
    if (!areKeysMuted() && (isReady() || !REVIEW_KEYS.includes(event.key))) return;
    event.stopPropagation();
    mutedUntil = performance.now() + QUIET_MS;
    announce("Too quick: the row was not ready, so the last keys did nothing.", true);
  });
  useEffect(() => {
    window.addEventListener("keydown", press, true);
    return () => window.removeEventListener("keydown", press, true);
  }, []);
}
