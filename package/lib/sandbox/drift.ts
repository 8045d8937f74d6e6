import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { composeFiles } from '../host/compose-files.ts';
import { readText, unlessMissing, writeIfChanged } from '../host/files.ts';
import type { Sandbox } from './sandbox.ts';

// Reading and planning take too long for every `exec`, so the verdict is kept until one of its sources changes.

const verdictPath = ({ paths }: Sandbox) => join(paths.state, 'drift');

function stampOfSources({ context, record, settings }: Sandbox): string {
  const { stateRoot, packageRoot } = context.host;
  const [{ root }, { compose }] = [record.repository, settings];
  const sources = [
    join(root, '.agents/.airc.json'),
    ...(compose ? [...composeFiles(root, compose), join(dirname(compose), '.env')] : []).map((path) =>
      join(root, path),
    ),
    ...['config.json', 'trust.json', 'recipe.Dockerfile'].map((name) => join(stateRoot, name)),
    join(packageRoot, 'package.json'),
  ];
  const stamps = sources.map((path) => unlessMissing(() => statSync(path, { throwIfNoEntry: false })?.ctimeMs));
  return [record.container.digest, ...stamps].join(' ');
}

/** Notes that the container is as the config asks now. */
export const markCurrent = (sandbox: Sandbox): boolean =>
  writeIfChanged(verdictPath(sandbox), `${stampOfSources(sandbox)}\n`);

/** Takes over the settings that apply to a running container, and warns if others have changed. */
export async function reportDrift(sandbox: Sandbox, { thorough = false } = {}): Promise<void> {
  const heading = `${stampOfSources(sandbox)}\n`;
  const kept = readText(verdictPath(sandbox));
  const warning =
    !thorough && !sandbox.hasLostSettings && kept?.startsWith(heading)
      ? kept.slice(heading.length)
      : await (await import('./compare-config.ts')).compareConfig(sandbox);
  writeIfChanged(verdictPath(sandbox), heading + warning);
  if (warning) sandbox.context.reporter.warn(warning);
}
