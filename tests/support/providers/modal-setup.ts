import { createWorld } from '../create-world.ts';
import { target } from './modal.ts';

/** Each world has a Modal of its own, but they share the engine's images. One build here spares them all theirs. */
export async function setUpModal(): Promise<void> {
  const world = createWorld();
  try {
    await world.repo();
    await target.connect(world);
    await world.must(['ai', 'sandbox', 'image', 'build', '--provider', 'modal']);
  } finally {
    await world.dispose();
  }
}
