import { printable } from '../host/text.ts';
import { allowHosts } from '../sandbox/gateway/traffic.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const [ref, ...hosts] = input.args;
  const sandbox = await findSandbox(context, ref);
  const allowed = await allowHosts(sandbox, hosts);
  const { branch, id } = sandbox.record;
  return { data: { branch, id, allowed }, text: `${printable(branch)} can now reach ${allowed.join(', ')}.` };
};
