import { join } from 'node:path';
import type { Host } from '../host/paths.ts';
import type { CustomTool } from './custom-tools.ts';
import { lastOfEachName } from './env.ts';
import { invalidConfig } from './errors.ts';
import { type Layer, readLayer } from './layer.ts';
import { hostRequests, type TrustRequest, trustRequests } from './requests.ts';
import type { AgentClients, LOGIN_MODES, RUNTIMES, SandboxSettings } from './schema.ts';

export type Runtime = (typeof RUNTIMES)[number];

export interface SandboxConfig {
  provider: string[] | undefined;
  /** The one for this system. */
  engine: string | undefined;
  vm: { cpu: number | undefined; memory: number | undefined; disk: number | undefined };
  runtimes: Runtime[];
  runtimeImages: { [Name in Runtime]?: string | undefined };
  refreshIntervalDays: number;
  verify: string[];
  base: string | undefined;
  image: string | undefined;
  /** As written: a relative path starts at the repository's root. */
  dockerfile: string | undefined;
  baseImage: string | undefined;
  packages: string[];
  setup: string[];
  /** `NAME` or `NAME=value`, each name once. */
  env: string[];
  proxy: 'inherit' | undefined;
  tools: string[] | undefined;
  agentClients: AgentClients | undefined;
  customTools: CustomTool[];
  copy: string[];
  /** `source` is as written: `~` is the user's home, and a relative path starts at the repository's root. */
  mounts: { source: string; target: string; writable: boolean }[];
  volumes: string[];
  cache: boolean;
  registryAuth: string[];
  github: boolean;
  logins: (typeof LOGIN_MODES)[number];
}

export interface Config {
  project: string | undefined;
  sandbox: SandboxConfig;
  shortIdLength: number;
  warnings: string[];
  /** All that the repository asks for, approved or not. `sandbox` includes it, so check these before acting. */
  requests: TrustRequest[];
}

const USER_ONLY_KEYS = ['proxy', 'registryAuth'] as const satisfies (keyof SandboxSettings)[];

/** The user's settings with the repository's on top. Neither file has to exist. */
export function loadConfig(host: Host, repoRoot: string | undefined): Config {
  const user = readLayer(join(host.stateRoot, 'config.json'));
  const repo = repoRoot === undefined ? undefined : readRepositoryLayer(repoRoot, user);
  const lower = user.sandbox;
  const upper = repo?.sandbox ?? {};
  const latest = <Key extends keyof SandboxSettings>(key: Key) => upper[key] ?? lower[key] ?? undefined;
  const combined = (key: 'packages' | 'env' | 'copy' | 'volumes') => [...(lower[key] ?? []), ...(upper[key] ?? [])];
  const vm = (key: 'cpu' | 'memory' | 'disk') => upper.vm?.[key] ?? lower.vm?.[key] ?? undefined;
  return {
    project: repo?.project ?? user.project,
    sandbox: {
      provider: latest('provider')
        ?.split(',')
        .map((name) => name.trim()),
      engine: engineFor(upper.engine, host.platform) ?? engineFor(lower.engine, host.platform),
      vm: { cpu: vm('cpu'), memory: vm('memory'), disk: vm('disk') },
      runtimes: latest('runtimes')?.length ? [...new Set(latest('runtimes'))] : ['node24'],
      runtimeImages: { ...lower.runtimeImages, ...upper.runtimeImages },
      refreshIntervalDays: latest('refreshIntervalDays') ?? 7,
      verify: [latest('verify') ?? []].flat(),
      base: latest('base'),
      image: latest('image'),
      dockerfile: latest('dockerfile'),
      baseImage: latest('baseImage'),
      packages: [...new Set(combined('packages'))],
      setup: [latest('setup') ?? []].flat(),
      env: lastOfEachName(combined('env')),
      proxy: latest('proxy'),
      tools: latest('tools'),
      agentClients: repo?.agentClients ?? user.agentClients,
      customTools: [
        ...(lower.customTools ?? []).filter(({ id }) => !upper.customTools?.some((tool) => tool.id === id)),
        ...(upper.customTools ?? []),
      ],
      copy: [...new Set(combined('copy'))],
      mounts: [...(lower.mounts ?? []), ...(upper.mounts ?? [])].map((mount) => ({
        ...mount,
        writable: mount.writable ?? false,
      })),
      volumes: [...new Set(combined('volumes'))],
      cache: latest('cache') ?? true,
      registryAuth: latest('registryAuth') ?? [],
      github: latest('github') ?? true,
      logins: latest('logins') ?? 'lend',
    },
    shortIdLength: repo?.shortIdLength ?? user.shortIdLength ?? 2,
    warnings: [...user.warnings, ...(repo?.warnings ?? [])],
    requests: repo?.requests ?? [],
  };
}

function engineFor(setting: SandboxSettings['engine'], platform: string): string | undefined {
  const byPlatform: Record<string, string | null | undefined> =
    typeof setting === 'string' ? { [platform]: setting } : { ...setting };
  return byPlatform[platform] ?? undefined;
}

function readRepositoryLayer(repoRoot: string, user: Layer) {
  const layer = readLayer(join(repoRoot, '.agents', '.airc.json'));
  refuseUserOnlyKeys(layer, user.file);
  return {
    ...layer,
    requests: [...trustRequests(layer.sandbox, repoRoot), ...hostRequests(layer.sandbox, user.sandbox, repoRoot)],
  };
}

function refuseUserOnlyKeys({ file, sandbox }: Layer, userFile: string): void {
  const key = USER_ONLY_KEYS.find((name) => sandbox[name]);
  if (key) throw invalidConfig(file, `a repository cannot set sandbox.${key}.`, `Move that setting to ${userFile}.`);
}
