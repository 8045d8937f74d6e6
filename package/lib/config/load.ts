import { join } from 'node:path';
import type { Host } from '../host/paths.ts';
import { lastOfEachName } from './env.ts';
import { invalidConfig } from './errors.ts';
import { type Layer, readLayer } from './layer.ts';
import { type TrustRequest, trustRequests } from './requests.ts';
import type { RUNTIMES, SandboxSettings } from './schema.ts';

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
}

export interface Config {
  project: string | undefined;
  sandbox: SandboxConfig;
  warnings: string[];
  /** All that the repository asks for, approved or not. `sandbox` includes it, so check these before acting. */
  requests: TrustRequest[];
}

const USER_ONLY_KEYS = ['proxy'] as const satisfies (keyof SandboxSettings)[];

/** The user's settings with the repository's on top. Neither file has to exist. */
export function loadConfig(host: Host, repoRoot: string | undefined): Config {
  const user = readLayer(join(host.stateRoot, 'config.json'));
  const repo = repoRoot === undefined ? undefined : readRepositoryLayer(repoRoot, user.file);
  const lower = user.sandbox;
  const upper = repo?.sandbox ?? {};
  const latest = <Key extends keyof SandboxSettings>(key: Key) => upper[key] ?? lower[key] ?? undefined;
  const combined = (key: 'packages' | 'env') => [...(lower[key] ?? []), ...(upper[key] ?? [])];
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
    },
    warnings: [...user.warnings, ...(repo?.warnings ?? [])],
    requests: repo?.requests ?? [],
  };
}

function engineFor(setting: SandboxSettings['engine'], platform: string): string | undefined {
  const byPlatform: Record<string, string | null | undefined> =
    typeof setting === 'string' ? { [platform]: setting } : { ...setting };
  return byPlatform[platform] ?? undefined;
}

function readRepositoryLayer(repoRoot: string, userFile: string) {
  const layer = readLayer(join(repoRoot, '.agents', '.airc.json'));
  refuseUserOnlyKeys(layer, userFile);
  return { ...layer, requests: trustRequests(layer.sandbox, repoRoot) };
}

function refuseUserOnlyKeys({ file, sandbox }: Layer, userFile: string): void {
  const key = USER_ONLY_KEYS.find((name) => sandbox[name]);
  if (key) throw invalidConfig(file, `a repository cannot set sandbox.${key}.`, `Move that setting to ${userFile}.`);
}
