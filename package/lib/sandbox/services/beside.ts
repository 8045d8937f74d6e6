import { runsServices } from '../../providers/inner-services.ts';
import type { ContainerSpec } from '../../providers/provider.ts';
import { SANDBOX_NAME } from '../../services/names.ts';
import type { Sandbox } from '../sandbox.ts';
import { networkSpec } from './stack.ts';
import { hasStack, networkOf, readStored } from './store.ts';

/** What a container's spec gains, as it is made, from the sandbox's services and network. */
export async function besideContainer(sandbox: Sandbox): Promise<Partial<ContainerSpec>> {
  const { provider } = sandbox;
  const network = networkOf(sandbox) === 'open' ? undefined : 'none';
  if (!hasStack(sandbox)) return { network };
  if (!runsServices(provider)) return { network: { ...networkSpec(sandbox), alias: SANDBOX_NAME } };
  const { checkInnerServices } = await import('./inner.ts');
  return { network, services: checkInnerServices(provider, readStored(sandbox).services) };
}
