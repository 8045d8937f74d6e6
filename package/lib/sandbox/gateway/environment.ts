import { agentHosts, shieldKeys } from '../../agent-clients/shield.ts';
import { isOnLoopback, proxyBuildArgs, readBuildProxy } from '../../image/proxy.ts';
import { GATEWAY_NAME, GATEWAY_URL } from '../../services/names.ts';
import { agentsOf } from '../agents.ts';
import { LOOPBACK_NAMES, PROXY_EXCEPTIONS, PROXY_URLS } from '../environment.ts';
import type { Occasion } from '../features/feature.ts';
import type { Sandbox } from '../sandbox.ts';
import { hasGateway, networkOf, serviceNames } from '../services/store.ts';
import { readPart, writePart } from './rules.ts';

type Env = Record<string, string>;

/** The private variables as the sandbox may see them on its network. `real` has the host's keys and proxy. */
export function environmentInside(sandbox: Sandbox, real: Env): Env {
  const near = [...serviceNames(sandbox), ...(hasGateway(sandbox) ? [GATEWAY_NAME] : [])];
  const mode = networkOf(sandbox);
  if (mode === 'open') {
    const widened = PROXY_EXCEPTIONS.filter((name) => real[name] && real[name] !== '*');
    return { ...real, ...Object.fromEntries(widened.map((name) => [name, [real[name], ...near].join(',')])) };
  }
  const direct = Object.fromEntries(Object.entries(real).filter(([name]) => !PROXY_URLS.includes(name)));
  if (mode === 'none') return direct;
  const each = (names: string[], value: string) => Object.fromEntries(names.map((name) => [name, value]));
  return {
    ...shieldKeys(sandbox.context.host, agentsOf(sandbox), direct, GATEWAY_URL).env,
    ...each(['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'], GATEWAY_URL),
    ...each(PROXY_EXCEPTIONS, [...LOOPBACK_NAMES, ...near].join(',')),
    NODE_USE_ENV_PROXY: '1',
  };
}

/** Keeps, for the gateway, what a restricted sandbox does not get itself. Makes no engine call. */
export async function keepForGateway(sandbox: Sandbox, real: Env, occasion: Occasion): Promise<void> {
  if (networkOf(sandbox) !== 'restricted') return;
  const { host, reporter } = sandbox.context;
  const agents = agentsOf(sandbox);
  const { routes, withheld } = shieldKeys(host, agents, real, GATEWAY_URL);
  // An agent that is running keeps its key, as it would its variables, when a shell without that key enters.
  const earlier = readPart(sandbox, 'access')?.models.filter(({ id }) => !routes.some((route) => route.id === id));
  const models = [...routes, ...(earlier ?? [])];
  writePart(sandbox, 'access', { models, proxy: await proxyFor(sandbox), agentHosts: agentHosts(agents, real) });
  if (occasion === 'command') return;
  writePart(sandbox, 'sources', await (await import('./sources.ts')).findSources(sandbox));
  if (withheld.length > 0)
    reporter.warn(`The gateway cannot stand in for these keys, so the sandbox goes without: ${withheld.join(', ')}.`);
}

/** A stopped sandbox has no agent that could still need a key. */
export function forgetKeys(sandbox: Sandbox): void {
  const access = readPart(sandbox, 'access');
  if (access) writePart(sandbox, 'access', { ...access, models: [] });
}

async function proxyFor({ record, context, provider }: Sandbox) {
  const proxy = record.flags.inheritProxy ? readBuildProxy(context.host.env) : undefined;
  if (!proxy) return undefined;
  const hostAlias = isOnLoopback(proxy) ? (await provider.probe()).hostAlias : undefined;
  const { HTTP_PROXY, HTTPS_PROXY, NO_PROXY } = proxyBuildArgs(proxy, hostAlias, 'the gateway');
  return { http: HTTP_PROXY, https: HTTPS_PROXY, except: NO_PROXY };
}
