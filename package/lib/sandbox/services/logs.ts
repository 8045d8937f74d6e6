import { stripVTControlCharacters } from 'node:util';
import { allFinished } from '../../host/errors.ts';
import { attempt } from '../../host/process.ts';
import { printableLines } from '../../host/text.ts';
import type { Sandbox } from '../sandbox.ts';
import { serviceOf } from './edit.ts';
import { containerOf, listSidecars, stackOf } from './stack.ts';
import { readStored } from './store.ts';

const KEPT_LINES = 1000;

/** Passes on the last lines of one service, or of all, safe to print. */
export async function readServiceLogs(
  sandbox: Sandbox,
  { name, follow }: { name: string | undefined; follow: boolean },
  onLine: (service: string, line: string) => void,
): Promise<void> {
  const services = name === undefined ? readStored(sandbox).services : [serviceOf(sandbox, name)];
  const containers = await listSidecars(sandbox);
  const read = async (service: string) => {
    const container = containerOf(containers, service);
    if (!container) return;
    await attempt(stackOf(sandbox.provider).logsCommand(container.id, { follow, tail: KEPT_LINES }), {
      signal: sandbox.context.signal,
      onLine: (line) => onLine(service, printableLines(stripVTControlCharacters(line))),
    });
  };
  if (follow) await allFinished(services.map((service) => read(service.name)));
  else for (const service of services) await read(service.name);
}
