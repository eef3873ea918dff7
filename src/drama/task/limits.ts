/** How the SAGA paper samples a clip's frames, in training and in evaluation. */
export const SAMPLING = { fps: 2, maxFrames: 192, minPixels: 50_176, maxPixels: 100_352 } as const;

/** The paper's limit on the length of a rollout. */
export const ROLLOUT_TOKENS = 2048;
