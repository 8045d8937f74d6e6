import { execa } from 'execa';
import { World } from './create-world.ts';
import { pathWith } from './engine-path.ts';
import { engine, type EngineProgram } from './engine.ts';

const COPY = 'podman image exists "$0" || docker save "$0" | podman load --quiet';

let building: Promise<string> | undefined;

/** The managed image's tag. It is built on Docker if it is not there, so that tests find it and need no proxy. */
export const managedImage = (): Promise<string> => (building ??= buildOn('docker'));

export async function setUpPodman(): Promise<void> {
  // Copying takes less time than a second build.
  if (engine.network)
    await execa('sh', ['-c', COPY, await managedImage()], { env: { PATH: pathWith('docker', 'podman') } });
  else await buildOn('podman');
}

async function buildOn(program: EngineProgram): Promise<string> {
  const world = new World(program);
  try {
    await world.repo();
    return (await world.createWithBuild('first')).image;
  } finally {
    await world.dispose();
  }
}
