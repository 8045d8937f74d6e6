import { SandboxError } from '../host/errors.ts';
import { printable } from '../host/text.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import { removeService, serviceOf } from '../sandbox/services/edit.ts';
import { readStored } from '../sandbox/services/store.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const [ref, name = ''] = input.args;
  const { reporter } = context;
  const sandbox = await findSandbox(context, ref);
  const what = `${printable(name)}${serviceOf(sandbox, name).volumes.length > 0 ? ' and its data' : ''}`;
  if (input.has('dry-run')) return { data: { name, removed: false, dryRun: true }, text: `Would remove ${what}.` };
  if (reporter.interactive && !(await reporter.confirm(`Remove ${what}?`)))
    throw new SandboxError('CANCELLED', 'Nothing was removed.');
  const note = readStored(sandbox).added.includes(name)
    ? ''
    : ' The config still names it, so a new container brings it back.';
  await removeService(sandbox, name);
  return { data: { name, removed: true }, text: `Removed ${what}.${note}` };
};
