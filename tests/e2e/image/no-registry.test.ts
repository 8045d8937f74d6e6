import { join } from 'node:path';
import { expect } from 'vitest';
import { BASE_IMAGE, building, engine } from '../../support/engine.ts';
import { slow } from '../../support/world.ts';

slow(
  'with no registry, the base is made from the package mirror, and used again',
  async ({ world }) => {
    // Other tests need the engine's copy of the base, so it is hidden and not removed.
    const client = await world.must(['sh', '-c', `command -v ${engine.program}`]);
    const hide = `case "$*" in *' ${BASE_IMAGE}') echo 'No such image' >&2; exit 1 ;; esac`;
    world.write(join(world.bin, engine.program), `#!/bin/sh\n${hide}\nexec ${client} "$@"\n`, 0o755);
    await world.repo();
    // No other test builds this recipe, whose tag does not say which base it got.
    world.configure({ tools: ['codex'], packages: ['tzdata'] });

    const { exitCode, stdout, stderr } = await world.ai(['create', 'a', '--json', ...building.flags], {
      env: building.env,
    });
    expect(exitCode, stderr).toBe(0);
    world.removeImageLater((JSON.parse(stdout) as { image: string }).image);
    const [, base = '', node] = /Using (\S+) in place of .* it has Node ([\d.]+\d)/.exec(stderr) ?? [];
    expect(await world.sh('a', 'node --version')).toContain(`v${node}`);
    expect(await world.sh('a', 'cat /etc/debian_version; codex --version')).toMatch(/^13\..*\ncodex/);
    const password = new URL(building.env.HTTP_PROXY ?? '').password;
    expect(stderr).not.toContain(password);
    expect(await world.sh('a', `grep -rls ${password} /etc /var/log || true`)).toBe('');

    const again = await world.ai(['rebuild', '--quiet', ...building.flags], { env: building.env });
    expect(again.stderr).toContain(`Using ${base}`);
    expect(again.stderr).not.toMatch(/Pulling|Making a base/);
  },
  engine.network !== undefined,
);
