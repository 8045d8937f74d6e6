import { allFinished } from '../../host/errors.ts';
import { sha256 } from '../../host/text.ts';
import type { ContainerInfo } from '../../providers/provider.ts';
import { packFiles } from '../../services/archive.ts';
import { GATEWAY_NAME } from '../../services/names.ts';
import { renderProject } from '../../services/render.ts';
import type { Service } from '../../services/service.ts';
import { gatewayService } from '../gateway/service.ts';
import { LABEL } from '../names.ts';
import type { Sandbox } from '../sandbox.ts';
import { containerOf, listSidecars, networkSpec, projectOf, serviceLabels, stackOf, volumeNames } from './stack.ts';
import { needsGateway, networkOf, readStored, store, type Stored } from './store.ts';
import { makeVolumes, markFilled } from './volumes.ts';

export interface Sidecar {
  service: Service;
  container: ContainerInfo;
}

/** Brings the engine's containers in line with `wanted`, each with its files. It starts none. */
export async function makeSidecars(sandbox: Sandbox, wanted: Stored): Promise<{ sidecars: Sidecar[]; made: string }> {
  const { provider, context } = sandbox;
  const stack = stackOf(provider);
  const gateway = needsGateway(networkOf(sandbox), wanted.services) ? [gatewayService(sandbox)] : [];
  const services = [...wanted.services, ...gateway];
  const { name: network, closed } = networkSpec(sandbox);
  const document = renderProject({
    network,
    closed,
    services,
    volumes: volumeNames(sandbox, wanted),
    labels: (service) => serviceLabels(sandbox, service),
    defaults: await stack.serviceDefaults(),
  });
  const made = sha256(document);

  let found = await listSidecars(sandbox);
  for (const { id, labels } of found) {
    if (!services.some(({ name }) => name === labels[LABEL.service])) await provider.remove(id);
  }
  if (
    services.length > 0 &&
    (readStored(sandbox).made !== made || services.some(({ name }) => !containerOf(found, name)))
  ) {
    store(sandbox, { made: undefined });
    await makeVolumes(sandbox, wanted);
    await stack.make(projectOf(sandbox), document, context.signal);
    found = await listSidecars(sandbox);
  }
  const sidecars = services.flatMap((service) => {
    const container = containerOf(found, service.name);
    return container ? [{ service, container }] : [];
  });
  await allFinished(sidecars.map((sidecar) => fill(sandbox, sidecar)));
  return { sidecars, made };
}

async function fill(sandbox: Sandbox, { service, container }: Sidecar): Promise<void> {
  if (readStored(sandbox).filled.includes(container.id)) return;
  const stack = stackOf(sandbox.provider);
  for (const [folder, files] of byFolder(service)) await stack.copyIn(container.id, folder, packFiles(files));
  if (service.name === GATEWAY_NAME && networkOf(sandbox) === 'restricted') await stack.letOut(container.id);
  markFilled(sandbox, [container.id]);
}

/** Podman reaches a volume only if the copy is aimed at it. */
function byFolder({ files, volumes }: Service): Map<string, Service['files']> {
  const deepestFirst = volumes.map(({ target }) => target).toSorted((a, b) => b.length - a.length);
  const groups = new Map<string, Service['files']>();
  for (const file of files) {
    const folder = deepestFirst.find((target) => file.target.startsWith(`${target}/`)) ?? '/';
    groups.set(folder, [...(groups.get(folder) ?? []), { ...file, target: file.target.slice(folder.length) }]);
  }
  return groups;
}
