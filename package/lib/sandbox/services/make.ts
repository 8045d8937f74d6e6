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
import { haltSidecars } from './lower.ts';
import { containerOf, listSidecars, networkSpec, projectOf, serviceLabels, stackOf, volumeNames } from './stack.ts';
import { needsGateway, networkOf, readStored, store, type Stored } from './store.ts';
import { makeVolumes, markFilled } from './volumes.ts';

export interface Sidecar {
  service: Service;
  container: ContainerInfo;
}

/**
 * Brings the engine's containers in line with `wanted`, each with its files. It starts none. Compose is not left to
 * judge which differ: it would replace one whose image's name has moved on, and miss one whose files have changed.
 */
export async function makeSidecars(sandbox: Sandbox, wanted: Stored): Promise<Sidecar[]> {
  const { provider, context } = sandbox;
  const stack = stackOf(provider);
  const gateway = needsGateway(networkOf(sandbox), wanted.services) ? [gatewayService(sandbox)] : [];
  const services = [...wanted.services, ...gateway];
  const { name: network, closed } = networkSpec(sandbox);
  const volumes = volumeNames(sandbox, wanted);
  const digestOf = (name: string | undefined) => {
    const service = services.find((each) => each.name === name);
    const mounted = service?.volumes.map((volume) => volumes[volume.name]);
    return sha256(JSON.stringify([service, network, mounted])).slice(0, 16);
  };

  let found = await listSidecars(sandbox);
  const stale = found.filter(({ labels }) => labels[LABEL.digest] !== digestOf(labels[LABEL.service]));
  if (stale.length > 0 || services.some(({ name }) => !containerOf(found, name))) {
    store(sandbox, { settled: false });
    await haltSidecars(sandbox, stale);
    await allFinished(stale.map(({ id }) => provider.remove(id)));
    await makeVolumes(sandbox, wanted);
    const labels = (service: string) => ({ ...serviceLabels(sandbox, service), [LABEL.digest]: digestOf(service) });
    const project = { network, closed, services, volumes, labels, defaults: await stack.serviceDefaults() };
    if (services.length > 0) await stack.make(projectOf(sandbox), renderProject(project), context.signal);
    found = await listSidecars(sandbox);
  }
  const sidecars = services.flatMap((service) => {
    const container = containerOf(found, service.name);
    return container ? [{ service, container }] : [];
  });
  await allFinished(sidecars.map((sidecar) => fill(sandbox, sidecar)));
  return sidecars;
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
