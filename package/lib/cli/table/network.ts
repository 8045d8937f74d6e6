import { json, type CommandSpec } from './spec.ts';

export const NETWORK_COMMANDS: CommandSpec[] = [
  {
    name: 'forward',
    summary: "Serve a sandbox's ports on 127.0.0.1 until interrupted",
    details:
      'A port keeps its number if that is free here, and else gets a free one. With no port it forwards whatever listens inside, now or later.',
    args: ['<ref>', '[[host-port:]port…]'],
    flags: { ...json },
    load: () => import('../../commands/forward.ts'),
  },
];
