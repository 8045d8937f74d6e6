import type { Host } from '../../host/paths.ts';
import { engineClient, type EngineClient } from '../engine-cli/client.ts';
import { connectionError, engineHung, engineMissing } from './errors.ts';

export const dockerClient = (host: Host, quickMs?: number): EngineClient =>
  engineClient(
    host,
    {
      program: 'docker',
      command: (args) => ['docker', ...args],
      path: (path) => path,
      missing: (cause) => engineMissing(host, cause),
      hung: engineHung,
      unreachable: (stderr) => connectionError(host, stderr),
    },
    quickMs,
  );
