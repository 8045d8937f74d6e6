import { rmSync } from 'node:fs';
import { test as base } from '../../support/world.ts';

/** A world whose engines all fail. Its state goes before it ends, so that it asks none for containers. */
export const test = base.extend<{ noEngine: void }>({
  noEngine: [
    async ({ world }, use) => {
      for (const program of ['docker', 'podman']) world.write(`${world.bin}/${program}`, '#!/bin/sh\nexit 99\n', 0o755);
      await use();
      rmSync(world.stateRoot, { recursive: true, force: true });
    },
    { auto: true },
  ],
});
