import { type ComponentProps, type ReactNode, useRef, useState } from "react";
import { plural } from "../../../support/text.js";
import type { Shot } from "../../kinds/drama/details.js";
import { formatClock } from "../format.js";
import { Empty, ErrorNote } from "../parts/states.js";
import { withIndex } from "../parts/widgets.js";
import { urlPath, useRemote, withQuery } from "../requests.js";

export interface Playback {
  shots: Shot[] | undefined;
  /** The index of the shot that is playing. */
  current: number;
  seek(shot: number): void;
  player: ReactNode;
}

/** Seconds added when seeking, to land inside a shot's first frame although its start time is rounded down. */
const FRAME_MARGIN = 0.01;

type VideoProps = { source: string; label: string } & ComponentProps<"video">;

export function Video({ source, label, ...rest }: VideoProps): ReactNode {
  const [hasFailed, setHasFailed] = useState(false);
  if (hasFailed) return <ErrorNote>This browser cannot play the file, or it is damaged.</ErrorNote>;
  return (
    <video
      controls
      playsInline
      preload="metadata"
      aria-label={label}
      src={`/api${source}`}
      onError={() => setHasFailed(true)}
      {...rest}
    />
  );
}

/** Returns a clip's player and shot list, with controls for other components. `hasVideo` is undefined while loading. */
export function usePlayback(folder: string, id: string, hasVideo: boolean | undefined): Playback {
  const video = useRef<HTMLVideoElement>(null);
  const [time, setTime] = useState(0);
  const routeFor = (route: string): string => withQuery(urlPath("folders", folder, "own", route), { id });
  const { data: shots, error } = useRemote<Shot[]>(hasVideo ? routeFor("shots") : null, { revalidateOnFocus: false });
  const current = shots?.findLastIndex(({ start }) => start <= time) ?? -1;
  const seek = (shot: number): void => {
    if (!video.current || !shots?.[shot]) return;
    video.current.currentTime = shots[shot].start + FRAME_MARGIN;
    setTime(video.current.currentTime);
  };
  const player = hasVideo ? (
    <div className="stack player">
      <Video
        ref={video}
        source={routeFor("video")}
        label={`Clip ${id}`}
        onTimeUpdate={({ currentTarget }) => setTime(currentTarget.currentTime)}
      />
      {shots && (
        <div className="shots">
          {withIndex(shots).map(([at, { start, end }]) => (
            <span key={at} className={at === current ? "current" : undefined} style={{ flexGrow: end - start }} />
          ))}
        </div>
      )}
      <div className="row small">
        <span className="muted">
          {shots ? plural(shots.length, "shot") : error ? `No shots: ${error.message}` : "Finding the shots…"}
        </span>
        {withIndex(shots ?? []).map(([at, { start }]) => (
          <button
            key={at}
            type="button"
            className="chip"
            aria-current={at === current || undefined}
            aria-label={`${at + 1}: shot at ${formatClock(start)}`}
            onClick={() => seek(at)}
          >
            {at + 1}
          </button>
        ))}
      </div>
    </div>
  ) : (
    <Empty>
      {hasVideo === undefined
        ? "Loading…"
        : `There is no file for ${id || "this row"}. Get it with drama fetch, or name its folder with --clips.`}
    </Empty>
  );
  return { shots, current, seek, player };
}
