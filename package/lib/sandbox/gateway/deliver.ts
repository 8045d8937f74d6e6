import { join } from 'node:path';
import { readText, writeAtomic } from '../../host/files.ts';
import { withLock } from '../../host/lock.ts';
import { sha256 } from '../../host/text.ts';
import type { Sandbox } from '../sandbox.ts';
import { stackOf } from '../services/stack.ts';
import { PLACES } from './program.ts';
import { gatewayFolder, rulesOf } from './rules.ts';

/** Gives the gateway its rules, on stdin. It makes no engine call if this container has them already. */
export function deliverRules(sandbox: Sandbox, container: string): Promise<void> {
  const receipt = join(gatewayFolder(sandbox), 'delivered');
  return withLock(`${receipt}.lock`, async () => {
    const content = JSON.stringify(rulesOf(sandbox));
    const stamp = sha256(container + content);
    if (readText(receipt) === stamp) return;
    const { packFiles } = await import('../../services/archive.ts');
    await stackOf(sandbox.provider).copyIn(container, '/', packFiles([{ target: PLACES.rules, content }]));
    writeAtomic(receipt, stamp);
  });
}
