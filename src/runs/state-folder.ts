/** Inside every output folder. */
export const STATE_FOLDER = ".recapkit";
