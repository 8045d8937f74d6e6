import { watchUnattended } from '../sandbox/idle-watch.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  await watchUnattended(await findSandbox(context, input.args[0]));
  return {};
};
