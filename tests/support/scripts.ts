/** A script that writes `file` and commits it, with its name as the subject. */
export const commit = (file: string): string => `echo edited > ${file} && git add ${file} && git commit -qm ${file}`;

/** A prompt to which the mock model answers by running `commit(file)`. */
export const commitPrompt = (file: string): string => `RUN: ${commit(file)}`;
