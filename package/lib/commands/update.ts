import { printable } from '../host/text.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import { updateSandbox } from '../sandbox/review/update.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const sandbox = await findSandbox(context, input.args[0]);
  const { branch, id } = sandbox.record;
  const result = await updateSandbox(sandbox, input.has('merge') ? 'merge' : 'rebase');
  const wording = {
    'up-to-date': `${branch} is up to date with ${result.base}`,
    rebased: `Rebased ${branch} on ${result.base}`,
    merged: `Merged ${result.base} into ${branch}`,
  };
  return {
    data: { branch, id, ...result },
    text: `${printable(wording[result.status])} (${result.after.slice(0, 10)}).`,
  };
};
