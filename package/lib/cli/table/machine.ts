import { json, type CommandSpec } from './spec.ts';

export const MACHINE_COMMANDS: CommandSpec[] = [
  {
    name: 'aliases',
    summary: 'Print the shell functions that start agents',
    details: 'To have them on the host, put `source "$(ai sandbox aliases --path)"` in ~/.bashrc or ~/.zshrc.',
    args: [],
    flags: { path: { help: "Print only the file's path" }, ...json },
    load: () => import('../../commands/aliases.ts'),
  },
];
