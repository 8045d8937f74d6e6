import { SandboxError } from '../host/errors.ts';
import type { Host } from '../host/paths.ts';
import { didYouMean } from '../host/text.ts';
import { dockerProvider } from './docker/docker.ts';
import { podmanProvider } from './podman/podman.ts';
import type { Provider, ProviderSettings } from './provider.ts';

const PROVIDERS = new Map<string, (host: Host, settings: ProviderSettings) => Provider>([
  ['docker', dockerProvider],
  ['podman', podmanProvider],
]);

export const PROVIDER_IDS: readonly string[] = [...PROVIDERS.keys()];

export const DEFAULT_CHAIN: readonly string[] = ['docker', 'podman'];

export function getProvider(id: string, host: Host, settings: ProviderSettings = {}): Provider {
  const create = PROVIDERS.get(id);
  if (create) return create(host, settings);
  const known = [...PROVIDERS.keys()];
  throw new SandboxError('UNKNOWN_PROVIDER', `There is no provider named ${id}.${didYouMean(id, known)}`, {
    next: `Use one of: ${known.join(', ')}`,
  });
}
