import { buildProxy, json, type CommandSpec } from './spec.ts';

export const IMAGE_COMMANDS: CommandSpec[] = [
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
    load: () => import('../../commands/rebuild.ts'),
  },
];
