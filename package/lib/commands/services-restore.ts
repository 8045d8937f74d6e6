import { SandboxError } from '../host/errors.ts';
import { printable } from '../host/text.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import { restoreSnapshot } from '../sandbox/services/restore.ts';
import { readSnapshot } from '../sandbox/services/snapshot-files.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const [ref, name = ''] = input.args;
  const { host, reporter } = context;
  const sandbox = await findSandbox(context, ref);
  const { branch, id } = sandbox.record;
  readSnapshot(host, sandbox.record, name);
  if (reporter.interactive && !(await reporter.confirm(`Replace the services' data in ${branch} with ${name}?`)))
    throw new SandboxError('CANCELLED', 'Nothing was changed.');
  const volumes = await restoreSnapshot(sandbox, name);
  return { data: { branch, id, name, volumes }, text: `Restored ${name} in ${printable(branch)}.` };
};
