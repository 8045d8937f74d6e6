import type { TestProject } from 'vitest/node';
import { World } from './create-world.ts';
import { pathWith } from './engine-path.ts';
import { engine, type EngineProgram } from './engine.ts';

const COPY = 'podman image exists "$0" || docker save "$0" | podman load --quiet';

/** Runs once before the end-to-end tests, so that they find the managed image and need no proxy. */
export async function setup({ name }: TestProject): Promise<void> {
  if (name !== 'podman') return withImage('docker');
  if (!engine.network) return withImage('podman');
  // Copying takes less time than a second build.
  return withImage('docker', (world, image) =>
    world.must(['sh', '-c', COPY, image], { env: { PATH: pathWith('docker', 'podman') } }),
  );
}

/** The managed image's tag. It is built on the test engine if it is not there. */
export async function managedImage(): Promise<string> {
  let tag = '';
  await withImage('docker', (_, image) => (tag = image));
  return tag;
}

async function withImage(program: EngineProgram, use?: (world: World, image: string) => unknown): Promise<void> {
  const world = new World(program);
  try {
    await world.repo();
    const { image } = await world.createWithBuild('first');
    await use?.(world, image);
  } finally {
    await world.dispose();
  }
}
