import type { ContainerSpec } from '../../providers/provider.ts';
import { SANDBOX_NAME } from '../../services/names.ts';
import type { Sandbox } from '../sandbox.ts';
import { networkSpec } from './stack.ts';
import { hasStack, networkOf } from './store.ts';

/** What a container's spec gains, as it is made, from the sandbox's services and network. */
export async function besideContainer(sandbox: Sandbox): Promise<Partial<ContainerSpec>> {
  if (hasStack(sandbox)) return { network: { ...networkSpec(sandbox), alias: SANDBOX_NAME } };
  return { network: networkOf(sandbox) === 'open' ? undefined : 'none' };
}
