import { findSandbox } from '../sandbox/lookup.ts';
import { watchAgents } from '../sandbox/watch-agents.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  await watchAgents(await findSandbox(context, input.args[0]));
  return {};
};
