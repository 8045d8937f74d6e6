import { chmodSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { output } from './programs.js';

/** One run's temporary folder, with every test's world in it. Tests that change ids must be able to pass through. */
export function makeScratch() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ai-run-')));
  chmodSync(scratch, 0o711);
  return scratch;
}

/** Interrupted tests cannot clean up. This removes the containers of the worlds in `scratch`, and no others. */
export function removeContainers(scratch, env) {
  if (env.DOCKER_HOST) removeFrom('docker', '.Label "ai-sandbox.state"', scratch, env);
  if (env.TEST_PODMAN) removeFrom(join(env.TEST_PODMAN, 'podman'), 'index .Labels "ai-sandbox.state"', scratch, env);
}

function removeFrom(program, stateField, scratch, env) {
  const format = `--format={{.ID}} {{${stateField}}}`;
  const lines = output([program, 'ps', '--all', '--filter=label=ai-sandbox.state', format], { env })?.split('\n') ?? [];
  const ids = lines.filter((line) => line.includes(` ${scratch}/`)).map((line) => line.split(' ')[0]);
  if (ids.length > 0) output([program, 'rm', '--force', '--volumes', ...ids], { env });
}
