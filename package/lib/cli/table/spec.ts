import type { Command } from '../../commands/command.ts';

export interface Flag {
  help: string;
  short?: string;
  /** Names its value. Without one it is a switch. */
  value?: string;
}

export interface CommandSpec {
  name: string;
  aliases?: string[];
  summary: string;
  details?: string;
  /** As in a usage line: `<required>`, `[optional]`, `[many…]`. */
  args: string[];
  flags: Record<string, Flag>;
  /** From which point the words are passed on unread: the first that is no flag, or those after `--`. */
  rest?: 'from-first-word' | 'after-dashes';
  /** It returns another program's exit code, so every failure of our own is 125. */
  passesExitCode?: boolean;
  /** Only we call it, so it is in no help. */
  internal?: boolean;
  load(): Promise<{ run: Command }>;
}

// Flags that several commands share.
export const json = { json: { help: 'Print the result as one JSON value' } };
export const recreate = {
  recreate: { help: 'Replace the container if it is gone or out of date; files and commits stay' },
};
export const buildProxy = {
  'inherit-build-proxy': { short: 'B', help: "Give the image's build your HTTP_PROXY, HTTPS_PROXY and NO_PROXY" },
};
export const all = { all: { help: 'Every sandbox of this repository' } };
