import { join } from 'node:path';
import { hasCode } from '../../host/errors.ts';
import { readText } from '../../host/files.ts';
import type { Host } from '../../host/paths.ts';

const VARIABLES = ['http_proxy', 'https_proxy', 'ftp_proxy', 'all_proxy', 'no_proxy'];

/** The variables that Docker's client would add to every container, from `proxies` in its config.json. */
export function injectedProxyVariables({ env, home }: Host): string[] {
  const config = readClientConfig(join(env.DOCKER_CONFIG || join(home, '.docker'), 'config.json'));
  return /"proxies"/i.test(config) ? VARIABLES.flatMap((name) => [name, name.toUpperCase()]) : [];
}

function readClientConfig(path: string): string {
  try {
    return readText(path) ?? '';
  } catch (error) {
    // `sudo docker login` often leaves the file to root. The client then carries on without it, too.
    if (hasCode(error, 'EACCES', 'EISDIR')) return '';
    throw error;
  }
}
