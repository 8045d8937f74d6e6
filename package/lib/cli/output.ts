/** Writes a result that comes in pieces, waiting for a slow reader. One that has gone away is no error. */
export const writeOutput = (stream: 'stdout' | 'stderr', text: string): Promise<void> =>
  new Promise((resolve) => process[stream].write(text, () => resolve()));
