import { printable } from '../host/text.ts';
import { stop } from '../sandbox/stop.ts';
import type { Command } from './command.ts';
import { forOneOrAll } from './each.ts';

export const run: Command = (input, context) =>
  forOneOrAll(input, context, async (sandbox) => {
    const wasRunning = await stop(sandbox);
    const { branch, id } = sandbox.record;
    const text = `${printable(branch)} ${wasRunning ? 'is stopped. Its files and conversations stay' : 'was already stopped'}.`;
    return { data: { branch, id, state: 'stopped', wasRunning }, text };
  });
