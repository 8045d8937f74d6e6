import { constants } from 'node:os';

/** Why our work was aborted: this process got a signal. */
export class Interruption extends Error {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super('Interrupted.');
    this.signal = signal;
  }

  get exitCode(): number {
    return 128 + constants.signals[this.signal];
  }
}

/** The first signal asks the work to clean up and end. A second one ends the process; the next command tidies up. */
export function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      const interruption = new Interruption(name);
      if (controller.signal.aborted && name !== 'SIGHUP') process.exit(interruption.exitCode);
      controller.abort(interruption);
    });
  }
  return controller.signal;
}
