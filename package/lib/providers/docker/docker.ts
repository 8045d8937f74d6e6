import type { Host } from '../../host/paths.ts';
import type { Provider } from '../provider.ts';
import { dockerClient } from './client.ts';
import { containerCommands } from '../engine-cli/containers.ts';
import { imageStore } from '../engine-cli/images.ts';
import { probe } from './probe.ts';
import { injectedProxyVariables } from './proxies.ts';
import { createContainer, runOnce } from '../engine-cli/run.ts';

export function dockerProvider(host: Host): Provider {
  const client = dockerClient(host);
  return {
    id: 'docker',
    images: imageStore(client),
    probe: () => probe(client, host),
    createContainer: (spec) => createContainer(client, spec, injectedProxyVariables(host)),
    runOnce: (spec) => runOnce(client, spec, injectedProxyVariables(host)),
    ...containerCommands(client),
  };
}
