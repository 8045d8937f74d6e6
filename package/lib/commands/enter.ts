import { runSession, SHELL } from '../sandbox/entry.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import type { Command } from './command.ts';
import { hasTerminal } from './terminal.ts';

export const run: Command = async (input, context) => {
  const sandbox = await findSandbox(context, input.args[0]);
  return { exitCode: await runSession(sandbox, SHELL, { recreate: input.has('recreate'), tty: hasTerminal() }) };
};
