import { GATEWAY_NAME } from '../../services/names.ts';
import { deliverRules } from '../gateway/deliver.ts';
import { forgetKeys } from '../gateway/environment.ts';
import { containerOf, listSidecars } from '../services/stack.ts';
import { hasGateway, hasStack, readStoredIfPossible, store } from '../services/store.ts';
import type { Feature } from './feature.ts';

/** The services and the gateway. A sandbox that has neither pays one look at a file for each step. */
export const sidecars: Feature = {
  async starting(sandbox) {
    if (hasStack(sandbox)) await (await import('../services/raise.ts')).prepareNetwork(sandbox);
  },

  async started(sandbox) {
    if (!hasStack(sandbox)) return;
    const { raiseServices } = await import('../services/raise.ts');
    const { publishPorts } = await import('../services/ports.ts');
    await publishPorts(sandbox);
    await raiseServices(sandbox);
  },

  fault(sandbox, containers) {
    if (!hasStack(sandbox)) return undefined;
    if (!readStoredIfPossible(sandbox)?.settled) return 'a change of its services is unfinished';
    return hasGateway(sandbox) && !containerOf(containers, GATEWAY_NAME)?.running ? 'its gateway is down' : undefined;
  },

  async stopped(sandbox) {
    if (!hasStack(sandbox)) return;
    const containers = await listSidecars(sandbox);
    await (await import('../services/lower.ts')).haltSidecars(sandbox, containers);
    forgetKeys(sandbox);
    if (!readStoredIfPossible(sandbox)) return;
    store(sandbox, { finished: [] });
    const gateway = containerOf(containers, GATEWAY_NAME);
    if (gateway) await deliverRules(sandbox, gateway.id);
  },

  async remove(sandbox) {
    if (hasStack(sandbox)) await (await import('../services/lower.ts')).removeStack(sandbox);
  },

  async purge(context, owner) {
    await (await import('../services/snapshot-files.ts')).removeAllSnapshots(context, owner);
  },
};
