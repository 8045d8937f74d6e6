import { stopDebug } from '../sandbox/debug/life.ts';
import type { Command } from './command.ts';

export const run: Command = async ({ args: [id = ''] }, context) => {
  const changed = await stopDebug(context, id);
  return { data: { id, changed }, text: changed ? `Stopped ${id}.` : `${id} had already ended.` };
};
