import { GATEWAY_NAME } from '../../services/names.ts';
import { sidecars } from '../features/sidecars.ts';
import { deliverRules } from '../gateway/deliver.ts';
import type { Sandbox } from '../sandbox.ts';
import { containerOf } from './stack.ts';
import { hasGateway } from './store.ts';

/** Whether the sidecars are fit for an entry. A running gateway gets the rules as they are now. */
export async function sidecarsAreReady(sandbox: Sandbox): Promise<boolean> {
  const containers = hasGateway(sandbox) ? await sandbox.listLabelled() : [];
  const gateway = containerOf(containers, GATEWAY_NAME);
  if (gateway?.running) await deliverRules(sandbox, gateway.id);
  return sidecars.fault?.(sandbox, containers) === undefined;
}
