import { json, type CommandSpec } from './spec.ts';

export const PROJECT_COMMANDS: CommandSpec[] = [
  {
    name: 'trust',
    summary: "Review and approve what the repository's config asks for",
    args: [],
    flags: json,
    load: () => import('../../commands/trust.ts'),
  },
];
