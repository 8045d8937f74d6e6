import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { SandboxError } from '../../host/errors.ts';
import { readText, writeJson } from '../../host/files.ts';
import type { Host } from '../../host/paths.ts';
import type { ContainerInfo } from '../provider.ts';
import { providerFolder } from '../remote.ts';

const FORMAT_VERSION = 1;

/** A stopped machine cannot be asked, so what it held is remembered. */
type VmState = { phase: 'unmade' | 'running' } | { phase: 'stopped'; containers: ContainerInfo[] };

/** What we know of a plugin's machine without reaching it. */
export function vmState(host: Host, provider: string, name: string) {
  const file = join(providerFolder(host, provider), 'vms', `${encodeURIComponent(name)}.json`);
  return {
    read(): VmState {
      const text = readText(file);
      if (text === undefined) return { phase: 'unmade' };
      const stored = JSON.parse(text) as VmState & { version: number };
      if (stored.version <= FORMAT_VERSION) return stored;
      throw new SandboxError('NEWER_FORMAT', `${file} was written by a newer version.`, {
        next: 'Upgrade ai sandbox.',
      });
    },
    write: (state: VmState) => writeJson(file, { version: FORMAT_VERSION, ...state }),
    forget: () => rmSync(file, { force: true }),
  };
}
