import type { Command } from '../commands/command.ts';

// The one source for parsing, help and docs/commands.md. Once released, a command or a flag is never taken away.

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
  load(): Promise<{ run: Command }>;
}

export const COMMON_FLAGS: Record<string, Flag> = {
  yes: { short: 'y', help: 'Answer yes to every question' },
  verbose: { help: 'Print each program that is run, with secrets masked' },
  help: { short: 'h', help: 'Show help' },
};

const json = { json: { help: 'Print the result as one JSON value' } };
const recreate = { recreate: { help: 'Replace the container if it is gone or out of date; files and commits stay' } };
const buildProxy = {
  'inherit-build-proxy': { short: 'B', help: "Give the image's build your HTTP_PROXY, HTTPS_PROXY and NO_PROXY" },
};
const all = { all: { help: 'Every sandbox of this repository' } };

export const COMMANDS: CommandSpec[] = [
  {
    name: 'create',
    summary: 'Give a branch a worktree and a container',
    details:
      'A new branch starts from `base`, else from the `base` setting, else from the current branch. A branch that only a remote has starts there, and tracks it. On an existing sandbox, create starts it, replaces a lost container and retries a failed setup.',
    args: ['<ref>', '[base]'],
    flags: {
      ...buildProxy,
      'inherit-proxy': { short: 'P', help: 'Give the sandbox your proxy variables, read again at each entry' },
      cpu: { value: 'n', help: 'Limit the container to this many CPUs' },
      memory: { value: 'GiB', help: 'Limit its memory' },
      'dry-run': { help: 'Print the plan, and change nothing' },
      ...json,
    },
    load: () => import('../commands/create.ts'),
  },
  {
    name: 'enter',
    summary: 'Open a tmux shell in a sandbox',
    details:
      'Detach with Ctrl-b d; the shell is still there when you enter again. A second terminal gets a window of its own.',
    args: ['[ref]'],
    flags: recreate,
    passesExitCode: true,
    load: () => import('../commands/enter.ts'),
  },
  {
    name: 'exec',
    summary: 'Run a command in a sandbox',
    details:
      'The command runs in /workspace, with no shell and with pipes intact. Our flags come before the ref. With no command it is `enter`.',
    args: ['<ref>', '[--]', '[cmd…]'],
    flags: {
      root: { help: 'Run as root, to install packages' },
      agent: { value: 'id', help: 'Start this agent unattended, with `cmd` as its arguments; the ref may be left out' },
      ...recreate,
    },
    rest: 'from-first-word',
    passesExitCode: true,
    load: () => import('../commands/exec.ts'),
  },
  {
    name: 'ls',
    aliases: ['list'],
    summary: 'List the sandboxes',
    args: [],
    flags: { 'all-projects': { help: 'Those of every repository' }, ...json },
    load: () => import('../commands/ls.ts'),
  },
  {
    name: 'show',
    summary: 'Show how one sandbox stands',
    args: ['[ref]'],
    flags: { path: { help: "Print only the worktree's path" }, ...json },
    load: () => import('../commands/show.ts'),
  },
  {
    name: 'start',
    aliases: ['resume'],
    summary: 'Start a sandbox, and repair it if need be',
    args: ['[ref]'],
    flags: { ...recreate, ...all, ...json },
    load: () => import('../commands/start.ts'),
  },
  {
    name: 'stop',
    aliases: ['suspend'],
    summary: 'Stop a sandbox, keeping its files and conversations',
    args: ['[ref]'],
    flags: { ...all, ...json },
    load: () => import('../commands/stop.ts'),
  },
  {
    name: 'sync',
    summary: 'Exchange commits with a sandbox now',
    details:
      'This happens by itself around every command, and while one is attached. It exits 1 while the two sides cannot be brought together.',
    args: ['[ref]'],
    flags: {
      prefer: { value: 'host|sandbox', help: 'Who wins if both moved the branch; the other tip is kept' },
      ...json,
    },
    load: () => import('../commands/sync.ts'),
  },
  {
    name: 'rm',
    aliases: ['remove'],
    summary: 'Remove sandboxes, keeping their commits',
    details:
      'Uncommitted or untracked files stop it. Stashes, side branches and other commits made inside are kept under `refs/sandbox-kept/`. Ignored files and conversations are deleted.',
    args: ['[ref…]'],
    flags: {
      force: { short: 'f', help: 'Give up uncommitted work' },
      'delete-branch': { help: 'Delete the branch too; an unmerged one needs --force' },
      'dry-run': { help: 'Check, and remove nothing' },
      ...json,
    },
    load: () => import('../commands/rm.ts'),
  },
  {
    name: 'rebuild',
    summary: 'Build the image again',
    details: 'Existing containers stay as they are.',
    args: [],
    flags: {
      refresh: { help: 'Pull the base and ignore the cache, which updates the agents' },
      quiet: { short: 'q', help: "Hide the build's log" },
      ...buildProxy,
      ...json,
    },
    load: () => import('../commands/rebuild.ts'),
  },
  {
    name: 'aliases',
    summary: 'Print the shell functions that start agents',
    details: 'To have them on the host, put `source "$(ai sandbox aliases --path)"` in ~/.bashrc or ~/.zshrc.',
    args: [],
    flags: { path: { help: "Print only the file's path" }, ...json },
    load: () => import('../commands/aliases.ts'),
  },
  {
    name: 'trust',
    summary: "Review and approve what the repository's config asks for",
    args: [],
    flags: json,
    load: () => import('../commands/trust.ts'),
  },
];
