import { createWorld } from './create-world.ts';

/** Runs once before the end-to-end tests, so that they find the managed image and need no proxy. */
export async function setup(): Promise<void> {
  const world = createWorld();
  try {
    await world.repo();
    await world.createWithBuild('first');
  } finally {
    await world.dispose();
  }
}
