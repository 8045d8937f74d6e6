import { usageError } from '../host/errors.ts';
import { MAX_JSON_CHARACTERS, Tail } from '../host/tail.ts';
import { printable } from '../host/text.ts';
import { findSandbox } from '../sandbox/lookup.ts';
import { readServiceLogs } from '../sandbox/services/logs.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const [ref, name] = input.args;
  const follow = input.has('follow');
  if (follow && input.has('json')) throw usageError('--json prints one value, so it cannot follow.');
  const tail = new Tail<{ service: string; line: string }>(MAX_JSON_CHARACTERS, (row) => JSON.stringify(row).length);
  await readServiceLogs(await findSandbox(context, ref), { name, follow }, (service, line) => {
    if (input.has('json')) tail.add({ service, line });
    else void context.output('stdout', `${name === undefined ? `${printable(service)} | ` : ''}${line}\n`);
  });
  return { data: tail.pieces };
};
