import { stopDebug } from '../sandbox/debug/life.ts';
import { readDebugRecord } from '../sandbox/debug/record.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const [id = ''] = input.args;
  if (input.has('dry-run')) {
    const text = readDebugRecord(context.host, id).removed ? `${id} has already ended.` : `Would stop ${id}.`;
    return { data: { id, changed: false, dryRun: true }, text };
  }
  const changed = await stopDebug(context, id);
  return { data: { id, changed }, text: changed ? `Stopped ${id}.` : `${id} had already ended.` };
};
