import { lookAround, requireRepository } from '../sandbox/lookup.ts';
import { findDerelict } from '../sandbox/upkeep.ts';
import type { Command } from './command.ts';
import { removeSelection } from './removal.ts';

export const run: Command = async (input, context) => {
  const around = await lookAround(context);
  requireRepository(context, around);
  const sandboxes = await findDerelict(around.own);
  return sandboxes.length > 0
    ? removeSelection(input, context, { sandboxes, named: false })
    : { data: [], text: 'Nothing to prune.' };
};
